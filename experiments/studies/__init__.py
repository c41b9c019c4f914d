"""Measurements that the games' pages quote. Run one with `python -m`."""
