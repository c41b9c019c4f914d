"""What a player can work out about the sticks from what they see.

Sticks often rest on several others, so loads are shared out by pressure, and a footing is the
outline around all that a stick rests on.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from teeter.envs.arrays import Bools, Floats, Ints, Record, Records
from teeter.envs.compiled import kernel
from teeter.envs.games.domino_tower.pieces import STICK, sticks
from teeter.envs.geometry.balance import LEAST_MASS, Balance, borne, load_of, margin
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.footings import (
    MAX_CORNERS,
    MAX_SIDES,
    Moments,
    moments_of,
    shared_area,
    wrap,
)
from teeter.envs.geometry.footprints import Footprint, footprint
from teeter.envs.geometry.loads import MIN_AREA, by_pressure
from teeter.envs.geometry.placements import Spots
from teeter.envs.geometry.points import Point, dot, plus, point, times
from teeter.envs.geometry.structure import Structure, Supports

# m. Faces this near in height are seen to touch. It is half the narrowest gap between layers.
SEEN_TOUCHING = 7.5e-4
# kg. Sharing by pressure can leave a stick with next to no load. It then counts as this much.
LEAST_LOAD = STICK.mass / 10
_STICK_MASS = STICK.mass
_NO_AREA: Moments = ((0.0, 0.0, 0.0),) * 3


class Forecast(NamedTuple):
    """The balance after a stick is added, for each spot (k)."""

    own: Floats  # (k). The margin of the added stick.
    margins: Floats  # (k, s). Those of the standing sticks.
    shares: Floats  # (k, s). How much of the added weight each would come to carry.
    supports: Ints  # (k). How many blocks the added stick rests on.


@dataclass(frozen=True)
class Survey:
    """The sticks (s), which are the first rows of a structure (n)."""

    ids: Ints
    solids: Records
    rests_on: Bools  # (s, n)
    balance: Balance
    margins: Floats  # The balance's.
    # (s, 3, 3 s). The loads that the sticks bear, for a unit of each part of a load put on one.
    influence: Floats

    @property
    def supports(self) -> Supports:
        ids: list[BlockId] = self.ids.tolist()
        below: list[list[BlockId]] = [[] for _ in self.rests_on]
        for row, support in zip(*(rows.tolist() for rows in self.rests_on.nonzero()), strict=True):
            below[row].append(ids[support])
        return dict(zip(ids, map(frozenset, below), strict=False))

    def forecast(self, spots: Spots, which: Bools) -> Forecast:
        """The balance with a stick on each of the chosen spots."""
        standing = self.balance.loads, self.balance.footings, self.margins, self.influence
        held = spots.position, spots.rests_on, spots.half, spots.heading
        return _forecast(self.solids, *standing, *held, which.nonzero()[0])


def survey(structure: Structure) -> Survey:
    return structure.derived(_survey)


def _survey(structure: Structure) -> Survey:
    count = len(sticks(structure))
    moments, footings, own = _shared_areas(structure.solids, count)
    influence, loads = _from_the_bottom_up(moments, own, structure.position[:count, 2].argsort())
    balance, rests_on = Balance(loads, footings, LEAST_LOAD), moments[..., 0, 0] > MIN_AREA
    return Survey(structure.ids, structure.solids, rests_on, balance, balance.margins, influence)


@kernel
def reaching(influence: Floats, upper: int, lower: int, load: Point) -> Point:
    """What a load that is put on one stick adds to the load of another."""
    added, first = (0.0, 0.0, 0.0), 3 * lower
    for part in range(3):
        mass, x = influence[upper, part, first], influence[upper, part, first + 1]
        added = plus(added, times((mass, x, influence[upper, part, first + 2]), load[part]))
    return added


class _Bed(NamedTuple):
    """Room in which to work out what one stick lies on. It serves one stick after another."""

    supports: Ints
    # The area shared with support i has the corners from `first[i]` up to `first[i + 1]`.
    first: Ints
    corners: Floats


@kernel
def _bed(blocks: int) -> _Bed:
    corners = np.zeros((MAX_CORNERS * (blocks + 2), 2))
    return _Bed(np.zeros(blocks, np.intp), np.zeros(blocks + 1, np.intp), corners)


@kernel
def _joined(a: Moments, b: Moments) -> Moments:
    return plus(a[0], b[0]), plus(a[1], b[1]), plus(a[2], b[2])


@kernel
def _lay(stick: Footprint, solids: Records, bed: _Bed, count: int, footing: Floats) -> Moments:
    """Find what a stick shares with the bed's first supports, and write its footing."""
    total = _NO_AREA
    for i in range(count):
        below = footprint(solids[bed.supports[i]])
        bed.first[i + 1] = shared_area(stick, below, bed.corners, bed.first[i])
        total = _joined(total, moments_of(bed.corners, bed.first[i], bed.first[i + 1]))
    wrap(bed.corners, bed.first[count], footing)
    return total


@kernel
def _pass_down(pressure: Point, area: Moments, influence: Floats, row: int, loads: Floats) -> None:
    """Add the loads (3 s) that the sticks come to bear from this pressure on an area of one."""
    for part in range(3):
        put = dot(area[part], pressure)
        for k in range(len(loads)):
            loads[k] += put * influence[row, part, k]


@kernel
def _seen_touching(upper: Record, lower: Record) -> bool:
    doubt = upper.bottom - upper.lowest + lower.bottom - lower.lowest
    is_level = abs(upper.bottom - lower.top) < SEEN_TOUCHING + doubt
    return bool(is_level and upper.bottom > lower.position[2])


@kernel
def _shared_areas(solids: Records, total: int) -> tuple[Floats, Floats, Floats]:
    """For the sticks: the moments of what they share with each block, footings and own loads."""
    moments, footings = np.zeros((total, len(solids), 3, 3)), np.empty((total, MAX_SIDES, 4))
    bed, own = _bed(len(solids)), np.empty((total, 3))
    for row in range(total):
        stick, count = solids[row], 0
        for below in range(len(solids)):
            if _seen_touching(stick, solids[below]):
                bed.supports[count] = below
                count += 1
        _lay(footprint(stick), solids, bed, count, footings[row])
        weight = load_of(stick.mass, stick.position[0], stick.position[1])
        own[row, 0], own[row, 1], own[row, 2] = weight
        for i in range(count):
            area = moments_of(bed.corners, bed.first[i], bed.first[i + 1])
            for k in range(9):
                moments[row, bed.supports[i], k // 3, k % 3] = area[k // 3][k % 3]
    return moments, footings, own


@kernel
def _area(moments: Floats, upper: int, lower: int) -> Moments:
    area = moments[upper, lower]
    return point(area[0]), point(area[1]), point(area[2])


@kernel
def _from_the_bottom_up(moments: Floats, own: Floats, upward: Ints) -> tuple[Floats, Floats]:
    """A survey's `influence`, and the loads that the sticks bear.

    A load on a stick goes wherever those on its supports would go.
    """
    total = len(upward)
    influence, loads = np.zeros((total, 3, 3 * total)), np.zeros((total, 3))
    for row in upward:
        whole = _NO_AREA
        for below in range(moments.shape[1]):
            if moments[row, below, 0, 0]:
                whole = _joined(whole, _area(moments, row, below))
        for part, unit in enumerate(((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))):
            passed, pressure = influence[row, part], by_pressure(whole, unit)
            passed[3 * row + part] = 1
            for below in range(total):
                if moments[row, below, 0, 0]:
                    _pass_down(pressure, _area(moments, row, below), influence, below, passed)
            for other in range(total):
                for k in range(3):
                    loads[other, k] += own[row, part] * passed[3 * other + k]
    return influence, loads


@kernel
def _forecast(
    solids: Records,
    loads: Floats,
    footings: Floats,
    margins_now: Floats,
    influence: Floats,
    position: Floats,
    rests_on: Bools,
    half: Floats,
    heading: float,
    chosen: Ints,
) -> Forecast:
    own, supports = np.empty(len(chosen)), np.zeros(len(chosen), np.intp)
    margins, shares = np.empty((len(chosen), len(loads))), np.zeros((len(chosen), len(loads)))
    bed, footing, added = _bed(len(solids)), np.empty((1, MAX_SIDES, 4)), np.zeros(3 * len(loads))
    cos, sin = math.cos(heading), math.sin(heading)
    for case, spot in enumerate(chosen):
        x, y, count = position[spot, 0], position[spot, 1], 0
        for below in range(len(solids)):
            if rests_on[spot, below]:
                bed.supports[count] = below
                count += 1
        moments = _lay((x, y, cos, sin, half[0], half[1]), solids, bed, count, footing[0])
        own[case] = margin(footing, 0, load_of(_STICK_MASS, x, y), LEAST_MASS)
        supports[case], pressure = count, by_pressure(moments, (1.0, x, y))
        for i in range(count):
            if bed.supports[i] < len(loads):
                area = moments_of(bed.corners, bed.first[i], bed.first[i + 1])
                _pass_down(pressure, area, influence, bed.supports[i], added)
        for row in range(len(loads)):
            share = added[3 * row], added[3 * row + 1], added[3 * row + 2]
            margins[case, row], shares[case, row] = margins_now[row], share[0]
            if share[0] or share[1] or share[2]:
                load = plus(borne(loads, row), times(share, solids[row].mass))
                margins[case, row] = margin(footings, row, load, LEAST_LOAD)
                added[3 * row] = added[3 * row + 1] = added[3 * row + 2] = 0.0
    return Forecast(own, margins, shares, supports)
