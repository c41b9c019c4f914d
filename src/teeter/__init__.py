"""Block-stacking games as multi-agent reinforcement-learning environments.

The names here are public, and docs/interface.md says what they promise. The rest may change.
"""

from teeter import agents, api
from teeter.api import make, single_seat, stands
from teeter.envs.core.block import Block
from teeter.envs.registry import GAMES

__all__ = ["GAMES", "Block", "agents", "make", "single_seat", "stands"]

api.register()
