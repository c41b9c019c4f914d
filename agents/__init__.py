"""Players. Only `load`, `from_text` and `Agent` are public."""

from teeter.agents.loading import load
from teeter.agents.protocol import Agent
from teeter.agents.text import from_text

__all__ = ["Agent", "from_text", "load"]
