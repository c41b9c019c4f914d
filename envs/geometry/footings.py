"""Footings: the outlines within which a block's load may bear.

A footing is a list of sides. A straight one is (c, a, b, 0), and a point is c + a x + b y inside
it. A circle is (radius, x, y, 1). Footprints are rows as `footprints.footprints` gives them.
"""

import numpy as np
from numba import njit

from teeter.envs.arrays import Bools, Floats, Ints
from teeter.envs.geometry.footprints import in_frame
from teeter.envs.geometry.structure import Structure

# An outline with more sides than this keeps only the first ones. Real ones have up to about ten.
MAX_SIDES = 16
# m2. Three corners whose triangle is smaller than this are in line, but for rounding.
_IN_LINE = 1e-15
_CORNERS = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])


@njit(cache=True)
def outlines(footprints: Floats, is_round: Bools) -> Floats:
    """The four sides of each footprint. Those of a round one are all its circle."""
    sides = np.zeros((len(footprints), 4, 4))
    for row, (x, y, heading, length, width) in enumerate(footprints):
        a, b = np.cos(heading), np.sin(heading)
        for side in range(4):
            half = width if side % 2 else length
            straight = half - a * x - b * y, a, b, 0.0
            sides[row, side] = (length, x, y, 1.0) if is_round[row] else straight
            a, b = -b, a
    return sides


def span(structure: Structure, bridge: int, legs: Ints) -> Floats:
    """The part of a bridge's footprint that reaches over all its legs. Both are rows."""
    heading, half = structure.heading[bridge], structure.half[bridge, :2]
    corners = in_frame(_CORNERS[:, None] * structure.half[legs, :2], -structure.heading[legs])
    corners += structure.position[legs, :2] - structure.position[bridge, :2]
    own = np.clip(in_frame(corners, heading).reshape(-1, 2), -half, half)
    low, high = own.min(axis=0), own.max(axis=0)
    middle = structure.position[bridge, :2] + in_frame((low + high) / 2, -heading)
    return np.array([*middle, heading, *(high - low) / 2])


@njit(cache=True)
def shared_areas(upper: Floats, lower: Floats, rests_on: Bools) -> tuple[Floats, Floats]:
    """What each upper block shares with each lower one, and the outline around all that it shares.

    The first (k, n, 3, 3) is the integral of (1, x, y) times itself over the shared area. The
    second (k, MAX_SIDES, 4) is the footing. That of a block on nothing has no point inside.
    """
    moments = np.zeros((len(upper), len(lower), 3, 3))
    footings = np.zeros((len(upper), MAX_SIDES, 4))
    corners, polygon = np.empty((8 * len(lower), 2)), np.empty((2, 9, 2))
    for i in range(len(upper)):
        count = 0
        for j in range(len(lower)):
            if rests_on[i, j]:
                size = _overlap(upper[i], lower[j], polygon)
                _integrate(polygon[0], size, moments[i, j])
                for corner in range(size):
                    corners[count, 0], corners[count, 1] = polygon[0, corner]
                    count += 1
        if count >= 3:
            _wrap(corners, count, footings[i])
    return moments, footings


@njit(cache=True)
def _overlap(first: Floats, second: Floats, polygon: Floats) -> int:
    """Cut one footprint by each side of the other, into `polygon[0]`. Returns its corner count."""
    cos, sin = np.cos(first[2]), np.sin(first[2])
    for corner, (along, across) in enumerate(((1, -1), (1, 1), (-1, 1), (-1, -1))):
        polygon[0, corner, 0] = first[0] + cos * along * first[3] - sin * across * first[4]
        polygon[0, corner, 1] = first[1] + sin * along * first[3] + cos * across * first[4]
    size, x, y = 4, np.cos(second[2]), np.sin(second[2])
    for side in range(4):
        source, cut, kept = polygon[side % 2], polygon[1 - side % 2], 0
        limit = x * second[0] + y * second[1] + second[3 + side % 2]
        for here in range(size):
            there = (here + 1) % size
            out_here = x * source[here, 0] + y * source[here, 1] - limit
            out_there = x * source[there, 0] + y * source[there, 1] - limit
            if out_here <= 0 and kept < 8:
                cut[kept, 0], cut[kept, 1] = source[here, 0], source[here, 1]
                kept += 1
            if (out_here <= 0) != (out_there <= 0) and kept < 8:
                share = out_here / (out_here - out_there)
                for k in range(2):
                    cut[kept, k] = source[here, k] + share * (source[there, k] - source[here, k])
                kept += 1
        size, x, y = kept, -y, x
    return size


@njit(cache=True)
def _integrate(polygon: Floats, size: int, moments: Floats) -> None:
    """Add up a fan of triangles. The middles of a triangle's sides are exact for quadratics."""
    for last in range(2, size):
        third = _bend(polygon, 0, last - 1, last) / 6
        for a, b in ((0, last - 1), (last - 1, last), (last, 0)):
            point = 1.0, (polygon[a, 0] + polygon[b, 0]) / 2, (polygon[a, 1] + polygon[b, 1]) / 2
            for row in range(3):
                for column in range(3):
                    moments[row, column] += third * point[row] * point[column]


@njit(cache=True)
def _wrap(corners: Floats, count: int, outline: Floats) -> None:
    """Walk anticlockwise around the corners, as a string drawn tight around them would."""
    start = 0
    for corner in range(count):  # The furthest from any point is on the outline.
        if _apart(corners, 0, corner) > _apart(corners, 0, start):
            start = corner
    here = start
    for side in range(MAX_SIDES):
        there = here
        for corner in range(count):
            bend = _bend(corners, here, there, corner)
            further = _apart(corners, here, corner) > _apart(corners, here, there)
            if bend < -_IN_LINE or (bend < _IN_LINE and further):
                there = corner
        length = _apart(corners, here, there)
        if length == 0:
            return
        x = (corners[here, 1] - corners[there, 1]) / length
        y = (corners[there, 0] - corners[here, 0]) / length
        for row in range(side, MAX_SIDES):  # Spare rows repeat the last side.
            outline[row, 0] = -x * corners[here, 0] - y * corners[here, 1]
            outline[row, 1], outline[row, 2] = x, y
        here = there
        if _apart(corners, here, start) < 1e-9:
            return


@njit(cache=True)
def _bend(points: Floats, a: int, b: int, c: int) -> float:
    """Twice the area of a triangle, above zero if it runs anticlockwise."""
    x, y = points[b, 0] - points[a, 0], points[b, 1] - points[a, 1]
    return float(x * (points[c, 1] - points[a, 1]) - y * (points[c, 0] - points[a, 0]))


@njit(cache=True)
def _apart(points: Floats, a: int, b: int) -> float:
    return float(np.sqrt((points[a, 0] - points[b, 0]) ** 2 + (points[a, 1] - points[b, 1]) ** 2))
