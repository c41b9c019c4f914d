"""The tower, as a player can work it out from what is in view."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from teeter.envs.arrays import Bools, Floats
from teeter.envs.geometry.balance import Balance
from teeter.envs.geometry.block import Block
from teeter.envs.geometry.footings import outlines
from teeter.envs.geometry.footprints import in_frame
from teeter.envs.geometry.loads import unit_loads
from teeter.envs.geometry.placements import Stance, half_extents
from teeter.envs.spaces.layout import Records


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
        rows = blocks[blocks["present"] > 0]
        rows = rows[rows["level"].argsort()]
        heading = np.arctan2(rows["heading"][:, 1], rows["heading"][:, 0])
        return Column(
            rows["position"], rows["extent"] / 2, heading, rows["round"] > 0, rows["mass"]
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
        prints = np.column_stack([self.position[:, :2], self.heading, self.half[:, :2]])
        under = outlines(prints.astype(float), self.round)
        footings = np.concatenate([under, np.concatenate([under[1:], under[-1:]])], axis=1)
        return Balance(_above(self.mass[:, None] * unit_loads(self.position)), footings)

    def margins(self) -> Floats:
        """How far inside each joint its load bears."""
        return self.balance.margins[:-1]

    def margins_with(self, added: float, points: Floats) -> Floats:
        """The same for a block of this mass on top, at each level point (..., 2).

        The last joint is the new one.
        """
        return self.balance.margins_with(added * unit_loads(points)[..., None, :])

    def tipping_slope(self, direction: Floats) -> float:
        """The slope toward this level direction at which some part would tip, up to 1."""
        centres = _above(self.mass * self.position[:, 2])[:-1] / self.balance.loads[:-1, 0]
        height = centres - (self.position[:, 2] + self.half[:, 2])[:-1]
        return float((self.balance.room(direction)[:-1] / height).min(initial=1))


def _above(values: Floats) -> Floats:
    """For each block, the sum over those that stand on it."""
    sums = np.zeros(values.shape)
    sums[:-1] = values[:0:-1].cumsum(axis=0)[::-1]
    return sums
