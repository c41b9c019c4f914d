"""Footings: the outlines within which a block's load may bear.

A footing is a list of sides. A straight one is (c, a, b, 0), and a point is c + a x + b y inside
it. A circle is (radius, x, y, 1). The list may end early, with a side whose c is infinite.
"""

import math

import numpy as np

from teeter.envs.arrays import Floats, Ints, Records
from teeter.envs.compiled import kernel
from teeter.envs.geometry.footprints import Footprint, footprint
from teeter.envs.geometry.points import Point, plus, times

# An outline with more sides than this keeps only the first ones. Real ones have up to about ten.
MAX_SIDES = 16
# Two rectangles share a polygon with up to this many corners.
MAX_CORNERS = 8
# m2. Three corners whose triangle is smaller than this are in line, but for rounding.
_IN_LINE = 1e-15
# m. Corners this near are the same.
_SAME_CORNER = 1e-9
_CORNERS = ((1, -1), (1, 1), (-1, 1), (-1, -1))  # Anticlockwise.

# The integral of (1, x, y) times itself over an area.
Moments = tuple[Point, Point, Point]
_Corner = tuple[float, float]


@kernel
def outline(shape: Footprint, is_round: bool, footings: Floats, row: int, first: int) -> None:
    """Write a footprint as four sides of a footing. Those of a round one are all its circle."""
    x, y, a, b, length, width = shape
    for k in range(4):
        half = width if k % 2 else length
        side = (length, x, y, 1.0) if is_round else (half - a * x - b * y, a, b, 0.0)
        for part in range(4):
            footings[row, first + k, part] = side[part]
        a, b = -b, a


@kernel
def on_one(upper: Footprint, lower: Footprint, footings: Floats, row: int) -> None:
    """Write the footing of a box on another, which is what the two have in common."""
    outline(upper, False, footings, row, 0)
    outline(lower, False, footings, row, 4)
    if footings.shape[1] > 8:
        footings[row, 8, 0] = np.inf


@kernel
def on_several(upper: Footprint, solids: Records, legs: Ints, sides: Floats) -> None:
    """Write the footing of a bridge: the outline around all that it shares with these rows."""
    corners, count = np.empty(((len(legs) + 1) * MAX_CORNERS, 2)), 0
    for leg in legs:
        count = shared_area(upper, footprint(solids[leg]), corners, count)
    wrap(corners, count, sides)


@kernel
def shared_area(first: Footprint, second: Footprint, corners: Floats, start: int) -> int:
    """Write the corners of what two footprints share from row `start` on, and say where they end.

    It works in the `2 * MAX_CORNERS` rows from there.
    """
    for k, (along, across) in enumerate(_CORNERS):
        ahead, aside = along * first[4], across * first[5]
        corners[start + k, 0] = first[0] + first[2] * ahead - first[3] * aside
        corners[start + k, 1] = first[1] + first[3] * ahead + first[2] * aside
    source, cut, size, x, y = start, start + MAX_CORNERS, 4, second[2], second[3]
    for side in range(4):  # Each side of the second cuts the polygon from one place into the other.
        limit, kept = x * second[0] + y * second[1] + (second[5] if side % 2 else second[4]), 0
        for here in range(source, source + size):
            there = here + 1 if here + 1 < source + size else source
            out_here = x * corners[here, 0] + y * corners[here, 1] - limit
            out_there = x * corners[there, 0] + y * corners[there, 1] - limit
            if out_here <= 0 and kept < MAX_CORNERS:
                corners[cut + kept, 0], corners[cut + kept, 1] = corners[here, 0], corners[here, 1]
                kept += 1
            if (out_here <= 0) != (out_there <= 0) and kept < MAX_CORNERS:
                share = out_here / (out_here - out_there)
                for k in range(2):
                    step = corners[there, k] - corners[here, k]
                    corners[cut + kept, k] = corners[here, k] + share * step
                kept += 1
        source, cut, size, x, y = cut, source, kept, -y, x
    return start + size


@kernel
def moments_of(corners: Floats, start: int, end: int) -> Moments:
    """Add up a fan of triangles. The middles of a triangle's sides are exact for quadratics."""
    of_one = of_x = of_y = 0.0, 0.0, 0.0
    for last in range(start + 2, end):
        a, b, c = _at(corners, start), _at(corners, last - 1), _at(corners, last)
        third = _bend(a, b, c) / 6
        for here, there in ((a, b), (b, c), (c, a)):
            middle = 1.0, (here[0] + there[0]) / 2, (here[1] + there[1]) / 2
            of_one = plus(of_one, times(middle, third))
            of_x = plus(of_x, times(middle, third * middle[1]))
            of_y = plus(of_y, times(middle, third * middle[2]))
    return of_one, of_x, of_y


@kernel
def wrap(corners: Floats, count: int, sides: Floats) -> None:
    """Write the outline around the first corners, as a string drawn tight around them would lie.

    That of fewer than three has no point inside.
    """
    sides[0, 0] = sides[0, 1] = sides[0, 2] = sides[0, 3] = 0.0
    written = 0
    start = first = _at(corners, 0)
    for row in range(count):  # The furthest from any point is on the outline.
        if _squared(first, _at(corners, row)) > _squared(first, start):
            start = _at(corners, row)
    here = start
    while count >= 3 and written < MAX_SIDES:
        there = here
        for row in range(count):
            corner = _at(corners, row)
            bend = _bend(here, there, corner)
            if bend < -_IN_LINE or (
                bend < _IN_LINE and _squared(here, corner) > _squared(here, there)
            ):
                there = corner
        length = math.sqrt(_squared(here, there))
        if length == 0:
            break
        x, y = (here[1] - there[1]) / length, (there[0] - here[0]) / length
        sides[written, 0], sides[written, 3] = -x * here[0] - y * here[1], 0.0
        sides[written, 1], sides[written, 2] = x, y
        here, written = there, written + 1
        if _squared(here, start) < _SAME_CORNER**2:
            break
    if written < MAX_SIDES:
        sides[max(written, 1), 0] = np.inf


@kernel
def _at(corners: Floats, row: int) -> _Corner:
    return corners[row, 0], corners[row, 1]


@kernel
def _bend(a: _Corner, b: _Corner, c: _Corner) -> float:
    """Twice the area of a triangle, above zero if it runs anticlockwise."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


@kernel
def _squared(a: _Corner, b: _Corner) -> float:
    return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2
