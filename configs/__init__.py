"""Training configs: a preset for each game, and their loader."""
