"""What scripts share, and the simplest of them."""

import numpy as np
from numpy.typing import NDArray

from teeter.envs.arrays import Floats
from teeter.envs.core.game import Game
from teeter.envs.spaces.layout import Observation

Mask = NDArray[np.int8]


class Scripted:
    """The base of agents that read observations by name. An environment will do for the game."""

    # Ratings that are closer than this are as good as each other.
    TIE = 1e-6

    def __init__(self, game: Game, seed: int = 0) -> None:
        self.layout = game.layout
        self.options = game.options
        self.rng = np.random.default_rng(seed)

    def _best(self, mask: Mask, verb: str, ratings: Floats) -> int:
        """This verb on the open row that is rated highest. Chance breaks a tie."""
        rows = self.layout.open_rows(mask, verb)
        best = rows[ratings[rows] >= ratings[rows].max() - self.TIE]
        return self.layout.action(verb, int(self.rng.choice(best)))


class RandomAgent(Scripted):
    def act(self, observation: Observation) -> int:
        return int(self.rng.choice(np.flatnonzero(observation["action_mask"])))
