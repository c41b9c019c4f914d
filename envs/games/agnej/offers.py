"""The placements that Agnej offers: on the field, on a block, and two blocks at once."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from teeter.envs.arrays import Bools, Floats, Record, Records
from teeter.envs.compiled import kernel
from teeter.envs.games.agnej.field import LENGTH
from teeter.envs.geometry.block import JENGA_SIZE, TABLE, Block, BlockId
from teeter.envs.geometry.contacts import CUTS, RESTS_ON, Level, level, meets, meets_any, nearby
from teeter.envs.geometry.footprints import from_frame
from teeter.envs.geometry.landing import RELEASE_GAP
from teeter.envs.geometry.placements import (
    Extent,
    Placer,
    Posture,
    Spots,
    Stance,
    extent,
    grid,
    half_extents,
    over,
)
from teeter.envs.geometry.points import Point, plus, point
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
# m. No part of what the hand holds over a target is further than this from the middle spot.
_REACH = 2 * LENGTH
# m. Over a tilted target, spots are higher or lower than the middle one by less than this.
_TILT_DOUBT = 0.01
# m. The outermost spots touch the field's edge, but for this.
_ROUNDING = 1e-9
# Each stance's turn, and the piece's half extents in it.
_TURNS = np.array([stance.turn for stance in STANCES])
_HALVES = np.array([half_extents(PIECE, stance.posture) for stance in STANCES])


class Hold(StrEnum):
    """What the hand puts down. Of two blocks, the first is the one on the target."""

    ONE = "hold_one"
    STACKED = "hold_stacked"
    PAIR_LEFT = "hold_pair_left"
    PAIR_RIGHT = "hold_pair_right"


# For each hold, how many pieces to the left of the first the second is, and how many above it.
_PARTNERS = {
    Hold.ONE: (0, 0),
    Hold.STACKED: (0, 1),
    Hold.PAIR_LEFT: (1, 0),
    Hold.PAIR_RIGHT: (-1, 0),
}
_Partner = tuple[int, int]


def partner_offset(spots: Spots, hold: Hold) -> Floats:
    """From the first block of a double placement to the second."""
    return np.array(_partner_offset(spots.half, spots.heading, _PARTNERS[hold]))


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

    def offsets(self, target: Extent, piece: Extent) -> Floats:
        return _offsets(target, piece)

    def allows(self, structure: Structure, spots: Spots) -> Bools:
        if self.hold == Hold.ONE:
            return spots.fits
        held = spots.position, spots.half, spots.heading
        return _partners_fit(structure.solids, *held, _PARTNERS[self.hold], spots.fits)


@dataclass(frozen=True, eq=False)
class OnField(Placer):
    """Spots on the field, as shares of the furthest that the piece can lie from its middle."""

    field_size: float
    shares: Floats
    stances = STANCES

    def offsets(self, target: Extent, piece: Extent) -> Floats:
        offsets: Floats = self.shares * (self.field_size / 2 - np.array(piece))
        return offsets

    def allows(self, structure: Structure, spots: Spots) -> Bools:
        """Every spot lies wholly on the field, and one that was adjusted must too."""
        reach = extent(float(spots.half[0]), float(spots.half[1]), spots.heading)
        inside = np.abs(spots.offsets) + reach <= self.field_size / 2 + _ROUNDING
        return spots.fits & inside[:, 0] & inside[:, 1]


# One grid from edge to edge, by region and then by spot.
_STEPS = grid(range(SIDE), range(SIDE))
_FIELD_GRID = (_STEPS[:, None] * SIDE + _STEPS) * 2 / (SPOTS - 1) - 1
_MIDDLES = _FIELD_GRID[:, SPOTS // 2]


def on_field(field_size: float, region: int) -> OnField:
    return OnField(field_size, _FIELD_GRID[region])


def field_regions(structure: Structure, field_size: float, stance: Stance) -> Spots:
    """The middle of each region. It counts as fitting if any spot of the region does."""
    middles = OnField(field_size, _MIDDLES).spots(structure, PIECE, stance, TABLE)
    fits = _open_regions(structure.solids, _FIELD_GRID, field_size, STANCES.index(stance))
    return replace(middles, fits=fits)


def field_stances(structure: Structure, field_size: float) -> list[int]:
    """The stances in which a foundation fits somewhere."""
    rooms = (
        _open_regions(structure.solids, _FIELD_GRID, field_size, i) for i in range(len(STANCES))
    )
    return [stance for stance, regions in enumerate(rooms) if True in regions.tolist()]


def open_stances(structure: Structure, target: BlockId, hold: Hold) -> list[int]:
    """The stances in which some spot on the target fits."""
    fits = _open_stances(structure.solids, structure.row(target), _PARTNERS[hold])
    stances: list[int] = fits.nonzero()[0].tolist()
    return stances


def takes_a_block(structure: Structure, target: BlockId) -> bool:
    return bool(open_stances(structure, target, Hold.ONE))


def open_targets(structure: Structure) -> list[BlockId]:
    """Every block on which another fits."""
    targets: list[BlockId] = structure.ids[
        _open_targets(structure.solids, _PARTNERS[Hold.ONE])
    ].tolist()
    return targets


@kernel
def _offset(target: float, piece: float, step: int) -> float:
    return float(target * _OF_TARGET[step] + piece * _OF_PIECE[step])


@kernel
def _offsets(target: Extent, piece: Extent) -> Floats:
    offsets = np.empty((SPOTS, 2))
    for spot in range(SPOTS):
        offsets[spot, 0] = _offset(target[0], piece[0], spot // SIDE)
        offsets[spot, 1] = _offset(target[1], piece[1], spot % SIDE)
    return offsets


@kernel
def _partner_offset(half: Floats, heading: float, partner: _Partner) -> Point:
    across = partner[0] * (2 * half[1] + PAIR_GAP)
    x, y = from_frame(0.0, across, math.cos(heading), math.sin(heading))
    return x, y, partner[1] * (2 * half[2] + RELEASE_GAP)


@kernel
def _partner_fits(near: Records, piece: Level, at: Point, partner: _Partner) -> bool:
    """A partner needs room too, and one that is held alongside needs a block to rest on."""
    meeting = meets_any(piece, at, near)
    return meeting == RESTS_ON if partner[0] else meeting != CUTS


@kernel
def _partners_fit(
    solids: Records, position: Floats, half: Floats, heading: float, partner: _Partner, fits: Bools
) -> Bools:
    piece, offset = level(point(half), heading, False), _partner_offset(half, heading, partner)
    near, both = nearby(solids, point(position[len(fits) // 2]), _REACH, _REACH), fits.copy()
    for spot in range(len(fits)):
        both[spot] &= _partner_fits(near, piece, plus(point(position[spot]), offset), partner)
    return both


@kernel
def _around(solids: Records, target: Record) -> Records:
    """The blocks that a piece on the target, or its partner, could meet."""
    return nearby(solids, over(target, 0.0, 0.0, LENGTH), _REACH, LENGTH + _TILT_DOUBT)


@kernel
def _has_spot(near: Records, target: Record, stance: int, partner: _Partner) -> bool:
    """Whether `OnBlock` would find a spot that fits. It stops at the first."""
    half, heading = _HALVES[stance], target.heading + _TURNS[stance]
    piece, offset = level(point(half), heading, False), _partner_offset(half, heading, partner)
    along, across = extent(piece.length, piece.width, _TURNS[stance])
    cover = target  # What was in the way of the last spot is nearly always in the way of the next.
    for spot in range(SPOTS):
        ahead = _offset(target.half[0], along, spot // SIDE)
        at = over(target, ahead, _offset(target.half[1], across, spot % SIDE), piece.height)
        if meets(piece, at, cover) == CUTS or meets(piece, at, target) != RESTS_ON:
            continue
        for cover in near:
            if meets(piece, at, cover) == CUTS:
                break
        else:
            if partner == (0, 0) or _partner_fits(near, piece, plus(at, offset), partner):
                return True
    return False


@kernel
def _open_stances(solids: Records, row: int, partner: _Partner) -> Bools:
    near, fits = _around(solids, solids[row]), np.empty(len(_TURNS), np.bool_)
    for stance in range(len(fits)):
        fits[stance] = _has_spot(near, solids[row], stance, partner)
    return fits


@kernel
def _open_targets(solids: Records, partner: _Partner) -> Bools:
    fits = np.zeros(len(solids), np.bool_)
    for row, target in enumerate(solids):
        near = _around(solids, target)
        for stance in range(len(_TURNS)):
            fits[row] = fits[row] or _has_spot(near, target, stance, partner)
    return fits


@kernel
def _open_regions(solids: Records, shares: Floats, field_size: float, stance: int) -> Bools:
    piece = level(point(_HALVES[stance]), _TURNS[stance], False)
    along, across = extent(piece.length, piece.width, _TURNS[stance])
    fits = np.zeros(SPOTS, np.bool_)
    for region in range(SPOTS):
        for spot in range(SPOTS):
            x = shares[region, spot, 0] * (field_size / 2 - along)
            y = shares[region, spot, 1] * (field_size / 2 - across)
            if meets_any(piece, (x, y, piece.height), solids) != CUTS:
                fits[region] = True
                break
    return fits
