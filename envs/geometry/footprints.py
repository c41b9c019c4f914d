"""What anyone can see of a structure from above: its blocks' footprints."""

import math

import numpy as np

from teeter.envs.arrays import Floats, Record
from teeter.envs.compiled import kernel

# m. Players see positions no finer than this.
EYE = 5e-4

# x, y, the cosine and sine of the heading, half the length and half the width.
Footprint = tuple[float, float, float, float, float, float]


def in_frame(offsets: Floats, heading: Floats | float) -> Floats:
    """Level offsets (..., 2) as along and across a heading. Negate the heading to go back."""
    cos, sin = np.cos(heading), np.sin(heading)
    x, y = offsets[..., 0], offsets[..., 1]
    along = x * cos + y * sin
    turned = np.empty((*along.shape, 2))
    turned[..., 0], turned[..., 1] = along, y * cos - x * sin
    return turned


def all_by_eye(lengths: Floats) -> Floats:
    return np.rint(lengths / EYE) * EYE


@kernel
def by_eye(length: float) -> float:
    return float(np.rint(length / EYE) * EYE)


@kernel
def to_frame(x: float, y: float, cos: float, sin: float) -> tuple[float, float]:
    """A level offset as along and across a heading."""
    return x * cos + y * sin, y * cos - x * sin


@kernel
def from_frame(along: float, across: float, cos: float, sin: float) -> tuple[float, float]:
    return along * cos - across * sin, across * cos + along * sin


@kernel
def footprint(block: Record) -> Footprint:
    return block.position[0], block.position[1], block.cos, block.sin, block.half[0], block.half[1]


@kernel
def from_centre(block: Record, x: float, y: float) -> tuple[float, float]:
    """A level point as along and across a block, from its centre."""
    return to_frame(x - block.position[0], y - block.position[1], block.cos, block.sin)


@kernel
def inside(block: Record, x: float, y: float) -> float:
    """How far a level point is inside a block's footprint. Outside is below 0."""
    along, across = from_centre(block, x, y)
    if block.cylinder:
        return float(block.half[0] - math.hypot(along, across))
    return float(min(block.half[0] - abs(along), block.half[1] - abs(across)))


@kernel
def toward(block: Record, x: float, y: float) -> tuple[float, float]:
    """From a level point to the nearest in a block's footprint, taken as a rectangle.

    It is exactly 0 from a point inside.
    """
    along, across = from_centre(block, x, y)
    along = min(max(along, -block.half[0]), block.half[0]) - along
    across = min(max(across, -block.half[1]), block.half[1]) - across
    return from_frame(along, across, block.cos, block.sin)
