"""The styles of Wreck That Tower's gauntlet, besides the trapper."""

import numpy as np

from teeter.agents.scripted.wreck_that_tower import Careful
from teeter.envs.arrays import Floats
from teeter.envs.spaces.layout import Features

# m. What `ThinMargin` leaves.
THIN = 0.0035


class OnEnd(Careful):
    """Stands the last block of its turn on end, so that the next player builds high and narrow."""

    def rate_stances(self, features: Features) -> Floats:
        lowest = super().rate_stances(features)
        return -lowest if _ends_the_turn(features) else lowest


class ThinMargin(Careful):
    """Lays the last block of its turn to leave as near to 3.5 mm of margin as it can."""

    def rate_spots(self, features: Features) -> Floats:
        balance = features["spot"]["balance"]
        if not _ends_the_turn(features):
            return super().rate_spots(features)
        return np.where(balance >= THIN, 1 - balance, balance)


class TallFirst(Careful):
    """Gets rid of its tall blocks while the tower is low, and keeps the flat ones for the top."""

    def rate_kinds(self, features: Features) -> Floats:
        size = features["kind"]["size"]
        tallness: Floats = size[:, 2] / size[:, 1]
        return tallness


def _ends_the_turn(features: Features) -> bool:
    """Whether the next block is the last of the turn, but not the one that would win."""
    return bool(features.header["to_go"] < 1.5 < features.header["hands"][0])
