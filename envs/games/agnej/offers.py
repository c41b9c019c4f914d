"""The placements that Agnej offers: on the field, on a block, and two blocks at once."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache

import numpy as np

from teeter.envs.arrays import Bools, Floats, Ints
from teeter.envs.games.agnej.field import LENGTH, WIDTH
from teeter.envs.geometry.block import JENGA_SIZE, TABLE, Block, BlockId
from teeter.envs.geometry.contacts import MIN_BEARING, contacts
from teeter.envs.geometry.footprints import in_frame
from teeter.envs.geometry.landing import RELEASE_GAP, SAME_HEIGHT
from teeter.envs.geometry.placements import Placer, Posture, Spots, Stance, grid, half_extents
from teeter.envs.geometry.structure import Structure

PIECE = Block(JENGA_SIZE, (0, 0, 0))
STANCES = tuple(Stance(posture, eighth * math.pi / 4) for posture in Posture for eighth in range(4))
# Along each side of a target, a spot is this share of the target's half extent from its centre,
# and then this share of the piece's further. The outermost need a second support.
_OF_TARGET = np.array([-1, -0.88, -0.5, 0, 0.5, 0.88, 1])
_OF_PIECE = np.array([-0.5, 0, 0, 0, 0, 0, 0.5])
SIDE = len(_OF_TARGET)
SPOTS = SIDE**2
# m. Between two blocks that are held side by side.
PAIR_GAP = 2e-4
# m. Every stance and hold has a spot that clears a block this far away, centre to centre.
_OUT_OF_REACH = 1.5 * LENGTH
# m. The quick test for a covered block allows this much for rounding.
_DOUBT = 1e-6


class Hold(StrEnum):
    """What the hand puts down. Of two blocks, the first is the one on the target."""

    ONE = "hold_one"
    STACKED = "hold_stacked"
    PAIR_LEFT = "hold_pair_left"
    PAIR_RIGHT = "hold_pair_right"


def partner_offset(spots: Spots, hold: Hold) -> Floats:
    """From the first block of a double placement to the second."""
    if hold == Hold.STACKED:
        return np.array([0, 0, 2 * spots.half[2] + RELEASE_GAP])
    across = (2 * spots.half[1] + PAIR_GAP) * (1 if hold == Hold.PAIR_LEFT else -1)
    return np.append(in_frame(np.array([0, across]), -spots.heading), 0)


def aims(spots: Spots, spot: int, hold: Hold) -> list[Block]:
    """The blocks that the hand would put down, in the order in which they count as placed."""
    first = spots.block(spot)
    if hold == Hold.ONE:
        return [first]
    return [first, first.at(first.position + partner_offset(spots, hold))]


@dataclass(frozen=True)
class OnBlock(Placer):
    hold: Hold = Hold.ONE
    stances = STANCES

    def offsets(self, target: Floats, piece: Floats) -> Floats:
        return grid(*(target[:, None] * _OF_TARGET + piece[:, None] * _OF_PIECE))

    def allows(self, structure: Structure, spots: Spots) -> Bools:
        """A partner needs room too, and one that is held alongside needs a block to rest on."""
        if self.hold == Hold.ONE:
            return spots.fits
        position = spots.position + partner_offset(spots, self.hold)
        rests_on, clear = contacts(structure, position, spots.heading, spots.half)
        return clear if self.hold == Hold.STACKED else clear & rests_on.any(axis=1)


@dataclass(frozen=True, eq=False)
class OnField(Placer):
    """Spots on the field, as shares of the furthest that the piece can lie from its middle."""

    field_size: float
    shares: Floats
    stances = STANCES

    def offsets(self, target: Floats, piece: Floats) -> Floats:
        offsets: Floats = self.shares.reshape(-1, 2) * (self.field_size / 2 - piece)
        return offsets


# One grid from edge to edge, by region and then by spot.
_STEPS = grid(range(SIDE), range(SIDE))
_FIELD_GRID = (_STEPS[:, None] * SIDE + _STEPS) * 2 / (SPOTS - 1) - 1
_MIDDLES = _FIELD_GRID[:, SPOTS // 2]


def field_spots(structure: Structure, field_size: float, stance: Stance, region: int) -> Spots:
    return OnField(field_size, _FIELD_GRID[region]).spots(structure, PIECE, stance, TABLE)


def field_regions(structure: Structure, field_size: float, stance: Stance) -> Spots:
    """The middle of each region. It counts as fitting if any spot of the region does."""
    middles = OnField(field_size, _MIDDLES).spots(structure, PIECE, stance, TABLE)
    fits = middles.fits.copy()
    if not fits.all():
        crowded = OnField(field_size, _FIELD_GRID[~fits]).spots(structure, PIECE, stance, TABLE)
        fits[~fits] = crowded.fits.reshape(-1, SPOTS).any(axis=1)
    return replace(middles, fits=fits)


def field_stances(structure: Structure, field_size: float) -> list[int]:
    """The stances in which a foundation fits somewhere. The regions' middles mostly settle it."""
    stances = OnField(field_size, _MIDDLES).open_stances(structure, PIECE, TABLE)
    if len(stances) == len(STANCES):
        return stances
    return OnField(field_size, _FIELD_GRID).open_stances(structure, PIECE, TABLE)


def open_stances(structure: Structure, target: BlockId, hold: Hold) -> list[int]:
    """The stances in which some spot on the target fits."""
    if _in_the_open(structure)[structure.row(target)]:
        return list(range(len(STANCES)))
    return OnBlock(hold).open_stances(structure, PIECE, target)


def takes_a_block(structure: Structure, target: BlockId) -> bool:
    in_the_open = _in_the_open(structure)[structure.row(target)]
    return bool(in_the_open) or OnBlock().fits(structure, PIECE, target)


def open_targets(structure: Structure) -> list[BlockId]:
    """Every block on which another fits. Most are covered, and are ruled out all at once."""
    placer = OnBlock()
    candidates = zip(structure.ids.tolist(), _in_the_open(structure), _room(structure), strict=True)
    return [
        target
        for target, in_the_open, room in candidates
        if in_the_open
        or any(
            placer.spots(structure, PIECE, STANCES[stance], target).fits.any()
            for stance in np.flatnonzero(room)
        )
    ]


@lru_cache(maxsize=1)
def _in_the_open(structure: Structure) -> Bools:
    """The blocks with nothing higher within reach, so that every stance and hold fits on them."""
    near = _level_distances(structure) < _OUT_OF_REACH
    higher = structure.top > structure.top[:, None] - 2 * SAME_HEIGHT
    np.fill_diagonal(higher, False)
    return ~np.asarray((near & higher).any(axis=1))


def _room(structure: Structure) -> Bools:
    """For each block and stance, False if every spot is sure to miss it or to cut a neighbour."""
    rise = structure.top - structure.top[:, None]
    headroom = structure.bottom - structure.top[:, None]
    near = _level_distances(structure) < LENGTH
    targets, covers = np.nonzero(near & (rise > 4 * SAME_HEIGHT) & (headroom < WIDTH))
    cut = _overlaps(structure, targets, covers) > _DOUBT
    cut &= (headroom[targets, covers, None] < _HEIGHTS - 2 * SAME_HEIGHT)[..., None, None]
    each = np.arange(len(structure))
    free = _overlaps(structure, each, each) > MIN_BEARING - _DOUBT
    for target, spots in zip(targets.tolist(), cut, strict=True):
        free[target] &= ~spots
    return np.asarray(free.any(axis=(2, 3)))


def _overlaps(structure: Structure, targets: Ints, others: Ints) -> Floats:
    """By how much a piece's footprint would overlap the other block, in each stance and spot."""
    # All in the target's frame. The arrays run over pairs, stances, axes and then spots.
    frame = structure.heading[targets]
    centre = in_frame(structure.position[others, :2] - structure.position[targets, :2], frame)
    turns = np.broadcast_arrays(_TURNS, (structure.heading[others] - frame)[:, None])
    angles = np.stack([turn + right for turn in turns for right in (0, math.pi / 2)], axis=2)
    axes = np.stack([np.cos(angles), np.sin(angles)], axis=3)
    sides = np.broadcast_arrays(_FOOTPRINTS, structure.half[others, None, :2])
    touching = np.abs(axes @ axes.mT) @ np.concatenate(sides, axis=2)[..., None]
    steps = structure.half[targets, None, :2, None] * _OF_TARGET + _EXTENTS[..., None] * _OF_PIECE
    apart = axes[..., None] * (steps - centre[:, None, :, None])[:, :, None]
    along_axes = apart[..., 0, :, None] + apart[..., 1, None, :]
    overlaps: Floats = (touching[..., None] - np.abs(along_axes)).min(axis=2)
    return overlaps


def _level_distances(structure: Structure) -> Floats:
    x, y = structure.position[:, 0], structure.position[:, 1]
    distances: Floats = np.hypot(x - x[:, None], y - y[:, None])
    return distances


_TURNS = np.array([stance.turn for stance in STANCES])
_FOOTPRINTS = np.array([half_extents(PIECE, stance.posture)[:2] for stance in STANCES])
_HEIGHTS = np.array([2 * half_extents(PIECE, stance.posture)[2] for stance in STANCES])
# Half of each stance's footprint, along and across the target.
_EXTENTS = (
    np.abs(np.cos(_TURNS))[:, None] * _FOOTPRINTS
    + np.abs(np.sin(_TURNS))[:, None] * _FOOTPRINTS[:, ::-1]
)
