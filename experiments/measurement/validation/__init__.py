"""Checks that `full` behaves like wood, and that `fast` plays the same game."""
