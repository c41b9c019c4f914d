"""What a ray from a lens meets first. The camera asks this, and so does the sun, for shadows."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from teeter.envs.arrays import Floats, Ints, Record, Records
from teeter.envs.compiled import kernel, part
from teeter.envs.geometry.points import Point
from teeter.envs.render.lens import Lens
from teeter.envs.render.shapes import BOX, SPHERE, Shapes

# These allocate nothing, and counting references to their arrays would take most of their time.
lean_kernel, lean_part = partial(kernel, _nrt=False), partial(part, _nrt=False, forceinline=True)

NOTHING = -1

# A thing as one lens sees it, with the lens's `eye` and `spread` in the thing's own frame.
_SEEN = np.dtype(
    [("eye", float, 3), ("spread", float, (3, 3)), ("half", float, 3), ("shape", np.intp)],
    align=True,
)
# A link in a cell's list: a thing, a depth that none of it is nearer than, and the next link.
_LINK = np.dtype([("thing", np.int32), ("next", np.int32), ("depth", float)], align=True)
# A grid has at most this many cells a side, and a cell is at least this many pixels wide.
_MOST_CELLS, _LEAST_CELL = 128, 2


class Grid(NamedTuple):
    """A lens's picture in square cells. Each lists the things that it may show, nearest first."""

    things: Records
    first: Ints  # Each cell's first link, by row and column.
    links: Records
    per_pixel: float  # Cells.

    @staticmethod
    def of(lens: Lens, shapes: Shapes, corners: Floats) -> "Grid":
        things = np.empty(len(shapes.shape), _SEEN)
        things["eye"] = ((lens.eye - shapes.position)[:, None] @ shapes.rotation)[:, 0]
        things["spread"] = shapes.rotation.mT @ lens.spread
        things["half"], things["shape"] = shapes.half, shapes.shape
        cell = max(_LEAST_CELL, -(-max(lens.width, lens.height) // _MOST_CELLS))
        seen = lens.project(corners)
        spans = (bounds(lens, seen) + np.array([0, 0, cell - 1, cell - 1])) // cell
        # m. Within a cell, no ray is further than this from the middle one as it passes the thing.
        slack = seen[..., 2].max(axis=1) * cell / 2 * np.linalg.norm(lens.spread[:, :2])
        first = np.full((-(-lens.height // cell), -(-lens.width // cell)), NOTHING, np.intp)
        links = np.empty((spans[:, 2:] - spans[:, :2]).prod(axis=1).sum(), _LINK)
        _link(things, spans, slack, cell, first, links)
        return Grid(things, first, links, 1 / cell)


def bounds(lens: Lens, seen: Floats) -> Ints:
    """The left, top, right and bottom pixel edges around each row of projected points."""
    edges = np.hstack([np.floor(seen[..., :2].min(axis=1)), np.ceil(seen[..., :2].max(axis=1))])
    size = lens.width, lens.height
    edges[seen[..., 2].min(axis=1) <= 0] = 0, 0, *size  # It reaches behind the eye.
    edges[seen[..., 2].max(axis=1) <= 0] = 0
    return edges.clip(0, size * 2).astype(np.intp)


@lean_kernel
def _link(
    things: Records, spans: Ints, slack: Floats, cell: int, first: Ints, links: Records
) -> None:
    used = 0
    for index in range(len(things)):
        thing = things[index]
        for row in range(spans[index, 1], spans[index, 3]):
            for column in range(spans[index, 0], spans[index, 2]):
                ray = direction(thing.spread, (column + 0.5) * cell, (row + 0.5) * cell)
                depth, leave = _through_box(thing, ray, slack[index])
                if depth <= leave and leave > 0:
                    before, after = NOTHING, first[row, column]
                    while after != NOTHING and links[after].depth < depth:
                        before, after = after, links[after].next
                    links[used].thing, links[used].next, links[used].depth = index, after, depth
                    if before == NOTHING:
                        first[row, column] = used
                    else:
                        links[before].next = used
                    used += 1


@lean_part
def nearest(grid: Grid, x: float, y: float, depth: float, any_will_do: bool) -> tuple[int, float]:
    """The nearest thing at a point of the picture and its depth, or `NOTHING` before `depth`."""
    found, row, column = NOTHING, y * grid.per_pixel, x * grid.per_pixel
    if not (0 <= row < grid.first.shape[0] and 0 <= column < grid.first.shape[1]):
        return found, depth
    at = grid.first[int(row), int(column)]
    while at != NOTHING and grid.links[at].depth < depth:
        link = grid.links[at]
        thing = grid.things[link.thing]
        ray = direction(thing.spread, x, y)
        enter, leave = _through_box(thing, ray, 0.0)
        if thing.shape != BOX and enter <= leave:
            into, out = _through_round(thing, ray)
            enter, leave = max(enter, into), min(leave, out)
        if 0 < enter <= leave and enter < depth:
            found, depth = link.thing, enter
            if any_will_do:
                break
        at = link.next
    return found, depth


@lean_part
def direction(spread: Floats, x: float, y: float) -> Point:
    return (
        spread[0, 0] * x + spread[0, 1] * y + spread[0, 2],
        spread[1, 0] * x + spread[1, 1] * y + spread[1, 2],
        spread[2, 0] * x + spread[2, 1] * y + spread[2, 2],
    )


@lean_part
def _through_box(thing: Record, ray: Point, slack: float) -> tuple[float, float]:
    """The depths at which a ray enters and leaves. If it misses, it leaves before it enters."""
    enter, leave = -math.inf, math.inf
    for axis in range(3):
        pace = 1 / (ray[axis] + 1e-30)
        middle, within = -thing.eye[axis] * pace, (thing.half[axis] + slack) * abs(pace)
        enter, leave = max(enter, middle - within), min(leave, middle + within)
    return enter, leave


@lean_part
def _through_round(thing: Record, ray: Point) -> tuple[float, float]:
    """The same for a sphere, or for a cylinder that has no ends."""
    a, b, c = 1e-30, 0.0, -1.0
    for axis in range(3 if thing.shape == SPHERE else 2):
        start, pace = thing.eye[axis] / thing.half[axis], ray[axis] / thing.half[axis]
        a, b, c = a + pace * pace, b + start * pace, c + start * start
    if b * b < a * c:
        return math.inf, -math.inf
    root = math.sqrt(b * b - a * c)
    return (-b - root) / a, (-b + root) / a
