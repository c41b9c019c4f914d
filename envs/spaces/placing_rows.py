"""The observation rows that the games with free placement share."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from teeter.envs.arrays import Bools, Floats, Ints, Record, Records
from teeter.envs.compiled import kernel
from teeter.envs.geometry.block import Block
from teeter.envs.geometry.footprints import by_eye, from_centre, inside, toward
from teeter.envs.geometry.loads import Joints
from teeter.envs.geometry.placements import Spots, Stance, half_extents
from teeter.envs.geometry.structure import Structure
from teeter.envs.spaces.layout import Field, Hint, Verb, copy_rows, row_type

BLOCK_FIELDS = (
    Field("position", "x, y and z of the centre.", 0.15, 3),
    Field("extent", "Length, width and height as it lies.", 0.075, 3),
    Field("heading", "Cosine and sine of the angle from the x axis to its length.", width=2),
    Field("on_table", "1 if it stands on the table."),
    Hint("supports", "How many blocks it rests on.", 2),
    Hint("carries", "How many blocks rest directly on it.", 2),
    Hint("load", "Its mass and that of what stands on it, shared out by the lever rule.", 0.2),
    Hint("load_offset", "Where that weight bears, along and across from its centre.", 0.02, 2),
    Hint("margin", "How far that point is inside its joint with its best single support.", 0.02),
)
STANCE_FIELDS = (
    Field("extent", "The piece's length, width and height in this stance.", 0.075, 3),
    Field("turn", "Cosine and sine of twice its turn from the target's length.", width=2),
)
SPOT_FIELDS = (
    Field("position", "x, y and z of the piece's centre.", 0.15, 3),
    Field("offset", "Along and across the target, from its centre.", 0.03, 2),
    Field("distance", "The level distance from the target's centre.", 0.03),
    Hint("supports", "How many blocks it would rest on.", 2),
    Hint("margin", "How far its centre would be inside its best single support.", 0.015),
    Hint("bridges", "1 if it would have supports on opposite sides of its centre."),
)
# A spot's `balance`, in the games that have one.
SPOT_BALANCE = "The least margin of any joint under the piece, its own too, with it exactly here."
NUDGE_VERBS = (
    Verb("nudge_forward", "Push the block 5 mm along its heading."),
    Verb("nudge_back", "Push it 5 mm against its heading."),
    Verb("nudge_left", "Push it 5 mm to the left of its heading."),
    Verb("nudge_right", "Push it 5 mm to the right of its heading."),
)

# Every game's rows start with these, so kernels that see only the start serve all games.
_BLOCK, _SPOT = row_type(BLOCK_FIELDS), row_type(SPOT_FIELDS)


def write_blocks(rows: Records, structure: Structure, joints: Joints, loads: Floats) -> None:
    """Fill `BLOCK_FIELDS` in the blank row of each standing block. A block's row is its id."""
    _write_blocks(rows.getfield(_BLOCK), structure.ids, structure.solids, joints, loads)


def write_stances(
    rows: Records, piece: Block, stances: Sequence[Stance], shown: Iterable[int]
) -> None:
    """Fill `STANCE_FIELDS` in blank rows."""
    copy_rows(rows, _stance_rows(rows.dtype, piece, tuple(stances), tuple(shown)))


@lru_cache(maxsize=1024)
def _stance_rows(
    kind: np.dtype[np.void], piece: Block, stances: tuple[Stance, ...], shown: tuple[int, ...]
) -> Records:
    rows = np.zeros(len(stances), kind)
    for index in shown:
        posture, turn = stances[index]
        rows["present"][index], rows["extent"][index] = 1, 2 * half_extents(piece, posture)
        rows["turn"][index] = math.cos(2 * turn), math.sin(2 * turn)
    return rows


def write_spots(rows: Records, structure: Structure, spots: Spots) -> None:
    """Fill `SPOT_FIELDS` in the row of each spot that fits."""
    offered = spots.offsets, spots.position, spots.rests_on, spots.fits
    _write_spots(rows.getfield(_SPOT), structure.solids, *offered)


@kernel
def write_pose(row: Record, block: Record) -> None:
    """Fill the `position` and `heading` of a block's row."""
    for k in range(3):
        row.position[k] = by_eye(block.position[k])
    row.heading[0], row.heading[1] = block.cos, block.sin


@kernel
def _write_blocks(rows: Records, ids: Ints, solids: Records, joints: Joints, loads: Floats) -> None:
    for i, block in enumerate(solids):
        row, first, end = rows[ids[i]], joints.first[i], joints.first[i + 1]
        row.present, row.on_table, row.supports = 1, joints.on_table[i], end - first
        write_pose(row, block)
        for k in range(3):
            row.extent[k] = 2 * block.half[k]
        x, y = loads[i, 1] / loads[i, 0], loads[i, 2] / loads[i, 0]
        along, across = from_centre(block, x, y)
        row.load = loads[i, 0]
        row.load_offset[0], row.load_offset[1] = by_eye(along), by_eye(across)
        best = -np.inf
        for joint in range(first, end):
            below = joints.below[joint]
            rows[ids[below]].carries += 1
            best = max(best, inside(solids[below], x, y))
        row.margin = by_eye(min(best, inside(block, x, y))) if end > first else 0


@kernel
def _write_spots(
    rows: Records, solids: Records, offsets: Floats, position: Floats, rests_on: Bools, fits: Bools
) -> None:
    ways = np.empty((len(solids), 2))  # From the spot's centre to each of its supports.
    for spot in range(len(fits)):
        if not fits[spot]:
            continue
        row, along, across = rows[spot], offsets[spot, 0], offsets[spot, 1]
        row.present, row.offset[0], row.offset[1] = 1, along, across
        row.distance = math.sqrt(along**2 + across**2)
        for k in range(3):
            row.position[k] = by_eye(position[spot, k])
        x, y, count, best = position[spot, 0], position[spot, 1], 0, -np.inf
        for below in range(len(solids)):
            if rests_on[spot, below]:
                best = max(best, inside(solids[below], x, y))
                ways[count, 0], ways[count, 1] = toward(solids[below], x, y)
                for other in range(count):
                    if ways[other, 0] * ways[count, 0] + ways[other, 1] * ways[count, 1] < 0:
                        row.bridges = 1
                count += 1
        row.supports, row.margin = count, by_eye(best) if count else 0
