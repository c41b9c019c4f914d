"""The stances and spots that the stick in hand is offered, on sticks and through tunnels."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from teeter.envs.arrays import Bools, Floats, Ints, Records
from teeter.envs.compiled import kernel
from teeter.envs.games.domino_tower.bans import (
    Bans,
    Origin,
    bans_on,
    cross,
    high_enough,
    is_new,
    may_rest_on,
)
from teeter.envs.games.domino_tower.options import DominoTowerOptions
from teeter.envs.games.domino_tower.pieces import (
    DOMINO_LENGTH,
    STICK,
    STICK_LENGTH,
    Tunnel,
    is_stick,
    roof,
    sticks,
)
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.contacts import CUTS, RESTS_ON, contacts, level, meets, within_reach
from teeter.envs.geometry.footprints import in_frame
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
from teeter.envs.geometry.points import point
from teeter.envs.geometry.structure import Structure, Supports

UPRIGHT, ALONG, ACROSS = 0, 1, 2
STANCES = (
    Stance(Posture.ON_END),
    *(Stance(Posture.FLAT, math.radians(turn)) for turn in (0, 90, 70, 110, 45, 135)),
)
# Each stance's turn, the stick's half extents in it, and whether it may go on a lying stick.
_TURNS = np.array([stance.turn for stance in STANCES])
_HALVES = np.array([half_extents(STICK, stance.posture) for stance in STANCES])
_ON_A_LYING_STICK = np.array([i == UPRIGHT or cross(turn, 0.0) for i, turn in enumerate(_TURNS)])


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
# m. No part of a stick on a target is further than this from the middle of the target's top.
_REACH = 1.25 * STICK_LENGTH


def _grid(lying_target: bool, long_along: bool, long_across: bool) -> Floats:
    """Thirteen steps the way that has most room, by seven the other way."""
    if not lying_target and long_across and not long_along:
        return grid(_NARROW_COARSE, _ALONG_PIECE)
    along = _ALONG_TARGET if lying_target else _ALONG_PIECE if long_along else _NARROW
    return grid(along, _ALONG_PIECE_COARSE if long_across else _NARROW_COARSE)


_GRIDS = np.array([_grid(*case) for case in itertools.product((False, True), repeat=3)])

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
    origin: Origin | None = None

    stances = STANCES

    def offsets(self, target: Extent, piece: Extent) -> Floats:
        offsets: Floats = _GRIDS[_grid_for(target, piece)]
        return offsets

    def allows(self, structure: Structure, spots: Spots) -> Bools:
        return self._allowed(structure, spots, False)

    def on(self, structure: Structure, target: BlockId, stance: int) -> Spots:
        return self.spots(structure, STICK, STANCES[stance], target)

    def through(self, structure: Structure, storey: int, offsets: Floats = THROUGH) -> Spots:
        """The depths and lanes of a tunnel. Whether it already has its stick is for the rules."""
        tunnel, half = Tunnel.of(structure, storey), half_extents(STICK, Posture.FLAT)
        position = np.zeros((len(offsets), 3))
        position[:, :2], position[:, 2] = in_frame(offsets, -tunnel.heading), half[2]
        position += tunnel.middle
        floor = structure.among(roof(storey - 1))
        rests_on = contacts(structure, position, tunnel.heading, half)[0] & floor
        fits = np.asarray(rests_on.any(axis=1) & ways_in(structure, storey, position).any(axis=0))
        target, stance = roof(storey - 1)[0], STANCES[ALONG]
        spots = Spots(
            STICK, stance, target, half, tunnel.heading, offsets, position, rests_on, fits
        )
        fits &= self._allowed(structure, spots, True)
        return spots

    def open_stances(self, structure: Structure, target: BlockId) -> list[int]:
        """The stances in which some spot on the target fits."""
        rows = np.array([structure.row(target)])
        fits = _search(structure.solids, self._bans(structure), rows, len(STANCES))
        stances: list[int] = fits[0].nonzero()[0].tolist()
        return stances

    def open_targets(self, structure: Structure) -> list[BlockId]:
        """The sticks on which some spot fits."""
        rows = np.arange(len(sticks(structure)))
        fits = _search(structure.solids, self._bans(structure), rows, 1)
        targets: list[BlockId] = structure.ids[fits.nonzero()[0]].tolist()
        return targets

    def _bans(self, structure: Structure) -> Bans:
        return structure.derived(bans_on, self.options, self.supports, self.origin)

    def _allowed(self, structure: Structure, spots: Spots, in_a_tunnel: bool) -> Bools:
        offered = spots.position, spots.rests_on, spots.fits
        held = spots.heading, spots.stance.posture == Posture.ON_END
        return _allowed(structure.solids, self._bans(structure), *offered, *held, in_a_tunnel)


def ways_in(structure: Structure, storey: int, position: Floats) -> Bools:
    """For each of `SIDES`, whether nothing is in the way of a stick pushed to each position."""
    tunnel = Tunnel.of(structure, storey)
    swept = half_extents(STICK, Posture.FLAT) + np.array([RUN_UP / 2, 0, 0])
    middles = np.concatenate([position + side * RUN_UP / 2 * tunnel.direction for side in SIDES])
    rests_on, clear = contacts(structure, middles, tunnel.heading, swept)
    scraped = is_stick(structure) & (structure.top > tunnel.middle[2] - _SCRAPE)
    clear &= ~rests_on[:, scraped].any(axis=1)
    return clear.reshape(len(SIDES), -1)


@kernel
def _grid_for(target: Extent, piece: Extent) -> int:
    """Which of `_GRIDS` has the spots."""
    return 4 * (target[0] > _LONG) + 2 * (piece[0] > _LONG) + (piece[1] > _LONG)


@kernel
def _allowed(
    solids: Records,
    bans: Bans,
    position: Floats,
    rests_on: Bools,
    fits: Bools,
    heading: float,
    upright: bool,
    in_a_tunnel: bool,
) -> Bools:
    allowed = np.zeros(len(fits), np.bool_)
    for spot in range(len(fits)):
        if fits[spot] and is_new(bans, rests_on[spot], point(position[spot]), upright):
            allowed[spot] = in_a_tunnel or may_rest_on(
                solids, bans, rests_on[spot], heading, upright
            )
    return allowed


@kernel
def _search(solids: Records, bans: Bans, targets: Ints, enough: int) -> Bools:
    """For each of these rows, the stances that have a spot on it, until `enough` are found."""
    fits, near = np.zeros((len(targets), len(_TURNS)), np.bool_), np.zeros(len(solids), np.intp)
    for i, row in enumerate(targets):
        target, count, found = solids[row], 0, 0
        middle = over(target, 0.0, 0.0, _REACH / 2)
        for other in range(len(solids)):
            if within_reach(solids[other], middle, _REACH, _REACH / 2):
                near[count] = other
                count += 1
        highest = 2 * target.position[2] - target.lowest
        for stance in range(len(_TURNS)):
            suits = bans.is_post[row] or _ON_A_LYING_STICK[stance]
            if found < enough and suits and high_enough(bans, highest + _HALVES[stance, 2]):
                fits[i, stance] = _has_spot(solids, bans, near[:count], row, stance)
                found += fits[i, stance]
    return fits


@kernel
def _has_spot(solids: Records, bans: Bans, near: Ints, row: int, stance: int) -> bool:
    """Whether `Offers.on` would find a spot that fits. It stops at the first."""
    target, upright = solids[row], stance == UPRIGHT
    heading, rests_on = target.heading + _TURNS[stance], np.zeros(len(solids), np.bool_)
    piece = level(point(_HALVES[stance]), heading, False)
    reach = extent(piece.length, piece.width, _TURNS[stance])
    offsets = _GRIDS[_grid_for((target.half[0], target.half[1]), reach)]
    cover = row  # What was in the way of the last spot is nearly always in the way of the next.
    for spot in range(SPOT_COUNT):
        at = over(target, offsets[spot, 0], offsets[spot, 1], piece.height)
        if meets(piece, at, solids[cover]) == CUTS or meets(piece, at, target) != RESTS_ON:
            continue
        for cover in near:
            meeting = meets(piece, at, solids[cover])
            rests_on[cover] = meeting == RESTS_ON
            if meeting == CUTS:
                break
        else:
            is_allowed = may_rest_on(solids, bans, rests_on, heading, upright)
            if is_allowed and is_new(bans, rests_on, at, upright):
                return True
    return False
