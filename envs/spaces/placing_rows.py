"""The observation rows that the games with free placement share."""

from collections.abc import Iterable, Sequence

import numpy as np

from teeter.envs.arrays import Bools, Floats
from teeter.envs.geometry.block import TABLE, Block
from teeter.envs.geometry.footprints import by_eye, in_frame, inside, nearest
from teeter.envs.geometry.loads import by_lever, rows_under
from teeter.envs.geometry.placements import Spots, Stance, half_extents
from teeter.envs.geometry.structure import Structure, Supports
from teeter.envs.spaces.layout import Field, Records, Verb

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
NUDGE_VERBS = (
    Verb("nudge_forward", "Push the block 5 mm along its heading."),
    Verb("nudge_back", "Push it 5 mm against its heading."),
    Verb("nudge_left", "Push it 5 mm to the left of its heading."),
    Verb("nudge_right", "Push it 5 mm to the right of its heading."),
)


def write_blocks(rows: Records, structure: Structure, supports: Supports) -> None:
    """Fill `BLOCK_FIELDS` in the row of each standing block. A block's row is its id."""
    ids, under = structure.ids, rows_under(structure, supports)
    loads = by_lever(structure, under)
    centres, rests_on = loads[:, 1:] / loads[:, :1], np.zeros((len(ids), len(ids)), bool)
    for row, lower in enumerate(under):
        rests_on[row, lower] = True
    rows["present"][ids] = 1
    rows["position"][ids] = by_eye(structure.position)
    rows["extent"][ids] = 2 * structure.half
    rows["heading"][ids] = np.column_stack([np.cos(structure.heading), np.sin(structure.heading)])
    rows["on_table"][ids] = [TABLE in supports.get(block, ()) for block in ids.tolist()]
    rows["supports"][ids] = rests_on.sum(axis=1)
    rows["carries"][ids] = rests_on.sum(axis=0)
    rows["load"][ids] = loads[:, 0]
    offset = in_frame(centres - structure.position[:, :2], structure.heading)
    rows["load_offset"][ids] = by_eye(offset)
    rows["margin"][ids] = _best_margin(centres, structure, rests_on)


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
    toward = (nearest(centres, below) - centres[:, None]) * rests_on[..., None]
    rows["supports"][shown] = rests_on.sum(axis=1)
    rows["margin"][shown] = _best_margin(centres, below, rests_on)
    rows["bridges"][shown] = (toward @ toward.transpose(0, 2, 1) < 0).any(axis=(1, 2))


def _best_margin(points: Floats, blocks: Structure, rests_on: Bools) -> Floats:
    """How far each point is inside the best of its supports, or 0 on the table."""
    margin = np.where(rests_on, inside(points, blocks), -np.inf).max(axis=1, initial=-np.inf)
    return by_eye(np.where(np.isfinite(margin), margin, 0))
