"""Replays and videos."""
