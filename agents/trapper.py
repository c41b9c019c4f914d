"""The name under which configs and commands were offered Wreck That Tower's trapper."""

from teeter.agents.scripted.trapper import Trapper

__all__ = ["Trapper"]
