"""What scripts share, and the simplest of them."""

import numpy as np

from teeter.envs.core.game import Game
from teeter.envs.spaces.layout import Observation


class Scripted:
    """The base of agents that read observations by name. An environment will do for the game."""

    def __init__(self, game: Game, seed: int = 0) -> None:
        self.layout = game.layout
        self.options = game.options
        self.rng = np.random.default_rng(seed)


class RandomAgent(Scripted):
    def act(self, observation: Observation) -> int:
        return int(self.rng.choice(np.flatnonzero(observation["action_mask"])))
