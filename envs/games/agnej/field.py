"""The field: a square about the origin, and the ways off it."""

import math
from collections.abc import Collection

import numpy as np

from teeter.envs.arrays import Floats, Records
from teeter.envs.compiled import kernel
from teeter.envs.geometry.block import JENGA_SIZE, BlockId
from teeter.envs.geometry.solids import reach
from teeter.envs.geometry.structure import Structure

LENGTH, WIDTH, THICKNESS = JENGA_SIZE
# m. Even a block that already hangs over the edge is carried this far.
SHORTEST_CARRY = 0.05
# m. Foundations are offered on a grid. In a field that is only just large enough it is this fine.
_GRID_PITCH = 0.006

WAY_NAMES = (
    *("east", "north-east", "north", "north-west"),
    *("west", "south-west", "south", "south-east"),
)
_ANGLES = np.arange(len(WAY_NAMES)) * 2 * math.pi / len(WAY_NAMES)
# East is +x and north is +y.
WAYS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), np.zeros(len(_ANGLES))]).round(15)


def smallest_field(players: int) -> float:
    """The side of a field in which the last foundation fits on end, however the others lie."""
    clearance = math.hypot(WIDTH, THICKNESS) + _GRID_PITCH
    taken = (players - 1) * (LENGTH + clearance) * (WIDTH + clearance)
    return math.ceil((math.sqrt(taken) + clearance) * 200) / 200


def off_field(structure: Structure, blocks: Collection[BlockId], field_size: float) -> bool:
    """Whether the centre of any of these blocks is outside the field."""
    rows = (structure.row(block) for block in blocks if block in structure)
    return any(abs(structure.pose[row, axis]) > field_size / 2 for row in rows for axis in (0, 1))


def distances_out(load: Structure, field_size: float) -> Floats:
    """How far the blocks must go along each of `WAYS` until no part of them is over the field."""
    return _distances_out(load.solids, float(field_size))


@kernel
def _distances_out(load: Records, field_size: float) -> Floats:
    distances = np.empty(len(WAYS))
    for way in range(len(WAYS)):
        distance = np.inf
        for axis in range(2):
            speed = WAYS[way, axis]
            if speed != 0:
                behind, direction = -np.inf, (0.0, 1.0, 0.0) if axis else (1.0, 0.0, 0.0)
                for block in load:
                    ahead = math.copysign(1, speed) * block.position[axis]
                    behind = max(behind, reach(block, direction) - ahead)
                distance = min(distance, (field_size / 2 + behind) / abs(speed))
        distances[way] = max(distance, SHORTEST_CARRY)
    return distances
