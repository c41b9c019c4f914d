"""Free placement: the stances that a piece can take, and the spots that it is offered."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np

from teeter.envs.arrays import Bools, Floats, Record, Records
from teeter.envs.compiled import kernel
from teeter.envs.geometry import rotations
from teeter.envs.geometry.block import TABLE, Block, BlockId
from teeter.envs.geometry.contacts import contacts
from teeter.envs.geometry.footprints import from_frame
from teeter.envs.geometry.points import Point
from teeter.envs.geometry.structure import Structure

# Half the extent of something along and across a target.
Extent = tuple[float, float]


class Posture(IntEnum):
    """Which of a box's sides is its height: the shortest, the middle or the longest."""

    FLAT = 0
    ON_EDGE = 1
    ON_END = 2


class Stance(NamedTuple):
    posture: Posture
    turn: float = 0.0  # Radians from the target's length to the piece's.

    def __str__(self) -> str:
        posture = self.posture.name.lower().replace("_", " ")
        return f"{posture}, turned {math.degrees(self.turn):.0f} degrees" if self.turn else posture


@dataclass(frozen=True)
class Spots:
    """Candidate poses for a piece in one stance on one target."""

    piece: Block
    stance: Stance
    target: BlockId
    half: Floats  # Half the piece's length, width and height as it would lie.
    heading: float
    offsets: Floats  # (k, 2). Along and across the target, from its centre.
    position: Floats  # (k, 3)
    rests_on: Bools  # (k, n), over the rows of the structure.
    fits: Bools  # (k). It rests on the target, nothing is in its way, and the rules allow it.

    @property
    def open(self) -> list[int]:
        """The spots that fit."""
        spots: list[int] = self.fits.nonzero()[0].tolist()
        return spots

    def block(self, spot: int) -> Block:
        lie = _lie(self.piece.size, self.piece.shape, self.stance.posture)[1]
        turn = rotations.product(rotations.yaw(self.heading).tolist(), lie)
        return self.piece.at(self.position[spot], turn)


class Placer(ABC):
    """A game's way of offering placements. It holds no state of the game."""

    stances: tuple[Stance, ...]

    @abstractmethod
    def offsets(self, target: Extent, piece: Extent) -> Floats:
        """The spots (k, 2), from the half extents of both along and across the target.

        There are as many whatever the sizes. On the table, the target's extents are 0.
        """

    def allows(self, structure: Structure, spots: Spots) -> Bools:
        """Which of the spots that fit are allowed by the game's own rules."""
        return spots.fits

    def spots(self, structure: Structure, piece: Block, stance: Stance, target: BlockId) -> Spots:
        length = width = 0.0
        if target != TABLE:
            length, width, _ = structure.half[structure.row(target)].tolist()
        offsets = self.offsets((length, width), _reach(piece.size, piece.shape, stance))
        return self.spots_at(structure, piece, stance, target, offsets)

    def spots_at(
        self, structure: Structure, piece: Block, stance: Stance, target: BlockId, offsets: Floats
    ) -> Spots:
        half = _lie(piece.size, piece.shape, stance.posture)[0]
        if target == TABLE:
            heading, position = stance.turn, np.empty((len(offsets), 3))
            position[:, :2], position[:, 2] = offsets, half[2]
        else:
            row = structure.row(target)
            heading = float(structure.heading[row]) + stance.turn
            position = _all_over(structure.solids, row, offsets, half[2])
        rests_on, clear = contacts(structure, position, heading, half, piece.shape == "cylinder")
        fits = clear if target == TABLE else clear & rests_on[:, row]
        spots = Spots(piece, stance, target, half, heading, offsets, position, rests_on, fits)
        fits &= self.allows(structure, spots)
        return spots

    def distinct_stances(self, piece: Block) -> Sequence[int]:
        """The stances that differ for this piece. A cylinder only stands upright."""
        return _distinct(self.stances, piece.size, piece.shape)


@kernel
def extent(length: float, width: float, turn: float) -> Extent:
    """That of a footprint with these half sides, turned this far from the target's length."""
    cos, sin = abs(math.cos(turn)), abs(math.sin(turn))
    return cos * length + sin * width, sin * length + cos * width


@kernel
def over(target: Record, along: float, across: float, height: float) -> Point:
    """The point this high over a target's top face, which may tilt a little."""
    x, y = from_frame(along, across, target.cos, target.sin)
    height -= x * target.up[0] + y * target.up[1]
    return target.position[0] + x, target.position[1] + y, target.top + height


@kernel
def _all_over(solids: Records, row: int, offsets: Floats, height: float) -> Floats:
    position = np.empty((len(offsets), 3))
    for spot in range(len(offsets)):
        x, y, z = over(solids[row], offsets[spot, 0], offsets[spot, 1], height)
        position[spot, 0], position[spot, 1], position[spot, 2] = x, y, z
    return position


def grid(along: Sequence[float] | Floats, across: Sequence[float] | Floats) -> Floats:
    return np.array(list(itertools.product(along, across)))


def half_extents(piece: Block, posture: Posture) -> Floats:
    """Half a piece's length, width and height in a posture."""
    return _lie(piece.size, piece.shape, posture)[0]


# For each order of a block's own axes as (length, width, height), the rotation that lays it so.
_LAYINGS = {
    (0, 1, 2): (1.0, 0.0, 0.0, 0.0),
    (1, 0, 2): (0.5**0.5, 0.0, 0.0, 0.5**0.5),
    (0, 2, 1): (0.5**0.5, 0.5**0.5, 0.0, 0.0),
    (2, 1, 0): (0.5**0.5, 0.0, 0.5**0.5, 0.0),
    (2, 0, 1): (0.5, 0.5, 0.5, 0.5),
    (1, 2, 0): (0.5, -0.5, -0.5, -0.5),
}


@cache
def _distinct(stances: tuple[Stance, ...], size: tuple[float, ...], shape: str) -> tuple[int, ...]:
    seen: dict[tuple[float, ...], int] = {}
    for index, stance in enumerate(stances):
        half = _lie(size, shape, stance.posture)[0]
        period = math.pi / 2 if half[0] == half[1] else math.pi
        turn = 0 if shape == "cylinder" else round(stance.turn % period, 6)
        seen.setdefault((*half, turn), index)
    return tuple(seen.values())


@cache
def _reach(size: tuple[float, ...], shape: str, stance: Stance) -> Extent:
    """A piece's `extent` in a stance."""
    length, width, _ = _lie(size, shape, stance.posture)[0]
    return extent(length, width, float(stance.turn))


@cache
def _lie(size: tuple[float, ...], shape: str, posture: Posture) -> tuple[Floats, tuple[float, ...]]:
    """A piece's half extents in a posture, and the rotation that puts its length along x."""
    longest_first = sorted(range(3), key=lambda axis: -size[axis])
    height = 2 if shape == "cylinder" else longest_first[2 - posture]
    length, width = (axis for axis in longest_first if axis != height)
    return np.array([size[length], size[width], size[height]]) / 2, _LAYINGS[length, width, height]
