"""Observations and actions: their layout, and the parts of a game that write and read them."""
