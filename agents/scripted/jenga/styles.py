"""The styles of Jenga's gauntlet. Each takes only what `careful` would call safe."""

import numpy as np

from teeter.agents.scripted.jenga.careful import TASTE, Careful
from teeter.envs.arrays import Floats, Records


class Middles(Careful):
    """Takes middle blocks first. Each closes its level, so that loose blocks run out soon."""

    def distaste(self, blocks: Records) -> Floats:
        return np.where(blocks["is_middle"], 0, TASTE) + super().distaste(blocks) / 10


class Sides(Careful):
    """Takes side blocks first, which leaves levels that stand on their middle block alone."""

    def distaste(self, blocks: Records) -> Floats:
        return np.where(blocks["is_middle"], TASTE, 0) + super().distaste(blocks) / 10


class Low(Careful):
    """Takes the lowest loose block, to weaken the tower where it bears the most."""

    def distaste(self, blocks: Records) -> Floats:
        heights: Floats = TASTE * blocks["level"] / blocks["level"].max()
        return heights


class Leaning(Careful):
    """Lays each block where it adds most to the tower's lean."""

    def choose_spot(self, spots: Records) -> int:
        outward = np.abs(spots["from_axis"] + spots["lean"]).sum(axis=1)
        return self.layout.action("place", int(np.where(spots["present"], outward, -1).argmax()))
