"""The observation rows that the games with free placement share."""

from collections.abc import Iterable, Sequence

import numpy as np

from teeter.envs.core.block import TABLE, Block
from teeter.envs.core.geometry import by_eye, in_frame, inside, loads, nearest
from teeter.envs.core.layout import Field, Records
from teeter.envs.core.placing import Spots, Stance, half_extents
from teeter.envs.core.structure import Structure
from teeter.envs.core.table import Supports

BLOCK_FIELDS = (
    Field("position", "x, y and z of the centre.", 0.15, 3),
    Field("extent", "Length, width and height as it lies.", 0.075, 3),
    Field("heading", "Cosine and sine of the angle from the x axis to its length.", width=2),
    Field("on_table", "1 if it stands on the table."),
    Field("supports", "How many blocks it rests on.", 2),
    Field("carries", "How many blocks rest directly on it.", 2),
    Field("load", "Its mass and that of what stands on it, shared out by the lever rule.", 0.2),
    Field("load_offset", "Where that weight bears, along and across from its centre.", 0.02, 2),
    Field("margin", "How far that point is inside its best single support.", 0.02),
)
STANCE_FIELDS = (
    Field("extent", "The piece's length, width and height in this stance.", 0.075, 3),
    Field("turn", "Cosine and sine of twice its turn from the target's length.", width=2),
)
SPOT_FIELDS = (
    Field("position", "x, y and z of the piece's centre.", 0.15, 3),
    Field("offset", "Along and across the target, from its centre.", 0.03, 2),
    Field("distance", "The level distance from the target's centre.", 0.03),
    Field("supports", "How many blocks it would rest on.", 2),
    Field("margin", "How far its centre would be inside its best single support.", 0.015),
    Field("bridges", "1 if it would have supports on opposite sides of its centre."),
)


def write_blocks(rows: Records, structure: Structure, supports: Supports) -> None:
    """Fill `BLOCK_FIELDS` in the row of each standing block. A block's row is its id."""
    ids = structure.ids
    load = loads(structure, supports)
    below = [supports.get(block, frozenset()) for block in ids.tolist()]
    carried = [block for blocks in below for block in blocks if block != TABLE]
    rows["present"][ids] = 1
    rows["position"][ids] = by_eye(structure.position)
    rows["extent"][ids] = 2 * structure.half
    rows["heading"][ids] = np.column_stack([np.cos(structure.heading), np.sin(structure.heading)])
    rows["on_table"][ids] = [TABLE in blocks for blocks in below]
    rows["supports"][ids] = [len(blocks - {TABLE}) for blocks in below]
    rows["carries"] = np.bincount(np.array(carried, np.intp), minlength=len(rows))
    rows["load"][ids] = load.mass
    offset = in_frame(load.centre - structure.position[:, :2], structure.heading)
    rows["load_offset"][ids] = by_eye(offset)
    rows["margin"][ids] = by_eye(load.margin)


def write_stances(
    rows: Records, piece: Block, stances: Sequence[Stance], shown: Iterable[int]
) -> None:
    for index in shown:
        posture, turn = stances[index]
        rows["present"][index] = 1
        rows["extent"][index] = 2 * half_extents(piece, posture)
        rows["turn"][index] = np.cos(2 * turn), np.sin(2 * turn)


def write_spots(rows: Records, structure: Structure, spots: Spots) -> None:
    """Fill `SPOT_FIELDS` in the row of each spot that fits."""
    shown = np.flatnonzero(spots.fits)
    rows["present"][shown] = 1
    rows["position"][shown] = by_eye(spots.position[shown])
    rows["offset"][shown] = spots.offsets[shown]
    rows["distance"][shown] = np.linalg.norm(spots.offsets[shown], axis=1)
    used = np.asarray(spots.rests_on[shown].any(axis=0))
    if not used.any():
        return
    below, rests_on = structure.where(used), spots.rests_on[shown][:, used]
    centres = spots.position[shown, :2]
    margin = np.where(rests_on, inside(centres, below), -np.inf).max(axis=1)
    toward = (nearest(centres, below) - centres[:, None]) * rests_on[..., None]
    rows["supports"][shown] = rests_on.sum(axis=1)
    rows["margin"][shown] = by_eye(np.where(np.isfinite(margin), margin, 0))
    rows["bridges"][shown] = (toward @ toward.transpose(0, 2, 1) < 0).any(axis=(1, 2))
