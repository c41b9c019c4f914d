"""The field: a square about the origin, and the ways off it."""

import math
from collections.abc import Collection

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.geometry.block import JENGA_SIZE, BlockId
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
    centres = structure.position[structure.among(blocks), :2]
    return bool((np.abs(centres) > field_size / 2).any())


def distances_out(load: Structure, field_size: float) -> Floats:
    """How far the blocks must go along each of `WAYS` until no part of them is over the field."""
    reach = load.reach(np.broadcast_to(np.eye(3)[:2], (len(load), 2, 3)))
    behind = reach - np.sign(WAYS[:, None, :2]) * load.position[:, :2]
    with np.errstate(divide="ignore"):
        by_axis = np.maximum(field_size / 2 + behind.max(axis=1), 1e-9) / np.abs(WAYS[:, :2])
    distances: Floats = np.maximum(by_axis.min(axis=1), SHORTEST_CARRY)
    return distances
