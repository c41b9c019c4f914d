"""How the sticks balance, as a player would estimate it from what they see.

Each stick hands its load on to its supports as an even slope of pressure over the area that they
share. That is exact for one support and a guess for several. The simulator decides what stands.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from teeter.envs.core.arrays import Bools, Floats
from teeter.envs.core.block import BlockId
from teeter.envs.core.placing import Spots
from teeter.envs.core.structure import Structure
from teeter.envs.core.table import Supports
from teeter.envs.domino_tower.footing import footings
from teeter.envs.domino_tower.pieces import STICK, is_stick

# m. Faces this near in height are seen to touch. It is half the narrowest gap between layers.
SEEN_TOUCHING = 7.5e-4
# m2. A stick on less than this has no footing to speak of.
_MIN_AREA = 1e-7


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
    rests_on: Bools  # (s, n)
    loads: Floats  # (s, 3). Each stick's own, and what stands on it.
    outlines: Floats
    influence: Floats  # (3 s, 3 s). From loads put on sticks to the loads that sticks carry.

    @property
    def centres(self) -> Floats:
        return _bearing_points(self.loads)[:, 1:]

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
        return _margins(self.outlines, self.loads - lost)

    def forecast(self, spots: Spots, which: Bools) -> Forecast:
        """The balance with a stick on each of the chosen spots."""
        position, count = spots.position[which], len(self.loads)
        prints = np.empty((len(position), 5))
        prints[:, :2], prints[:, 2], prints[:, 3:] = position[:, :2], spots.heading, spots.half[:2]
        near = np.flatnonzero(spots.rests_on[which].any(axis=0))
        rests_on = np.ascontiguousarray(spots.rests_on[which][:, near])
        moments, outlines = footings(prints, _footprints(self.structure)[near], rests_on)
        weight = STICK.mass * _unit_loads(position)
        pressure = np.linalg.solve(_totals(moments), weight[..., None])
        on_sticks = near < count
        put = (moments[:, on_sticks] @ pressure[:, None]).reshape(len(position), -1)
        columns = (3 * near[on_sticks, None] + np.arange(3)).ravel()
        added = (put @ self.influence[:, columns].T).reshape(len(position), count, 3)
        own = _margins(outlines, weight[None])[0]
        return Forecast(
            own, _margins(self.outlines, self.loads + added), added[..., 0] / STICK.mass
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
    return Balance(structure, moments[..., 0, 0] > _MIN_AREA, loads, outlines, influence)


def _footprints(structure: Structure) -> Floats:
    return np.column_stack([structure.position[:, :2], structure.heading, structure.half[:, :2]])


def _unit_loads(position: Floats) -> Floats:
    return np.column_stack([np.ones(len(position)), position[:, :2]])


def _totals(moments: Floats) -> Floats:
    """The moments of each whole footing. One with no area gets some that hand nothing on."""
    totals = moments.sum(axis=1)
    return np.where(totals[:, :1, :1] > _MIN_AREA, totals, np.eye(3))


def _bearing_points(loads: Floats) -> Floats:
    """(1, x, y) of each load. The guess for several supports can leave one with next to none."""
    points = loads / np.maximum(loads[..., :1], STICK.mass / 10)
    points[..., 0] = 1
    return points


def _margins(outlines: Floats, loads: Floats) -> Floats:
    """For each case (k) of loads (k, s, 3) on the same outlines."""
    inside = outlines @ _bearing_points(loads).transpose(1, 2, 0)
    margins: Floats = inside.min(axis=1).T
    return margins
