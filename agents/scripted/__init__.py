"""Scripts. Each game's `Careful` is in the module of its name.

A script reads its observation, and the layout and options, and nothing else.
"""
