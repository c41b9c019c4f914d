"""What anyone can see of a structure from above: footprints, and where the weight bears."""

from dataclasses import dataclass

import numpy as np

from teeter.envs.core.arrays import Floats
from teeter.envs.core.block import TABLE
from teeter.envs.core.structure import Structure
from teeter.envs.core.table import Supports

# m. Players see positions no finer than this.
EYE = 5e-4


def by_eye(lengths: Floats) -> Floats:
    return np.round(lengths / EYE) * EYE


def in_frame(offsets: Floats, heading: Floats | float) -> Floats:
    """Level offsets (..., 2) as along and across a heading. Negate the heading to go back."""
    cos, sin = np.cos(heading), np.sin(heading)
    x, y = offsets[..., 0], offsets[..., 1]
    along = x * cos + y * sin
    turned = np.empty((*along.shape, 2))
    turned[..., 0], turned[..., 1] = along, y * cos - x * sin
    return turned


def inside(points: Floats, blocks: Structure) -> Floats:
    """How far each level point (k, 2) is inside each block's footprint (k, n). Outside is < 0."""
    own = in_frame(points[:, None] - blocks.position[:, :2], blocks.heading)
    box = (blocks.half[:, :2] - np.abs(own)).min(axis=2)
    return np.where(blocks.cylinder, blocks.half[:, 0] - np.hypot(own[..., 0], own[..., 1]), box)


def nearest(points: Floats, blocks: Structure) -> Floats:
    """For each point, the nearest in each block's footprint, taken as a rectangle (k, n, 2)."""
    own = in_frame(points[:, None] - blocks.position[:, :2], blocks.heading)
    within = np.clip(own, -blocks.half[:, :2], blocks.half[:, :2])
    return blocks.position[:, :2] + in_frame(within, -blocks.heading)


@dataclass(frozen=True)
class Loads:
    """For each block, itself and what stands on it."""

    mass: Floats
    centre: Floats  # (n, 2). Where that weight bears.
    # m. How far the centre is inside the block's best single support. It is 0 on the table, and
    # below 0 for a bridge as well as for an overhang.
    margin: Floats


def loads(structure: Structure, supports: Supports) -> Loads:
    """Pass each block's weight down to its supports, as a player would estimate it.

    Several supports share a load by the lever rule, each at its point nearest to the load.
    """
    mass = structure.mass.copy()
    moment = structure.position[:, :2] * mass[:, None]
    ids = structure.ids.tolist()
    rests_on = np.zeros((len(ids), len(ids)), bool)
    for row in np.argsort(-structure.bottom).tolist():
        below = [structure.row(b) for b in sorted(supports.get(ids[row], ())) if b != TABLE]
        rests_on[row, below] = True
        if len(below) == 1:
            mass[below[0]] += mass[row]
            moment[below[0]] += moment[row]
        elif below:
            centre = moment[row] / mass[row]
            points = nearest(centre[None], structure)[0, below]
            share = 1 / (np.linalg.norm(points - centre, axis=1) + EYE)
            share *= mass[row] / share.sum()
            mass[below] += share
            moment[below] += points * share[:, None]
    centres = moment / mass[:, None]
    margin = np.where(rests_on, inside(centres, structure), -np.inf).max(axis=1, initial=-np.inf)
    return Loads(mass, centres, np.where(np.isfinite(margin), margin, 0.0))
