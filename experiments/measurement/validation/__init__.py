"""Checks that `full` behaves like wood, and that the quicker modes play the same game."""
