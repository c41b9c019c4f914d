"""The tower's balance, as a player can work it out from what is in view."""

from dataclasses import dataclass

import numpy as np

from teeter.envs.core.arrays import Bools, Floats
from teeter.envs.core.block import Block
from teeter.envs.core.geometry import in_frame
from teeter.envs.core.layout import Records
from teeter.envs.core.placing import Stance, half_extents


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

    def loads(self) -> tuple[Floats, Floats]:
        """The mass that each joint bears, and its moment (joints, 3)."""
        mass = self.mass[:0:-1]
        moment = mass[:, None] * self.position[:0:-1]
        return mass.cumsum()[::-1], moment.cumsum(axis=0)[::-1]

    def margins(self) -> Floats:
        """How far inside each joint its load bears."""
        mass, moment = self.loads()
        centres = moment[:, :2] / mass[:, None]
        return np.minimum(self._inside(centres, _LOWER), self._inside(centres, _UPPER))

    def margins_with(self, added: float, points: Floats) -> Floats:
        """The same for a block of this mass on top, at each level point (..., 2).

        The last joint is the new one.
        """
        mass, moment = self.loads()
        moments = np.vstack([moment[:, :2], np.zeros(2)]) + added * points[..., None, :]
        centres = moments / (np.append(mass, 0) + added)[:, None]
        margins = self._inside(centres, slice(None))
        margins[..., :-1] = np.minimum(
            margins[..., :-1], self._inside(centres[..., :-1, :], _UPPER)
        )
        return margins

    def tipping_slope(self, direction: Floats) -> float:
        """The slope toward this level direction at which some part would tip, up to 1."""
        mass, moment = self.loads()
        centres = moment / mass[:, None]
        room = [self._to_edge(centres[:, :2], direction, blocks) for blocks in (_LOWER, _UPPER)]
        height = centres[:, 2] - (self.position[:, 2] + self.half[:, 2])[_LOWER]
        return float((np.minimum(*room) / height).min(initial=1))

    def _inside(self, points: Floats, blocks: slice) -> Floats:
        own = in_frame(points - self.position[blocks, :2], self.heading[blocks])
        x, y, half = np.abs(own[..., 0]), np.abs(own[..., 1]), self.half[blocks]
        box = np.minimum(half[:, 0] - x, half[:, 1] - y)
        return np.where(self.round[blocks], half[:, 0] - np.hypot(x, y), box)

    def _to_edge(self, points: Floats, direction: Floats, blocks: slice) -> Floats:
        """How far each point can go in this direction before it leaves its block's footprint."""
        heading, half = self.heading[blocks], self.half[blocks, :2]
        own, way = (
            in_frame(points - self.position[blocks, :2], heading),
            in_frame(direction, heading),
        )
        box = ((half - own * np.sign(way)) / np.maximum(np.abs(way), 1e-9)).min(axis=1)
        ahead = (own * way).sum(axis=1)
        chord = half[:, 0] ** 2 - (own**2).sum(axis=1) + ahead**2
        room: Floats = np.where(self.round[blocks], np.sqrt(np.maximum(chord, 0)) - ahead, box)
        return room.clip(0)


# The block under each joint, and the one over it.
_LOWER, _UPPER = slice(None, -1), slice(1, None)
