"""The tower, as a player can work it out from what is in view."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from teeter.envs.arrays import Bools, Floats, Records
from teeter.envs.compiled import kernel
from teeter.envs.geometry.balance import Balance, load_of
from teeter.envs.geometry.block import Block
from teeter.envs.geometry.footings import outline
from teeter.envs.geometry.footprints import in_frame
from teeter.envs.geometry.loads import unit_loads
from teeter.envs.geometry.placements import Stance, half_extents


@dataclass(frozen=True)
class Column:
    """The base and the blocks on it, from the bottom up. A joint is where two of them meet."""

    position: Floats  # (n, 3)
    half: Floats  # (n, 3)
    heading: Floats
    round: Bools
    mass: Floats

    @staticmethod
    def read(blocks: Records) -> "Column":
        """From the block rows of an observation."""
        rows = blocks["present"].nonzero()[0]
        rows = rows[blocks["level"][rows].argsort()]
        cos, sin = blocks["heading"][rows].T
        position, half = blocks["position"][rows], blocks["extent"][rows] / 2
        return Column(
            position, half, np.arctan2(sin, cos), blocks["round"][rows] > 0, blocks["mass"][rows]
        )

    def points_on_top(self, spots: Floats) -> Floats:
        """The level points of spots, given as shares of the way to the top block's edges."""
        points: Floats = in_frame(spots * self.half[-1, :2], -self.heading[-1])
        return points + self.position[-1, :2]

    def topped(self, piece: Block, stance: Stance, point: Floats) -> "Column":
        """The column with one more block, centred over this level point."""
        half = half_extents(piece, stance.posture)
        height = self.position[-1, 2] + self.half[-1, 2] + half[2]
        return Column(
            np.vstack([self.position, [*point, height]]),
            np.vstack([self.half, half]),
            np.append(self.heading, self.heading[-1] + stance.turn),
            np.append(self.round, piece.shape == "cylinder"),
            np.append(self.mass, piece.mass),
        )

    @cached_property
    def balance(self) -> Balance:
        """Of each joint, and last of the bare top, which bears nothing yet.

        A joint's footing is what the blocks under and over it have in common.
        """
        position, half = self.position.astype(float), self.half.astype(float)
        heading, mass = self.heading.astype(float), self.mass.astype(float)
        return Balance(*_joints(position, half, heading, self.round, mass))

    def margins(self) -> Floats:
        """How far inside each joint its load bears."""
        return self.balance.margins[:-1]

    def margins_with(self, added: float, points: Floats) -> Floats:
        """The same for a block of this mass on top, at each level point (..., 2).

        The last joint is the new one.
        """
        return self.balance.margins_with(added * unit_loads(points)[..., None, :])

    def tipping_slopes(self, directions: Iterable[Floats]) -> list[float]:
        """The slope toward each level direction at which some part would tip, up to 1."""
        moments = (self.mass * self.position[:, 2])[:0:-1].cumsum()[::-1]
        tops = (self.position[:, 2] + self.half[:, 2])[:-1]
        heights = moments / self.balance.loads[:-1, 0] - tops
        return [min([1, *(self.balance.room(way)[:-1] / heights).tolist()]) for way in directions]


@kernel
def _joints(
    position: Floats, half: Floats, heading: Floats, is_round: Bools, mass: Floats
) -> tuple[Floats, Floats]:
    """The load on top of each block, and its footing."""
    count = len(mass)
    loads, footings = np.zeros((count, 3)), np.empty((count, 8, 4))
    for row in range(count - 1, -1, -1):
        x, y = position[row, 0], position[row, 1]
        own = x, y, math.cos(heading[row]), math.sin(heading[row]), half[row, 0], half[row, 1]
        outline(own, is_round[row], footings, row, 0)
        if row == count - 1:
            outline(own, is_round[row], footings, row, 4)
        if row:
            outline(own, is_round[row], footings, row - 1, 4)
            for k, part in enumerate(load_of(mass[row], x, y)):
                loads[row - 1, k] = loads[row, k] + part
    return loads, footings
