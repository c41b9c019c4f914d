"""Seating agents, playing their games, and the statistics."""
