"""Players. Only `load` and `Agent` are public."""

from teeter.agents.loading import load
from teeter.agents.protocol import Agent

__all__ = ["Agent", "load"]
