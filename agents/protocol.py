"""What an agent is."""

from typing import Protocol, runtime_checkable

import numpy as np

from teeter.envs.aec import Observation, TeeterEnv


class Agent(Protocol):
    def act(self, observation: Observation) -> int:
        """An action that the observation's mask allows."""


@runtime_checkable
class Judge(Protocol):
    """An agent that can say how much it likes each action."""

    def probabilities(self, observation: Observation) -> dict[int, float]: ...


class Scripted:
    """The base of agents that read observations by name. It does not keep the environment."""

    def __init__(self, env: TeeterEnv, seed: int = 0) -> None:
        self.layout = env.layout
        self.options = env.options
        self.chance = np.random.default_rng(seed)


class RandomAgent(Scripted):
    def act(self, observation: Observation) -> int:
        return int(self.chance.choice(np.flatnonzero(observation["action_mask"])))
