"""Checks that `full` behaves like wood, and that `quick` plays the same game."""
