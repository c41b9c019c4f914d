"""Whether blocks touch, and how far one can go before it does, by separating axes."""

import math

import numpy as np

from teeter.envs.arrays import Floats, Record, Records
from teeter.envs.compiled import kernel, part
from teeter.envs.errors import InputError
from teeter.envs.geometry.points import Point, cross, dot, length, minus, plus, point, times
from teeter.envs.geometry.solids import centre, own_axis, reach
from teeter.envs.geometry.structure import Structure

UP = np.array([0.0, 0.0, 1.0])
# m. Blocks that overlap by more than this were not meant to touch.
MAX_OVERLAP = 5e-4

# Faces and crossed edges decide it for boxes. The level line between the centres serves cylinders.
_AXES = 3 + 3 + 9 + 1
# A block's core is pared by this much (m) on every side. Two are searched in these many steps.
_PARED, _TO_AND_FRO = 0.8 * MAX_OVERLAP, 2000

# Centre, own x, y and z axes, half sizes, and 1 for a cylinder or 0 for a box.
Solid = tuple[Point, Point, Point, Point, Point, int]


def gaps(piece: Structure, others: Structure) -> tuple[Floats, Floats]:
    """The gap from a single block to each of the others, and the direction away from it.

    An overlap is a negative gap. A gap is never overstated.
    """
    return _gaps(piece.solids, others.solids)


def sweep(
    piece: Structure, others: Structure, direction: Floats, graze: float = 0.0
) -> tuple[Floats, Floats]:
    """Where a single block, moved along a line, enters and leaves each of the others.

    Distances are signed. One that it misses, or cuts by less than `graze`, gives (inf, -inf).
    """
    x, y, z = map(float, direction)
    return _sweep(piece.solids, others.solids, (x, y, z), float(graze))


def refuse_overlaps(structure: Structure) -> None:
    """Raise `InputError` if a block is inside another, or inside the table."""
    for row, block in enumerate(structure.ids.tolist()):
        if structure.lowest[row] < -MAX_OVERLAP:
            raise InputError(f"block {block} reaches below the table, which is at z = 0")
        gap, _ = gaps(structure.where(np.array([row])), structure.where(np.arange(row)))
        for other in np.flatnonzero(gap < -MAX_OVERLAP).tolist():
            if _closest_gap(structure.solids[row], structure.solids[other]) < -MAX_OVERLAP:
                raise InputError(
                    f"blocks {structure.ids[other]} and {block} are inside each other, "
                    "and may not overlap"
                )


@part
def nearest(block: Solid, to: Point) -> Point:
    """The point of a block, inside or on it, that is nearest to this one."""
    arm, (long, wide, high) = minus(to, block[0]), block[4]
    x, y, z = dot(arm, block[1]), dot(arm, block[2]), dot(arm, block[3])
    if block[5]:
        scale = long / max(long, math.hypot(x, y))
        x, y = x * scale, y * scale
    x, y, z = max(-long, min(long, x)), max(-wide, min(wide, y)), max(-high, min(high, z))
    return plus(plus(block[0], times(block[1], x)), plus(times(block[2], y), times(block[3], z)))


@kernel
def _closest_gap(piece: Record, other: Record) -> float:
    """The gap along the line between two blocks' nearest points, which suits any round side.

    To find that line even if they just overlap, it goes to and fro between their cores.
    """
    one, two, between = _core(piece), _core(other), minus(centre(piece), centre(other))
    gap, here = -np.inf, centre(piece)
    for _ in range(_TO_AND_FRO):
        there = nearest(two, here)
        here = nearest(one, there)
        way = minus(here, there)
        if length(way) > 1e-9:
            axis = times(way, 1 / length(way))
            gap = max(gap, dot(axis, between) - reach(piece, axis) - reach(other, axis))
    return gap


@part
def _core(block: Record) -> Solid:
    half = minus(times(point(block.size), 0.5), (_PARED, _PARED, _PARED))
    x, y, z = own_axis(block, 0), own_axis(block, 1), own_axis(block, 2)
    return centre(block), x, y, z, half, 1 if block.cylinder else 0


@kernel
def gap_between(piece: Record, other: Record) -> tuple[float, Point]:
    """`gaps` for one pair."""
    gap, away = -np.inf, (0.0, 0.0, 0.0)
    for number in range(_AXES):
        axis, apart, touching = _project(piece, other, number)
        if abs(apart) - touching > gap:
            gap, away = abs(apart) - touching, times(axis, math.copysign(1, apart))
    return gap, away


@kernel
def passage(piece: Record, other: Record, way: Point, graze: float) -> tuple[float, float]:
    """`sweep` for one pair."""
    enter, leave = -np.inf, np.inf
    for number in range(_AXES):
        axis, apart, touching = _project(piece, other, number)
        rate = dot(axis, way) if abs(dot(axis, way)) > 1e-12 else 1e-12
        middle, span = -apart / rate, (touching - graze) / abs(rate)
        enter, leave = max(enter, middle - span), min(leave, middle + span)
        if enter >= leave:
            return np.inf, -np.inf
    return enter, leave


@kernel
def _gaps(piece: Records, others: Records) -> tuple[Floats, Floats]:
    gap, away = np.empty(len(others)), np.empty((len(others), 3))
    for row in range(len(others)):
        gap[row], (away[row, 0], away[row, 1], away[row, 2]) = gap_between(piece[0], others[row])
    return gap, away


@kernel
def _sweep(piece: Records, others: Records, way: Point, graze: float) -> tuple[Floats, Floats]:
    enter, leave = np.empty(len(others)), np.empty(len(others))
    for row in range(len(others)):
        enter[row], leave[row] = passage(piece[0], others[row], way, graze)
    return enter, leave


@kernel
def _project(piece: Record, other: Record, number: int) -> tuple[Point, float, float]:
    """An axis, the centres' distance along it, and the distance at which the blocks touch."""
    between = minus(centre(piece), centre(other))
    if number < 6:
        axis = own_axis(piece if number < 3 else other, number % 3)
    elif number < 15:
        axis = cross(own_axis(piece, number // 3 - 2), own_axis(other, number % 3))
    else:
        axis = between[0], between[1], 0.0
    axis = times(axis, 1 / length(axis)) if length(axis) > 1e-7 else (0.0, 0.0, 1.0)
    return axis, dot(axis, between), reach(piece, axis) + reach(other, axis)
