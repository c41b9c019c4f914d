"""What anyone can see of a structure from above: its blocks' footprints."""

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.geometry.structure import Structure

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


def footprints(blocks: Structure) -> Floats:
    """For each block, a row of x, y, heading, half length and half width."""
    return np.column_stack([blocks.position[:, :2], blocks.heading, blocks.half[:, :2]])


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
