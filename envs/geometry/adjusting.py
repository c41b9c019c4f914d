"""Continuous placing: from an offered spot to a pose near it."""

import math

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.geometry.block import Adjust
from teeter.envs.geometry.placements import Placer, Spots
from teeter.envs.geometry.structure import Structure

# Radians. No heading is further than this from that of some stance.
TURN = math.pi / 4
# m. Offsets that differ by less than this are on one line of a grid.
_SAME = 1e-9


def offsets_near(grid: Floats, spot: int, adjust: Adjust) -> Floats:
    """The one offset (1, 2) that lies these shares of the way to the spot's neighbours."""
    shares = adjust.along, adjust.across
    return np.array([[_toward(grid[:, k], grid[spot, k], shares[k]) for k in range(2)]])


def adjusted(
    placer: Placer, structure: Structure, spots: Spots, spot: int, adjust: Adjust
) -> Spots | None:
    """The adjusted spot by itself, if it fits and the game's rules allow it."""
    stance = spots.stance._replace(turn=spots.stance.turn + adjust.turn * TURN)
    offsets = offsets_near(spots.offsets, spot, adjust)
    moved = placer.spots_at(structure, spots.piece, stance, spots.target, offsets)
    return moved if moved.fits[0] else None


def _toward(lines: Floats, here: float, share: float) -> float:
    """Past the last line of a grid, the reach is as long as on its other side."""
    ahead = (lines - here) * math.copysign(1, share)
    gaps = ahead[ahead > _SAME] if (ahead > _SAME).any() else -ahead[ahead < -_SAME]
    return float(here + share * gaps.min()) if len(gaps) else here
