"""Blocks and structures, and what can be worked out about them without a simulation."""
