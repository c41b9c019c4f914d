"""What a player can work out about a structure by eye: its columns, riders and lanes."""

import numpy as np

from teeter.envs.arrays import Bools, Floats, Ints
from teeter.envs.games.agnej.field import LENGTH, WAYS, WIDTH
from teeter.envs.geometry.balance import Balance
from teeter.envs.geometry.footings import outlines, span
from teeter.envs.geometry.footprints import footprints, in_frame
from teeter.envs.geometry.loads import by_lever, rows_under, unit_loads
from teeter.envs.geometry.structure import Structure, Supports

# m. The margin where there is no joint to judge: that of a block lying flat on the table.
AMPLE = WIDTH / 2
# Radians. Past this tilt riders slide, however low they are.
SLIDING_TILT = 0.38


class Survey:
    """Each block's joint with what is under it. Everything is by row of the structure.

    A block's footing is the top of its support, or for a bridge the span of its legs. Weight that
    is added or taken away is followed down a column of single supports, and no further.
    """

    def __init__(self, structure: Structure, supports: Supports) -> None:
        count, self.structure = len(structure), structure
        self._joints: list[tuple[int, int]] = []  # A row, and one that it rests on.
        # [i, j]: j is i, or stands on it.
        self.carries = np.eye(count, dtype=bool)
        # [i, j]: j is i, or is in the column under it.
        self.column = np.eye(count, dtype=bool)
        under, upward = rows_under(structure, supports), np.argsort(structure.bottom).tolist()
        own = footprints(structure)
        self._footings = own.copy()
        for row in upward:
            if len(under[row]) == 1:
                self._footings[row] = own[under[row][0]]
                self.column[row] |= self.column[under[row][0]]
            elif under[row]:
                self._footings[row] = span(structure, row, np.array(under[row]))
        for row in reversed(upward):
            for below in under[row]:
                self._joints.append((row, below))
                self.carries[below] |= self.carries[row]
        sides = outlines(self._footings, structure.cylinder)
        self.balance = Balance(by_lever(structure, under), sides)

    def adding(self, targets: Ints | int, points: Floats, mass: float) -> Floats:
        """The least margin under each target, with this mass on it at a level point (k, 2)."""
        return self._least(self.column[targets], mass * unit_loads(points))

    def removing(self) -> Floats:
        """The least margin under each block, once it and its load are gone."""
        beneath = self.column & ~np.eye(len(self.structure), dtype=bool)
        return self._least(beneath, -self.balance.loads)

    def joints_adding(self, target: int, mass: float) -> tuple[Floats, Floats]:
        """With this mass centred on the target: each joint's margin, and where its weight bears.

        That point is measured from the middle of the footing, in the upper block's frame.
        """
        added = mass * unit_loads(self.structure.position[target])
        after = self.balance.plus(self.column[target, :, None] * added)
        lean = in_frame(after.centres - self._footings[:, :2], self.structure.heading)
        return after.margins, lean

    def tipping_tilts(self) -> Floats:
        """For each block, the tilt at which the first of its riders would tip."""
        structure = self.structure
        height = self.carries @ structure.position[:, 2] / self.carries.sum(axis=1)
        tilt = np.arctan2(self.balance.margins, height - structure.bottom)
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

    def _least(self, joints: Bools, added: Floats) -> Floats:
        margins = self.balance.margins_with(added[:, None])
        least: Floats = np.where(joints, margins, np.inf).min(axis=1, initial=AMPLE)
        return least
