"""Nudging: pushing a standing block a little way with the block in hand."""

import math

import numpy as np

from teeter.envs.arrays import Bools, Floats, Ints, Record, Records
from teeter.envs.compiled import kernel
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.footprints import from_frame
from teeter.envs.geometry.points import Point, dot, minus
from teeter.envs.geometry.solids import centre, own_axis
from teeter.envs.geometry.structure import Structure

# m. How far a nudge pushes.
NUDGE = 0.005
MAX_NUDGES = 2  # In a turn.
# m. The block in hand needs this much free space in front of the face that it pushes on.
ELBOW_ROOM = 0.015

# Each verb's direction, along and across the block that is pushed.
_WAYS = {
    "nudge_forward": (1.0, 0.0),
    "nudge_back": (-1.0, 0.0),
    "nudge_left": (0.0, 1.0),
    "nudge_right": (0.0, -1.0),
}
NUDGES = tuple(_WAYS)
_DIRECTIONS = tuple(_WAYS.values())


def nudge_direction(structure: Structure, block: BlockId, verb: str) -> Floats:
    heading = float(structure.heading[structure.row(block)])
    return np.array([*from_frame(*_WAYS[verb], math.cos(heading), math.sin(heading)), 0.0])


def open_nudges(structure: Structure) -> Bools:
    """For each of `NUDGES` and each row, whether the block in hand can reach the face to push."""
    return structure.derived(_open_nudges)


def _open_nudges(structure: Structure) -> Bools:
    return _with_room(structure.solids, structure.position[:, 2].argsort())


@kernel
def _with_room(solids: Records, upward: Ints) -> Bools:
    """A face can be reached if no block holds the point half an `ELBOW_ROOM` before its middle."""
    free, first = np.ones((len(_DIRECTIONS), len(solids)), np.bool_), 0
    tallest = 0.0
    for block in solids:
        tallest = max(tallest, block.position[2] - block.lowest)
    for row in upward:
        block = solids[row]
        x, y, z = centre(block)
        while solids[upward[first]].position[2] < z - tallest:
            first += 1
        for way, (along, across) in enumerate(_DIRECTIONS):
            depth = block.half[0 if along else 1] + ELBOW_ROOM / 2
            ahead = from_frame(along * depth, across * depth, block.cos, block.sin)
            for rank in range(first, len(solids)):
                other = solids[upward[rank]]
                if other.position[2] > z + tallest:
                    break
                if _holds(other, (x - ahead[0], y - ahead[1], z)):
                    free[way, row] = False
                    break
    return free


@kernel
def _holds(block: Record, probe: Point) -> bool:
    offset = minus(probe, centre(block))
    return bool(
        abs(dot(offset, own_axis(block, 2))) < block.size[2] / 2
        and abs(dot(offset, own_axis(block, 1))) < block.size[1] / 2
        and abs(dot(offset, own_axis(block, 0))) < block.size[0] / 2
    )
