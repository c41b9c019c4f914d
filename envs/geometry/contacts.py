"""Which blocks a level piece would rest on, and which are in its way."""

import math
from typing import NamedTuple

import numpy as np

from teeter.envs.arrays import Bools, Floats, Record, Records
from teeter.envs.compiled import kernel
from teeter.envs.geometry.footprints import to_frame
from teeter.envs.geometry.landing import SAME_HEIGHT
from teeter.envs.geometry.points import Point, point
from teeter.envs.geometry.solids import pick, radius
from teeter.envs.geometry.structure import Structure

# m. A piece rests on a block if their footprints overlap by at least this much.
MIN_BEARING = 0.001
# m. A piece is slid in under a block only with this much room above it.
HEADROOM = 0.0008
# m. A block that ends this far under every spot is not looked at, however it tilts.
_FAR_BELOW = 0.01

# How a piece can meet a block.
MISSES, RESTS_ON, CUTS = 0, 1, 2


class Level(NamedTuple):
    """A piece as it is held: half its length, width and height, and its heading."""

    length: float
    width: float
    height: float
    cos: float
    sin: float
    cylinder: bool


def contacts(
    structure: Structure, position: Floats, heading: float, half: Floats, cylinder: bool = False
) -> tuple[Bools, Bools]:
    """For a level piece at each position: the blocks that it rests on, and whether it is clear."""
    position = np.ascontiguousarray(position, float)
    return _contacts(structure.solids, position, float(heading), half, cylinder)


@kernel
def level(half: Point, heading: float, cylinder: bool) -> Level:
    return Level(half[0], half[1], half[2], math.cos(heading), math.sin(heading), cylinder)


@kernel
def meets(piece: Level, at: Point, block: Record) -> int:
    """Whether a piece with its centre here `MISSES` a block, `RESTS_ON` it or `CUTS` it."""
    if block.lowest >= at[2] + piece.height + HEADROOM:
        return MISSES
    x, y = at[0] - block.position[0], at[1] - block.position[1]
    step = block.top - x * block.up[0] - y * block.up[1] - at[2] + piece.height
    if step < -SAME_HEIGHT:
        return MISSES
    overlap = _overlap(piece, block, x, y)
    if step <= SAME_HEIGHT:
        return RESTS_ON if overlap >= MIN_BEARING else MISSES
    return CUTS if overlap > 0 else MISSES


@kernel
def meets_any(piece: Level, at: Point, blocks: Records) -> int:
    """`CUTS` if it cuts any of them, or else `RESTS_ON` if it rests on any."""
    meeting = MISSES
    for row in range(len(blocks)):
        meeting = max(meeting, meets(piece, at, blocks[row]))
    return meeting


@kernel
def nearby(solids: Records, middle: Point, level_reach: float, vertical_reach: float) -> Records:
    """The blocks that are `within_reach`."""
    near = np.empty(len(solids), np.bool_)
    for row in range(len(solids)):
        near[row] = within_reach(solids[row], middle, level_reach, vertical_reach)
    return pick(solids, near)


@kernel
def within_reach(block: Record, middle: Point, level_reach: float, vertical_reach: float) -> bool:
    """False if no piece that stays this near to `middle` can meet the block."""
    if block.lowest >= middle[2] + vertical_reach + HEADROOM:
        return False
    if block.position[2] + radius(block) < middle[2] - vertical_reach - _FAR_BELOW:
        return False
    x, y = block.position[0] - middle[0], block.position[1] - middle[1]
    return bool(x * x + y * y < (level_reach + radius(block)) ** 2)


@kernel
def _overlap(piece: Level, block: Record, x: float, y: float) -> float:
    """Footprints, this far apart, overlap by the least that they do along either one's sides."""
    length, width = block.half[0], block.half[1]
    if piece.cylinder and block.cylinder:
        return float(piece.length + length - math.hypot(x, y))
    cos, sin = to_frame(block.cos, block.sin, piece.cos, piece.sin)
    their_cos, their_sin = (1.0, 0.0) if block.cylinder else (abs(cos), abs(sin))
    my_cos, my_sin = (1.0, 0.0) if piece.cylinder else (abs(cos), abs(sin))
    mine, theirs = to_frame(x, y, piece.cos, piece.sin), to_frame(x, y, block.cos, block.sin)
    overlap: float = min(
        piece.length + their_cos * length + their_sin * width - abs(mine[0]),
        piece.width + their_sin * length + their_cos * width - abs(mine[1]),
        length + my_cos * piece.length + my_sin * piece.width - abs(theirs[0]),
        width + my_sin * piece.length + my_cos * piece.width - abs(theirs[1]),
    )
    return overlap


@kernel
def _contacts(
    solids: Records, position: Floats, heading: float, half: Floats, cylinder: bool
) -> tuple[Bools, Bools]:
    rests_on = np.zeros((len(position), len(solids)), np.bool_)
    clear = np.ones(len(position), np.bool_)
    if not len(position):
        return rests_on, clear
    piece, middle = level(point(half), heading, cylinder), point(position[len(position) // 2])
    spread, rise = 0.0, 0.0
    for spot in range(len(position)):
        x, y = position[spot, 0] - middle[0], position[spot, 1] - middle[1]
        spread, rise = max(spread, x * x + y * y), max(rise, abs(position[spot, 2] - middle[2]))
    level_reach = math.sqrt(spread) + piece.length + piece.width
    for row in range(len(solids)):
        block = solids[row]
        if within_reach(block, middle, level_reach, rise + piece.height):
            for spot in range(len(position)):
                at = position[spot, 0], position[spot, 1], position[spot, 2]
                meeting = meets(piece, at, block)
                rests_on[spot, row] = meeting == RESTS_ON
                clear[spot] &= meeting != CUTS
    return rests_on, clear
