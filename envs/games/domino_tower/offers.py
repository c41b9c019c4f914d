"""The stances and spots that the stick in hand is offered, on sticks and through tunnels."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from teeter.envs.arrays import Bools, Floats
from teeter.envs.games.domino_tower import bans
from teeter.envs.games.domino_tower.options import DominoTowerOptions
from teeter.envs.games.domino_tower.pieces import (
    DOMINO_LENGTH,
    STICK,
    STICK_LENGTH,
    Tunnel,
    is_post,
    is_stick,
    roof,
)
from teeter.envs.geometry.block import Block, BlockId
from teeter.envs.geometry.contacts import contacts
from teeter.envs.geometry.footprints import in_frame
from teeter.envs.geometry.placements import Placer, Posture, Spots, Stance, grid, half_extents
from teeter.envs.geometry.structure import Structure, Supports

UPRIGHT, ALONG, ACROSS = 0, 1, 2
STANCES = (
    Stance(Posture.ON_END),
    *(Stance(Posture.FLAT, math.radians(turn)) for turn in (0, 90, 70, 110, 45, 135)),
)
_HALF_HEIGHTS = [float(half_extents(STICK, stance.posture)[2]) for stance in STANCES]
_ON_A_POST = range(len(STANCES))
_ON_A_LYING_STICK = [i for i in _ON_A_POST if i == UPRIGHT or bans.cross(STANCES[i].turn, 0.0)]


def _ladder(*millimetres: float) -> tuple[float, ...]:
    """Offsets in metres: 0, and these on both sides of it."""
    return tuple(step / 1000 for step in sorted([0, *millimetres, *(-m for m in millimetres)]))


# Along a lying target: five sticks go side by side 17 mm apart, and a post clears the tower at 34.
_ALONG_TARGET = _ladder(8.5, 17, 25.5, 34, 40, 45)
# Along the stick in hand: it balances near its middle, and as a lintel it rests near its end.
_ALONG_PIECE, _ALONG_PIECE_COARSE = _ladder(3, 6, 17, 34, 40, 45), _ladder(3, 17, 34)
# Where both are a stick's width. At 3 mm a post on the lower stick clears the upper one.
_NARROW, _NARROW_COARSE = _ladder(1.5, 3, 4.5, 6, 7.5, 9), _ladder(1.5, 3, 6)
# m. Half extents above this are a stick's length, and those below it are its width.
_LONG = STICK_LENGTH / 3
SPOT_COUNT = len(_ALONG_TARGET) * len(_NARROW_COARSE)

# From the middle of a tunnel. The deepest spot tips; the outer lanes are 0.5 mm from the walls.
DEPTHS, LANES = _ladder(3, 6, 10, 15, 21, 27), _ladder(4, 8.5)
THROUGH = grid(DEPTHS, LANES)
# m. A stick comes in from this far along its own length: enough to start outside the tower.
RUN_UP = (STICK_LENGTH + DOMINO_LENGTH) / 2 + max(DEPTHS)
SIDES = (-1, 1)
# m. A stick whose top is this near a tunnel's floor would scrape the one that is pushed over it.
_SCRAPE = 5e-4


@dataclass(frozen=True)
class Offers(Placer):
    """What may be done with the stick in hand. `origin` is None for one from the pile."""

    options: DominoTowerOptions
    supports: Supports
    origin: bans.Origin | None = None

    stances = STANCES

    def offsets(self, target: Floats, piece: Floats) -> Floats:
        return _offsets(bool(target[0] > _LONG), bool(piece[0] > _LONG), bool(piece[1] > _LONG))

    def allows(self, structure: Structure, spots: Spots) -> Bools:
        if not spots.fits.any():
            return spots.fits
        banned = bans.on_a_domino(structure, spots) | bans.along_a_lying_stick(structure, spots)
        if self.options.limit_arches:
            banned |= bans.along_an_arch(structure, self.supports, spots)
        return ~banned & self._is_new(structure, spots)

    def on(self, structure: Structure, target: BlockId, stance: int) -> Spots:
        return self.spots(structure, STICK, STANCES[stance], target)

    def through(self, structure: Structure, storey: int) -> Spots:
        """The depths and lanes of a tunnel. Whether it already has its stick is for the rules."""
        tunnel, half = Tunnel.of(structure, storey), half_extents(STICK, Posture.FLAT)
        level = in_frame(THROUGH, -tunnel.heading)
        position = tunnel.middle + np.column_stack([level, np.full(len(level), half[2])])
        floor = structure.among(roof(storey - 1))
        rests_on = contacts(structure, position, tunnel.heading, half)[0] & floor
        fits = np.asarray(rests_on.any(axis=1) & ways_in(structure, storey, position).any(axis=0))
        target, stance = roof(storey - 1)[0], STANCES[ALONG]
        spots = Spots(
            STICK, stance, target, half, tunnel.heading, THROUGH, position, rests_on, fits
        )
        return replace(spots, fits=fits & self._is_new(structure, spots))

    def fits(self, structure: Structure, piece: Block, target: BlockId) -> bool:
        return next(self._open(structure, target), None) is not None

    def open_stances(self, structure: Structure, piece: Block, target: BlockId) -> list[int]:
        return list(self._open(structure, target))

    def worth_trying(self, structure: Structure, target: BlockId) -> list[int]:
        """The stances that the target alone does not rule out. It saves making their spots."""
        row = structure.row(target)
        stances = _ON_A_POST if is_post(structure)[row] else _ON_A_LYING_STICK
        if self.origin is None or not self.options.must_rise:
            return list(stances)
        highest = 2 * structure.position[row, 2] - structure.lowest[row]
        return [i for i in stances if self.origin.risen(highest + _HALF_HEIGHTS[i])]

    def _open(self, structure: Structure, target: BlockId) -> Iterator[int]:
        stances = self.worth_trying(structure, target)
        return (i for i in stances if self.on(structure, target, i).fits.any())

    def _is_new(self, structure: Structure, spots: Spots) -> Bools:
        if self.origin is None:
            return np.ones_like(spots.fits)
        if self.options.must_rise:
            return self.origin.risen(spots.position[:, 2])
        return self.origin.elsewhere(structure, spots)


def ways_in(structure: Structure, storey: int, position: Floats) -> Bools:
    """For each of `SIDES`, whether nothing is in the way of a stick pushed to each position."""
    tunnel = Tunnel.of(structure, storey)
    swept = half_extents(STICK, Posture.FLAT) + np.array([RUN_UP / 2, 0, 0])
    middles = np.concatenate([position + side * RUN_UP / 2 * tunnel.direction for side in SIDES])
    rests_on, clear = contacts(structure, middles, tunnel.heading, swept)
    scraped = is_stick(structure) & (structure.top > tunnel.middle[2] - _SCRAPE)
    clear &= ~rests_on[:, scraped].any(axis=1)
    return clear.reshape(len(SIDES), -1)


@cache
def _offsets(lying_target: bool, long_along: bool, long_across: bool) -> Floats:
    """Thirteen steps the way that has most room, by seven the other way."""
    if not lying_target and long_across and not long_along:
        return grid(_NARROW_COARSE, _ALONG_PIECE)
    along = _ALONG_TARGET if lying_target else _ALONG_PIECE if long_along else _NARROW
    return grid(along, _ALONG_PIECE_COARSE if long_across else _NARROW_COARSE)
