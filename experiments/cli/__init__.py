"""The command line: parsing and printing, and nothing else.

Each command imports what it needs when it runs, so that help and errors are quick.
"""
