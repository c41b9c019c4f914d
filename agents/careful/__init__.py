"""A sensible script for each game, as the class `Careful` in a module of the game's name.

Each reads its observation, and the layout and options, and nothing else.
"""
