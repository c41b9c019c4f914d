"""What an agent is."""

import os
from collections.abc import Callable
from typing import Protocol, runtime_checkable

from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.adapters.lockstep import Agent as Agent
from teeter.envs.spaces.layout import Observation


@runtime_checkable
class Stochastic(Protocol):
    """An agent that can say how likely it is to choose each action."""

    def probabilities(self, observation: Observation) -> dict[int, float]: ...


# Makes an agent for one game and seat, from the environment and a seed.
AgentFactory = Callable[[TeeterEnv, int], Agent]
# What a user may give for an agent: a name, a path or a run, a class, or an object.
AgentLike = str | os.PathLike[str] | type[Agent] | Agent
