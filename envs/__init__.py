"""The games, their physics and their adapters."""
