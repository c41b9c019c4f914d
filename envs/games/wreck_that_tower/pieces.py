"""The base, the blocks, and the ways in which a block may go on the tower."""

import math

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.core.materials import wooden
from teeter.envs.games.wreck_that_tower.options import Piece, WreckOptions
from teeter.envs.geometry.block import Block, BlockId
from teeter.envs.geometry.placements import Extent, Placer, Posture, Stance, grid

# The blocks of the two sets follow it, from 1.
BASE: BlockId = 0
# m.
BASE_SIZE = (0.1, 0.1, 0.03)
# The sides of the base that the ball may strike, a quarter turn apart, as the base was first laid.
SIDES = ("east", "north", "west", "south")
# Spots along each axis of the top block, and the share of the way to its edge that they reach.
# With timid spots nothing could go wrong, and the cards alone would decide the game.
SPOTS_PER_AXIS, REACH = 13, 0.9

_SHARES = np.linspace(-REACH, REACH, SPOTS_PER_AXIS).round(9)
# Each spot, along and across the top block, as a share of the way from its centre to its edge.
SPOTS = grid(_SHARES, _SHARES)
STANCES = tuple(Stance(posture, turn) for posture in Posture for turn in (0.0, math.pi / 2))


class OnTop(Placer):
    stances = STANCES

    def offsets(self, target: Extent, piece: Extent) -> Floats:
        offsets: Floats = SPOTS * np.array(target)
        return offsets


PLACER = OnTop()


def base(options: WreckOptions) -> Block:
    return Block(BASE_SIZE, (0, 0, BASE_SIZE[2] / 2), mass=options.base_mass)


def block_of(piece: Piece, options: WreckOptions) -> Block:
    """A block of this kind. One that was given no mass is wooden."""
    return piece.block() if piece.mass else wooden(piece.block(), options)


def kinds(options: WreckOptions) -> dict[BlockId, int]:
    """Each block's place in `options.blocks`: one whole set, and then the other."""
    one_set = [kind for kind, piece in enumerate(options.blocks) for _ in range(piece.count)]
    return dict(enumerate(one_set * 2, BASE + 1))


def outward(side: int, base_heading: float) -> Floats:
    """The level direction from the base's centre to one of its sides."""
    angle = base_heading + side * math.pi / 2
    return np.array([math.cos(angle), math.sin(angle), 0.0])
