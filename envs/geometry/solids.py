"""Blocks as compiled code reads them: one record each, which also says how the block lies.

`Structure.solids` holds them. Kernels take a record by reference, so they pass blocks for free.
"""

import math

import numpy as np

from teeter.envs.arrays import Bools, Floats, Record, Records
from teeter.envs.compiled import kernel
from teeter.envs.geometry.points import Point, dot

# Each field means what `Structure`'s of that name does. `cos` and `sin` are the heading's.
SOLID = np.dtype(
    [
        *((name, float, 3) for name in ("position", "size", "half", "lengthwise", "up")),
        ("quaternion", float, 4),
        ("rotation", float, (3, 3)),
        *((name, float) for name in ("heading", "cos", "sin", "top", "bottom", "lowest", "mass")),
        ("cylinder", bool),
    ],
    align=True,
)


def solids_of(size: Floats, pose: Floats, mass: Floats, cylinder: Bools) -> Records:
    solids = np.empty(len(size), SOLID)
    _fill(solids, size, np.ascontiguousarray(pose, float), mass, cylinder)
    return solids


@kernel
def pick(solids: Records, chosen: Bools) -> Records:
    """`solids[chosen]`, which takes numba far longer to compile."""
    picked, count = np.empty(len(solids), SOLID), 0
    for row in range(len(solids)):
        if chosen[row]:
            picked[count] = solids[row]
            count += 1
    return picked[:count]


@kernel
def centre(block: Record) -> Point:
    return block.position[0], block.position[1], block.position[2]


@kernel
def own_axis(block: Record, axis: int) -> Point:
    return block.rotation[0, axis], block.rotation[1, axis], block.rotation[2, axis]


@kernel
def reach(block: Record, direction: Point) -> float:
    """How far a block extends from its centre along a unit vector."""
    x = abs(dot(own_axis(block, 0), direction)) * block.size[0]
    y = abs(dot(own_axis(block, 1), direction)) * block.size[1]
    z = abs(dot(own_axis(block, 2), direction)) * block.size[2]
    return float((math.hypot(x, y) if block.cylinder else x + y) + z) / 2


@kernel
def radius(block: Record) -> float:
    """No part of a block is further from its centre than this."""
    return math.sqrt(block.size[0] ** 2 + block.size[1] ** 2 + block.size[2] ** 2) / 2


@kernel
def measure(block: Record) -> None:
    """Work out how a block lies, from its size and pose."""
    _fill_rotation(block.quaternion, block.rotation)
    rotation, edges, tall = block.rotation, block.size, 0
    for axis in range(1, 3):
        tall = axis if abs(rotation[2, axis]) > abs(rotation[2, tall]) else tall
    long, wide = (1, 2) if tall == 0 else (0, 3 - tall)
    if edges[wide] > edges[long]:
        long, wide = wide, long
    for k, axis in enumerate((long, wide, tall)):
        block.half[k] = edges[axis] / 2
        block.lengthwise[k] = rotation[k, long]
        block.up[k] = rotation[k, tall] * math.copysign(1, rotation[2, tall])
    block.heading = math.atan2(block.lengthwise[1], block.lengthwise[0])
    block.cos, block.sin = math.cos(block.heading), math.sin(block.heading)
    block.top, block.bottom = block.position[2] + block.half[2], block.position[2] - block.half[2]
    block.lowest = block.position[2] - reach(block, (0.0, 0.0, 1.0))


@kernel
def _fill_rotation(quaternion: Floats, matrix: Floats) -> None:
    w, x, y, z = quaternion[0], quaternion[1], quaternion[2], quaternion[3]
    matrix[0, 0] = w * w + x * x - y * y - z * z
    matrix[1, 1] = w * w - x * x + y * y - z * z
    matrix[2, 2] = w * w - x * x - y * y + z * z
    matrix[1, 0], matrix[0, 1] = 2 * (x * y + w * z), 2 * (x * y - w * z)
    matrix[0, 2], matrix[2, 0] = 2 * (x * z + w * y), 2 * (x * z - w * y)
    matrix[2, 1], matrix[1, 2] = 2 * (y * z + w * x), 2 * (y * z - w * x)


@kernel
def _fill(solids: Records, size: Floats, pose: Floats, mass: Floats, cylinder: Bools) -> None:
    for row in range(len(solids)):
        block = solids[row]
        for k in range(3):
            block.size[k], block.position[k] = size[row, k], pose[row, k]
        for k in range(4):
            block.quaternion[k] = pose[row, 3 + k]
        block.mass, block.cylinder = mass[row], cylinder[row]
        measure(block)
