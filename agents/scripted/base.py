"""What scripts share, and the simplest of them."""

import numpy as np

from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.spaces.layout import Observation


class Scripted:
    """The base of agents that read observations by name. It does not keep the environment."""

    def __init__(self, env: TeeterEnv, seed: int = 0) -> None:
        self.layout = env.layout
        self.options = env.options
        self.rng = np.random.default_rng(seed)


class RandomAgent(Scripted):
    def act(self, observation: Observation) -> int:
        return int(self.rng.choice(np.flatnonzero(observation["action_mask"])))
