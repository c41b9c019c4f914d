"""Wreck That Tower: cards, mixed shapes and a wrecking ball."""
