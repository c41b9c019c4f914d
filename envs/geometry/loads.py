"""How weight is passed down a structure, as a player would estimate it.

A load is (mass, mass * x, mass * y). On one support it passes down whole, which is exact. Among
several it is a guess: by the lever rule, or as an even slope of pressure over the shared areas.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from teeter.envs.arrays import Bools, Floats, Ints, Records
from teeter.envs.compiled import kernel
from teeter.envs.geometry.balance import borne, load_of
from teeter.envs.geometry.block import TABLE
from teeter.envs.geometry.footings import Moments
from teeter.envs.geometry.footprints import EYE, toward
from teeter.envs.geometry.points import Point
from teeter.envs.geometry.structure import Structure, Supports

# m2. A block on less than this has no footing to speak of.
MIN_AREA = 1e-7


class Joints(NamedTuple):
    """What rests on what, by row. Row i rests on the rows `below[first[i] : first[i + 1]]`."""

    first: Ints
    below: Ints
    on_table: Bools
    upward: Ints  # The rows, from the lowest underside to the highest.


def unit_loads(position: Floats) -> Floats:
    """The load of a kilogram at each position (..., 2 or 3)."""
    loads = np.ones((*position.shape[:-1], 3))
    loads[..., 1:] = position[..., :2]
    return loads


def joints_of(structure: Structure, supports: Supports) -> Joints:
    """Supports that are not in the structure are left out."""
    under = [supports.get(block, ()) for block in structure.ids.tolist()]
    counts = np.fromiter(map(len, under), np.intp, len(under))
    blocks = np.fromiter(itertools.chain.from_iterable(under), np.intp)
    rows = structure.ids.searchsorted(blocks)
    return Joints(*_by_row(structure.ids, counts, blocks, rows), structure.bottom.argsort())


@kernel
def by_lever(solids: Records, joints: Joints) -> Floats:
    """Each block's load. Supports share one by the lever rule, each at its point nearest to it."""
    loads = np.empty((len(solids), 3))
    for row, block in enumerate(solids):
        own = load_of(block.mass, block.position[0], block.position[1])
        loads[row, 0], loads[row, 1], loads[row, 2] = own
    for row in joints.upward[::-1]:
        legs = joints.below[joints.first[row] : joints.first[row + 1]]
        share_out(borne(loads, row), solids, legs, loads)
    return loads


@kernel
def share_out(load: Point, solids: Records, legs: Ints, loads: Floats) -> None:
    """Add to the load of each of these rows its share of one that they bear together."""
    x, y, total = load[1] / load[0], load[2] / load[0], 0.0
    for leg in legs:
        total += 1 / (math.hypot(*toward(solids[leg], x, y)) + EYE)
    for leg in legs:
        to_x, to_y = toward(solids[leg], x, y)
        part = load_of(load[0] / total / (math.hypot(to_x, to_y) + EYE), x + to_x, y + to_y)
        for k in range(3):
            loads[leg, k] += load[k] if len(legs) == 1 else part[k]


@kernel
def by_pressure(moments: Moments, load: Point) -> Point:
    """The even slope of pressure, to be taken times (1, x, y), with which an area bears a load.

    A part of the area takes its own moments times that. Too small an area takes next to nothing.
    """
    area = moments[0][0]
    if area <= MIN_AREA:
        return load
    mid_x, mid_y = moments[0][1] / area, moments[0][2] / area
    xx, yy = moments[1][1] - area * mid_x**2, moments[2][2] - area * mid_y**2
    xy = moments[1][2] - area * mid_x * mid_y
    scale = 1 / max(xx * yy - xy**2, 1e-300)
    off_x, off_y = load[1] - load[0] * mid_x, load[2] - load[0] * mid_y
    slope_x, slope_y = scale * (yy * off_x - xy * off_y), scale * (xx * off_y - xy * off_x)
    return load[0] / area - slope_x * mid_x - slope_y * mid_y, slope_x, slope_y


@kernel
def _by_row(ids: Ints, counts: Ints, blocks: Ints, rows: Ints) -> tuple[Ints, Ints, Bools]:
    first, below = np.zeros(len(counts) + 1, np.intp), np.zeros(len(blocks), np.intp)
    on_table, read, written = np.zeros(len(counts), np.bool_), 0, 0
    for row, count in enumerate(counts):
        for joint in range(read, read + count):
            if blocks[joint] == TABLE:
                on_table[row] = True
            elif rows[joint] < len(ids) and ids[rows[joint]] == blocks[joint]:
                below[written] = rows[joint]
                written += 1
        first[row + 1], read = written, read + count
    return first, below[:written], on_table
