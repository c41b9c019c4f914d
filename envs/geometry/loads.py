"""How weight is passed down a structure, as a player would estimate it.

A load is (mass, mass * x, mass * y). On one support it passes down whole, which is exact. Among
several it is a guess: by the lever rule, or as an even slope of pressure over the shared areas.
"""

import numpy as np
from numba import njit

from teeter.envs.arrays import Bools, Floats
from teeter.envs.geometry.block import TABLE
from teeter.envs.geometry.footprints import EYE, nearest
from teeter.envs.geometry.points import Point, dot, point
from teeter.envs.geometry.structure import Structure, Supports

# m2. A block on less than this has no footing to speak of.
MIN_AREA = 1e-7


def unit_loads(position: Floats) -> Floats:
    """The load of a kilogram at each position (..., 2 or 3)."""
    loads = np.ones((*position.shape[:-1], 3))
    loads[..., 1:] = position[..., :2]
    return loads


def rows_under(structure: Structure, supports: Supports) -> list[list[int]]:
    """For each row, the rows that it rests on."""
    below = (sorted(supports.get(block, ())) for block in structure.ids.tolist())
    return [[structure.row(block) for block in blocks if block != TABLE] for blocks in below]


def by_lever(structure: Structure, under: list[list[int]]) -> Floats:
    """Each block's load. Supports share one by the lever rule, each at its point nearest to it."""
    loads = structure.mass[:, None] * unit_loads(structure.position)
    for row in np.argsort(-structure.bottom).tolist():
        if len(below := under[row]) == 1:
            loads[below[0]] += loads[row]
        elif below:
            centre = loads[row, 1:] / loads[row, 0]
            points = nearest(centre[None], structure)[0, below]
            share = 1 / (np.linalg.norm(points - centre, axis=1) + EYE)
            share *= loads[row, 0] / share.sum()
            loads[below] += share[:, None] * unit_loads(points)
    return loads


def by_pressure(moments: Floats) -> Floats:
    """The matrix (3 n, 3 n) from loads that are put on blocks to the loads that blocks bear.

    `moments` is from `footings.shared_areas`, for the first n blocks of a structure on all of it.
    """
    count, totals = len(moments), moments.sum(axis=1)
    totals = np.where(totals[:, :1, :1] > MIN_AREA, totals, np.eye(3))  # These hand nothing on.
    shares = moments[:, :count] @ np.linalg.inv(totals)[:, None]
    handed_down = shares.transpose(1, 2, 0, 3).reshape(3 * count, 3 * count)
    return np.asarray(np.linalg.inv(np.eye(3 * count) - handed_down), float)


@njit(cache=True)
def passed_down(position: Floats, moments: Floats, rests_on: Bools, influence: Floats) -> Floats:
    """The loads (k, n, 3) that the blocks come to carry, from a unit mass at each position."""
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
    if area <= MIN_AREA:
        return 1.0, x, y
    mid_x, mid_y = moments[0, 1] / area, moments[0, 2] / area
    xx, yy = moments[1, 1] - area * mid_x**2, moments[2, 2] - area * mid_y**2
    xy = moments[1, 2] - area * mid_x * mid_y
    scale = 1 / max(xx * yy - xy**2, 1e-300)
    slope_x = scale * (yy * (x - mid_x) - xy * (y - mid_y))
    slope_y = scale * (xx * (y - mid_y) - xy * (x - mid_x))
    return 1 / area - slope_x * mid_x - slope_y * mid_y, slope_x, slope_y
