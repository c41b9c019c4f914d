"""Whether blocks touch, and how far one can go before it does, by separating axes."""

import math

import numpy as np
from numba import njit

from teeter.envs.arrays import Bools, Floats
from teeter.envs.geometry.points import Point, cross, dot, length, minus, point, times
from teeter.envs.geometry.structure import Structure

UP = np.array([0.0, 0.0, 1.0])

_Blocks = tuple[Floats, Floats, Floats, Bools]
# Faces and crossed edges decide it for boxes. The level line between the centres serves cylinders.
_AXES = 3 + 3 + 9 + 1


def gaps(piece: Structure, others: Structure) -> tuple[Floats, Floats]:
    """The gap from a single block to each of the others, and the direction away from it.

    An overlap is a negative gap. A gap is never overstated.
    """
    return _gaps(_arrays(piece), _arrays(others))


def sweep(
    piece: Structure, others: Structure, direction: Floats, graze: float = 0.0
) -> tuple[Floats, Floats]:
    """Where a single block, moved along a line, enters and leaves each of the others.

    Distances are signed. One that it misses, or cuts by less than `graze`, gives (inf, -inf).
    """
    x, y, z = map(float, direction)
    return _sweep(_arrays(piece), _arrays(others), (x, y, z), float(graze))


def _arrays(blocks: Structure) -> _Blocks:
    return np.ascontiguousarray(blocks.pose), blocks.rotation, blocks.size, blocks.cylinder


@njit(cache=True)
def _gaps(piece: _Blocks, others: _Blocks) -> tuple[Floats, Floats]:
    count = len(others[0])
    gap, away = np.full(count, -np.inf), np.zeros((count, 3))
    for row in range(count):
        for number in range(_AXES):
            axis, apart, reach = _project(piece, others, row, number)
            if abs(apart) - reach > gap[row]:
                gap[row], away[row] = abs(apart) - reach, times(axis, math.copysign(1, apart))
    return gap, away


@njit(cache=True)
def _sweep(piece: _Blocks, others: _Blocks, way: Point, graze: float) -> tuple[Floats, Floats]:
    count = len(others[0])
    enter, leave = np.full(count, -np.inf), np.full(count, np.inf)
    for row in range(count):
        for number in range(_AXES):
            axis, apart, reach = _project(piece, others, row, number)
            rate = dot(axis, way) if abs(dot(axis, way)) > 1e-12 else 1e-12
            middle, span = -apart / rate, (reach - graze) / abs(rate)
            enter[row], leave[row] = max(enter[row], middle - span), min(leave[row], middle + span)
            if enter[row] >= leave[row]:
                enter[row], leave[row] = np.inf, -np.inf
                break
    return enter, leave


@njit(cache=True)
def _project(piece: _Blocks, others: _Blocks, row: int, number: int) -> tuple[Point, float, float]:
    """An axis, the centres' distance along it, and the distance at which the blocks touch."""
    between, mine, theirs = (
        minus(point(piece[0][0]), point(others[0][row])),
        piece[1][0],
        others[1][row],
    )
    if number < 6:
        axis = point((mine if number < 3 else theirs)[:, number % 3])
    elif number < 15:
        axis = cross(point(mine[:, number // 3 - 2]), point(theirs[:, number % 3]))
    else:
        axis = between[0], between[1], 0.0
    axis = times(axis, 1 / length(axis)) if length(axis) > 1e-7 else (0.0, 0.0, 1.0)
    return axis, dot(axis, between), _reach(piece, 0, axis) + _reach(others, row, axis)


@njit(cache=True)
def _reach(blocks: _Blocks, row: int, axis: Point) -> float:
    _, rotation, size, cylinder = blocks
    x = abs(dot(point(rotation[row, :, 0]), axis)) * size[row, 0]
    y = abs(dot(point(rotation[row, :, 1]), axis)) * size[row, 1]
    z = abs(dot(point(rotation[row, :, 2]), axis)) * size[row, 2]
    return float((math.hypot(x, y) if cylinder[row] else x + y) + z) / 2
