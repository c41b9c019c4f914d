"""The round side of a cylinder, which touches along a line.

A prism of few sides would rest on a flat where a log rolls, and one of many is slow. So in each
step, a neighbour meets only the one narrow facet that is turned toward it.
"""

import math

from teeter.envs.compiled import part
from teeter.envs.geometry.clearance import Solid, nearest
from teeter.envs.geometry.points import Point, cross, dot, length, minus, plus, times

# Radians. Facets this narrow resist rolling about as wood does: up to a slope of 0.7 degrees.
_FACET = math.tau / 256
# Sine. A cylinder meets what lies further than this toward its end with its rim, and not its side.
_BROADSIDE = 0.04
_HALVINGS = 30


@part
def lowest_line(log: Solid) -> Solid:
    return _turned_to(log, (0.0, 0.0, -1.0), 1)


@part
def flank(log: Solid, other: Solid) -> tuple[float, Point, Solid, Solid]:
    """The gap from a cylinder's side to a block, the block's nearest point, and both as they meet.

    The gap is minus infinity if it is no cylinder, or if the block is not beside it.
    """
    if not log[5]:
        return -math.inf, log[0], log, other
    low, high, at, toward = -log[4][2], log[4][2], log[0], log[0]
    for _ in range(_HALVINGS):  # For the point of its axis that is nearest to the block.
        middle = (low + high) / 2
        on_axis = plus(log[0], times(log[3], middle))
        at = nearest(other, on_axis)
        toward = minus(at, on_axis)
        low, high = (middle, high) if dot(toward, log[3]) > 0 else (low, middle)
    distance = length(toward)
    if abs(dot(toward, log[3])) >= _BROADSIDE * distance:
        return -math.inf, at, log, other
    if other[5] and abs(dot(toward, other[3])) < _BROADSIDE * distance:
        other = _turned_to(other, times(toward, -1.0), 4)  # Wide, so that the two do meet.
    return distance - log[4][0], at, _turned_to(log, toward, 1), other


@part
def _turned_to(log: Solid, way: Point, facets: int) -> Solid:
    """A box along a cylinder's axis, whose own x face is the facet that looks most this way."""
    angle = round(math.atan2(dot(way, log[2]), dot(way, log[1])) / _FACET) * _FACET
    out = plus(times(log[1], math.cos(angle)), times(log[2], math.sin(angle)))
    radius, _, long = log[4]
    return log[0], out, cross(log[3], out), log[3], (radius, radius * facets * _FACET / 2, long), 0
