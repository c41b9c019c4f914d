"""The sticks and the dominoes: their sizes, their ids, and where the dominoes stand."""

import bisect
import math
from functools import cache
from typing import NamedTuple

import numpy as np

from teeter.envs.arrays import Bools, Floats
from teeter.envs.games.domino_tower.options import MAX_STICKS, DominoTowerOptions
from teeter.envs.geometry.block import Block, BlockId
from teeter.envs.geometry.footprints import in_frame
from teeter.envs.geometry.rotations import compose, yaw
from teeter.envs.geometry.structure import Structure

# m.
STICK_LENGTH, STICK_WIDTH = 0.096, 0.015
DOMINO_LENGTH, DOMINO_WIDTH, DOMINO_THICKNESS = 0.048, 0.024, 0.0075
# kg/m3. A light wood, and the plastic of which dominoes are made.
STICK_DENSITY, DOMINO_DENSITY = 600.0, 1200.0
# m. A wall on its long edge, and a roof flat on it.
STOREY_HEIGHT = DOMINO_WIDTH + DOMINO_THICKNESS

_STICK_SIZE = (STICK_LENGTH, STICK_WIDTH, STICK_WIDTH)
_DOMINO_SIZE = (DOMINO_LENGTH, DOMINO_WIDTH, DOMINO_THICKNESS)
STICK = Block(_STICK_SIZE, (0, 0, 0), mass=STICK_DENSITY * math.prod(_STICK_SIZE))
DOMINO = Block(_DOMINO_SIZE, (0, 0, 0), mass=DOMINO_DENSITY * math.prod(_DOMINO_SIZE))
_ON_LONG_EDGE = (0.5**0.5, 0.5**0.5, 0.0, 0.0)


def walls(storey: int) -> tuple[BlockId, BlockId]:
    """Storeys count from 0 at the table. The dominoes' ids follow those of the sticks."""
    return MAX_STICKS + 4 * storey, MAX_STICKS + 4 * storey + 1


def roof(storey: int) -> tuple[BlockId, BlockId]:
    """A storey's roof, which is the floor of the tunnel above it."""
    return MAX_STICKS + 4 * storey + 2, MAX_STICKS + 4 * storey + 3


def top_two(options: DominoTowerOptions) -> range:
    """The storeys through which a stick may go."""
    return range(options.storeys - 2, options.storeys)


def sticks(structure: Structure) -> list[BlockId]:
    """They are the first rows of the structure."""
    ids: list[BlockId] = structure.ids.tolist()
    return ids[: bisect.bisect_left(ids, MAX_STICKS)]


def is_stick(structure: Structure) -> Bools:
    return structure.ids < MAX_STICKS


def is_post(structure: Structure) -> Bools:
    """Which rows hold upright sticks."""
    return structure.half[:, 2] > STICK_LENGTH / 4


def dominoes(options: DominoTowerOptions) -> dict[BlockId, Block]:
    """A perfect tower, about the z axis."""
    return dict(_dominoes(options.storeys, options.twist))


@cache
def _dominoes(storeys: int, twist: bool) -> dict[BlockId, Block]:
    blocks = {}
    for storey in range(storeys):
        heading = math.pi / 2 if twist and storey == storeys - 1 else 0.0
        floor = storey * STOREY_HEIGHT
        for side, wall, slab in zip((-1, 1), walls(storey), roof(storey), strict=True):
            x, y = in_frame(np.array([0, side * (DOMINO_LENGTH - DOMINO_THICKNESS) / 2]), -heading)
            upright = compose(yaw(heading), _ON_LONG_EDGE)
            blocks[wall] = DOMINO.at((x, y, floor + DOMINO_WIDTH / 2), upright)
            x, y = in_frame(np.array([side * DOMINO_WIDTH / 2, 0]), -heading)
            height = floor + DOMINO_WIDTH + DOMINO_THICKNESS / 2
            blocks[slab] = DOMINO.at((x, y, height), yaw(heading + math.pi / 2))
    return blocks


class Tunnel(NamedTuple):
    """A storey's tunnel, measured from its walls as they stand now."""

    middle: Floats  # Of its floor.
    heading: float

    @staticmethod
    def of(structure: Structure, storey: int) -> "Tunnel":
        one, other = map(structure.row, walls(storey))
        x, y, _ = (structure.lengthwise[one] + structure.lengthwise[other]).tolist()
        middle = (structure.position[one] + structure.position[other]) / 2
        middle[2] = (structure.bottom[one] + structure.bottom[other]) / 2
        return Tunnel(middle, math.atan2(y, x))

    @property
    def direction(self) -> Floats:
        return np.array([math.cos(self.heading), math.sin(self.heading), 0.0])
