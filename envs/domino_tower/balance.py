"""How the sticks balance, as a player would estimate it from what they see.

Each stick hands its load on to its supports as an even slope of pressure over the area that they
share. That is exact for one support and a guess for several. The simulator decides what stands.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numba import njit

from teeter.envs.core.arrays import Bools, Floats
from teeter.envs.core.block import BlockId
from teeter.envs.core.placing import Spots
from teeter.envs.core.points import Point, dot, point
from teeter.envs.core.structure import Structure
from teeter.envs.core.table import Supports
from teeter.envs.domino_tower.footing import footings
from teeter.envs.domino_tower.pieces import STICK, is_stick

# m. Faces this near in height are seen to touch. It is half the narrowest gap between layers.
SEEN_TOUCHING = 7.5e-4
# m2. A stick on less than this has no footing to speak of.
_MIN_AREA = 1e-7
# kg. The guess for several supports can leave a stick with next to no load, or less.
_LEAST_MASS = STICK.mass / 10


@dataclass(frozen=True)
class Forecast:
    """The balance after a stick is added, for each spot (k)."""

    own: Floats  # (k). The margin of the added stick.
    margins: Floats  # (k, s). Those of the standing sticks.
    shares: Floats  # (k, s). How much of the added weight each would come to carry.


@dataclass(frozen=True)
class Balance:
    """The sticks (s), which are the first rows of a structure (n).

    A load is (mass, mass * x, mass * y). A margin is how far the point where a stick's load bears
    is inside the outline of its footing, in metres.
    """

    structure: Structure
    footprints: Floats
    rests_on: Bools  # (s, n)
    loads: Floats  # (s, 3). Each stick's own, and what stands on it.
    outlines: Floats
    influence: Floats  # (3 s, 3 s). From loads put on sticks to the loads that sticks carry.

    @property
    def centres(self) -> Floats:
        return self.loads[:, 1:] / np.maximum(self.loads[:, :1], _LEAST_MASS)

    @property
    def margins(self) -> Floats:
        return _margins(self.outlines, self.loads[None]).ravel()

    @property
    def passes_on(self) -> Floats:
        """How much of the weight of each stick (column) each stick (row) carries."""
        count = len(self.loads)
        blocks = self.influence.reshape(count, 3, count, 3)[:, 0]
        shares: Floats = (blocks * _unit_loads(self.structure.position[:count])).sum(axis=2)
        return shares

    @property
    def supports(self) -> Supports:
        ids: list[BlockId] = self.structure.ids.tolist()
        below = (frozenset(self.structure.ids[row].tolist()) for row in self.rests_on)
        return dict(zip(ids, below, strict=False))

    def margins_without(self) -> Floats:
        """The margins (column) if each stick (row) weighed nothing."""
        count = len(self.loads)
        weights = STICK.mass * _unit_loads(self.structure.position[:count])
        lost = np.einsum("iajb,jb->jia", self.influence.reshape(count, 3, count, 3), weights)
        return _margins(self.outlines, np.ascontiguousarray(self.loads - lost))

    def forecast(self, spots: Spots, which: Bools) -> Forecast:
        """The balance with a stick on each of the chosen spots."""
        position = spots.position[which]
        prints = np.empty((len(position), 5))
        prints[:, :2], prints[:, 2], prints[:, 3:] = position[:, :2], spots.heading, spots.half[:2]
        rests_on = spots.rests_on[which]
        moments, outlines = footings(prints, self.footprints, rests_on)
        added = _passed_down(position, moments, rests_on, self.influence)
        own = _margins(outlines, STICK.mass * _unit_loads(position)[None])[0]
        return Forecast(
            own, _margins(self.outlines, self.loads + STICK.mass * added), added[..., 0]
        )


@lru_cache(maxsize=4)  # A turn's decisions all see the same structure, which never changes.
def balance(structure: Structure) -> Balance:
    count = int(is_stick(structure).sum())
    doubt = structure.bottom - structure.lowest
    step = np.abs(structure.bottom[:count, None] - structure.top)
    level = step < SEEN_TOUCHING + doubt[:count, None] + doubt
    level &= structure.bottom[:count, None] > structure.position[:, 2]
    prints = _footprints(structure)
    moments, outlines = footings(prints[:count], prints, level)
    shares = moments[:, :count] @ np.linalg.inv(_totals(moments))[:, None]
    handed_down = shares.transpose(1, 2, 0, 3).reshape(3 * count, 3 * count)
    influence = np.asarray(np.linalg.inv(np.eye(3 * count) - handed_down), float)
    own = structure.mass[:count, None] * _unit_loads(structure.position[:count])
    loads = (influence @ own.ravel()).reshape(count, 3)
    return Balance(structure, prints, moments[..., 0, 0] > _MIN_AREA, loads, outlines, influence)


def _footprints(structure: Structure) -> Floats:
    return np.column_stack([structure.position[:, :2], structure.heading, structure.half[:, :2]])


def _unit_loads(position: Floats) -> Floats:
    return np.column_stack([np.ones(len(position)), position[:, :2]])


def _totals(moments: Floats) -> Floats:
    """The moments of each whole footing. One with no area gets some that hand nothing on."""
    totals = moments.sum(axis=1)
    return np.where(totals[:, :1, :1] > _MIN_AREA, totals, np.eye(3))


@njit(cache=True)
def _margins(outlines: Floats, loads: Floats) -> Floats:
    """For each case (k) of loads (k, s, 3) on the same outlines."""
    margins = np.full(loads.shape[:2], np.inf)
    for case in range(len(loads)):
        for stick in range(len(outlines)):
            mass = max(loads[case, stick, 0], _LEAST_MASS)
            x, y = loads[case, stick, 1] / mass, loads[case, stick, 2] / mass
            for side in outlines[stick]:
                margins[case, stick] = min(
                    margins[case, stick], side[0] + side[1] * x + side[2] * y
                )
    return margins


@njit(cache=True)
def _passed_down(position: Floats, moments: Floats, rests_on: Bools, influence: Floats) -> Floats:
    """The loads (k, s, 3) that the sticks come to carry, from a unit mass at each position."""
    count = len(influence) // 3
    added = np.zeros((len(position), 3 * count))
    for spot in range(len(position)):
        under, total = np.flatnonzero(rests_on[spot]), np.zeros((3, 3))
        for row in under:
            total += moments[spot, row]
        pressure = _pressure(total, position[spot, 0], position[spot, 1])
        for row in under[under < count]:
            for part in range(3):
                put = dot(point(moments[spot, row, part]), pressure)
                for other in range(3 * count):
                    added[spot, other] += put * influence[other, 3 * row + part]
    return added.reshape(len(position), count, 3)


@njit(cache=True)
def _pressure(moments: Floats, x: float, y: float) -> Point:
    """The even slope of pressure, to be taken times (1, x, y), that bears a unit mass at x, y."""
    area = moments[0, 0]
    if area <= _MIN_AREA:
        return 1.0, x, y
    mid_x, mid_y = moments[0, 1] / area, moments[0, 2] / area
    xx, yy = moments[1, 1] - area * mid_x**2, moments[2, 2] - area * mid_y**2
    xy = moments[1, 2] - area * mid_x * mid_y
    scale = 1 / max(xx * yy - xy**2, 1e-300)
    slope_x = scale * (yy * (x - mid_x) - xy * (y - mid_y))
    slope_y = scale * (xx * (y - mid_y) - xy * (x - mid_x))
    return 1 / area - slope_x * mid_x - slope_y * mid_y, slope_x, slope_y
