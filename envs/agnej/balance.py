"""How well a structure is balanced, as a player would judge it by eye. It decides nothing."""

import numpy as np

from teeter.envs.agnej.field import LENGTH, WAYS, WIDTH
from teeter.envs.core.arrays import Bools, Floats, Ints
from teeter.envs.core.block import TABLE
from teeter.envs.core.geometry import in_frame, loads
from teeter.envs.core.structure import Structure
from teeter.envs.core.table import Supports

# m. The margin where there is no joint to judge: that of a block lying flat on the table.
AMPLE = WIDTH / 2
# Radians. Past this tilt riders slide, however low they are.
SLIDING_TILT = 0.38
_CORNERS = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])


class Balance:
    """Each block's joint with what is under it. Everything is by row of the structure.

    A joint's margin is how far inside its bearing surface the weight above it falls. Weight is
    followed down a column of single supports, and no further than a bridge.
    """

    def __init__(self, structure: Structure, supports: Supports) -> None:
        count, self.structure = len(structure), structure
        self._loads = loads(structure, supports)
        self._joints: list[tuple[int, int]] = []  # A row, and one that it rests on.
        # [i, j]: j is i, or stands on it.
        self.carries = np.eye(count, dtype=bool)
        # [i, j]: j is i, or is in the column under it.
        self.column = np.eye(count, dtype=bool)
        # The bearing surface: a rectangle, given by a block's frame and two corners in it.
        frame = np.arange(count)
        self._low, self._high = -structure.half[:, :2], structure.half[:, :2].copy()
        ids, upward = structure.ids.tolist(), np.argsort(structure.bottom).tolist()
        under = [[structure.row(b) for b in supports.get(i, ()) if b != TABLE] for i in ids]
        for row in upward:
            if len(under[row]) == 1:
                frame[row] = below = under[row][0]
                self._high[row] = structure.half[below, :2]
                self._low[row] = -self._high[row]
                self.column[row] |= self.column[below]
            elif under[row]:
                self._low[row], self._high[row] = _span(structure, row, np.array(under[row]))
        for row in reversed(upward):
            for below in under[row]:
                self._joints.append((row, below))
                self.carries[below] |= self.carries[row]
        self._origin, self._heading = structure.position[frame, :2], structure.heading[frame]

    def adding(self, targets: Ints | int, points: Floats, mass: float) -> Floats:
        """The least margin under each target, with this mass on it at a level point (k, 2)."""
        return self._least(self.column[targets], points, np.full(len(points), mass))

    def removing(self) -> Floats:
        """The least margin under each block, once it and its load are gone."""
        beneath = self.column & ~np.eye(len(self.structure), dtype=bool)
        return self._least(beneath, self._loads.centre, -self._loads.mass * beneath.any(axis=1))

    def joints_adding(self, target: int, mass: float) -> tuple[Floats, Floats]:
        """With this mass centred on the target: each joint's margin, and where its weight bears.

        That point is measured from the middle of the bearing surface, in the upper block's frame.
        """
        added, point = mass * self.column[target], self.structure.position[target, :2]
        centre = self._loads.centre
        centre = centre + (point - centre) * (added / (self._loads.mass + added))[:, None]
        lean = in_frame(centre - self._origin, self._heading) - (self._low + self._high) / 2
        return self._margins(centre), in_frame(lean, self.structure.heading - self._heading)

    def tipping_tilts(self) -> Floats:
        """For each block, the tilt at which the first of its riders would tip."""
        structure = self.structure
        height = self.carries @ structure.position[:, 2] / self.carries.sum(axis=1)
        tilt = np.arctan2(self._margins(self._loads.centre), height - structure.bottom)
        riders = self.carries & ~np.eye(len(structure), dtype=bool)
        first: Floats = np.where(riders, tilt, np.inf).min(axis=1, initial=SLIDING_TILT)
        return first

    def shared_riders(self) -> Ints:
        """For each block, how many of its riders also rest on a block that would stay behind."""
        rests_elsewhere = np.zeros_like(self.carries)
        for rider, support in self._joints:
            rests_elsewhere[:, rider] |= ~self.carries[:, support]
        np.fill_diagonal(rests_elsewhere, False)
        counts: Ints = (self.carries & rests_elsewhere).sum(axis=1)
        return counts

    def in_the_way(self, row: int, lift: float) -> Ints:
        """For each of `WAYS`, the blocks in the lane of this one and its riders, once lifted."""
        structure, party = self.structure, self.carries[row]
        high_enough = ~party & (structure.top > structure.bottom[row] + lift)
        across = np.column_stack([-WAYS[:, 1], WAYS[:, 0], WAYS[:, 2]])
        middle = structure.position @ across.T
        reach = structure.reach(np.broadcast_to(across, (len(structure), *across.shape)))
        left, right = middle + reach, middle - reach
        in_lane = (left > right[party].min(axis=0)) & (right < left[party].max(axis=0))
        ahead = (structure.position - structure.position[row]) @ WAYS.T > -LENGTH / 4
        counts: Ints = (in_lane & ahead)[high_enough].sum(axis=0)
        return counts

    def _least(self, joints: Bools, points: Floats, masses: Floats) -> Floats:
        centre, mass = self._loads.centre, self._loads.mass
        share = masses[:, None] / np.maximum(mass + masses[:, None], self.structure.mass)
        margins = self._margins(centre + (points[:, None] - centre) * share[..., None])
        least: Floats = np.where(joints, margins, np.inf).min(axis=1, initial=AMPLE)
        return least

    def _margins(self, centres: Floats) -> Floats:
        own = in_frame(centres - self._origin, self._heading)
        inside = np.minimum(own - self._low, self._high - own)
        return np.minimum(inside[..., 0], inside[..., 1])


def _span(structure: Structure, row: int, legs: Ints) -> tuple[Floats, Floats]:
    """The rectangle, in a bridge's own frame, over which its legs bear it."""
    corners = in_frame(_CORNERS[:, None] * structure.half[legs, :2], -structure.heading[legs])
    corners += structure.position[legs, :2] - structure.position[row, :2]
    half = structure.half[row, :2]
    own = np.clip(in_frame(corners, structure.heading[row]).reshape(-1, 2), -half, half)
    return own.min(axis=0), own.max(axis=0)
