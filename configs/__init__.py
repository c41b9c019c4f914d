"""Training configs: their schema and loader, and a preset for each game."""
