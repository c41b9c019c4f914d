"""Agents that plan in copies of the match."""
