"""What Agnej's scripts work out about a column: the chance that it bears a block, or a nudge.

Margins come from the estimate of balance that the hints use. The chances add the hand's error.
"""

import math

import numpy as np

from teeter.envs.arrays import Floats, Record, Records
from teeter.envs.compiled import kernel
from teeter.envs.geometry.balance import LEAST_MASS, load_of, margin
from teeter.envs.geometry.footings import on_one
from teeter.envs.geometry.footprints import Footprint, from_frame, to_frame
from teeter.envs.geometry.nudging import NUDGE

# A column has one record for each block, from the lowest up. `load` is the weight of the block and
# all on it, counted in blocks, and it bears at (`at_x`, `at_y`). `row` is -1 if it is only planned.
LINK = np.dtype(
    [
        *((name, float) for name in ("x", "y", "cos", "sin", "along", "across", "bottom", "top")),
        *((name, float) for name in ("load", "at_x", "at_y")),
        ("row", np.intp),
    ]
)
# m. The spread of the error in a margin that is judged by eye.
DOUBT = 3e-4
# Radians. A column must bear this much tilt, as it sways when it takes a block.
SWAY = 0.004
# Radians. A nudge shakes its riders as much as this tilt would.
JOLT = 0.02
# A chance this high is not worth improving.
CERTAIN = 0.998
# The spots that need no bridge, as shares of the way to the target's edges, from the centre out.
_SHARES = (0.0, -0.5, 0.5, -0.88, 0.88)
OWN_SPOTS = np.array([(along, across) for along in _SHARES for across in _SHARES])
# Along and across the block that is pushed, in the order of `NUDGES`.
_PUSHES = np.array([(1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0)])


@kernel
def column_under(blocks: Records, target: int) -> Records:
    """The target and its single supports, down to the table or a bridge, from the `block` rows."""
    unit = np.inf
    for block in blocks:
        if block.present:
            unit = min(unit, block.load)
    count, row = round(blocks[target].beneath) + 1, target
    column = np.empty(count, LINK)
    for level in range(count - 1, -1, -1):
        block, link = blocks[row], column[level]
        link.row, link.load = row, block.load / unit
        link.x, link.y = block.position[0], block.position[1]
        link.cos, link.sin = block.heading[0], block.heading[1]
        link.along, link.across = block.extent[0] / 2, block.extent[1] / 2
        link.bottom = block.position[2] - block.extent[2] / 2
        link.top = link.bottom + block.extent[2]
        x, y = from_frame(
            float(block.load_offset[0]), float(block.load_offset[1]), link.cos, link.sin
        )
        link.at_x, link.at_y = link.x + x, link.y + y
        nearest = np.inf
        for other, below in enumerate(blocks):
            if below.carries and round(below.beneath) == level - 1:
                gap = abs(below.position[2] + below.extent[2] / 2 - link.bottom)
                aside = math.hypot(below.position[0] - link.at_x, below.position[1] - link.at_y)
                if 10 * gap + aside < nearest:
                    nearest, row = 10 * gap + aside, other
    return column


@kernel
def _footings(column: Records) -> Floats:
    footings = np.empty((len(column), 8, 4))
    for level in range(len(column)):
        on_one(_footprint(column[level]), _footprint(column[max(level - 1, 0)]), footings, level)
    return footings


@kernel
def _footprint(link: Record) -> Footprint:
    return link.x, link.y, link.cos, link.sin, link.along, link.across


@kernel
def _margin(footings: Floats, level: int, x: float, y: float) -> float:
    return margin(footings, level, load_of(1.0, x, y), LEAST_MASS)


@kernel
def holds(room: float, miss: float) -> float:
    """The chance that some of this margin is left, after a miss with this spread."""
    return 0.5 * math.erfc(-room / math.sqrt(2 * (miss**2 + DOUBT**2)))


@kernel
def _bears(
    column: Records, footings: Floats, x: float, y: float, weight: float, miss: float
) -> float:
    """The chance that all stands with a weight aimed at this point.

    The hand's miss moves a load by the new weight's share of it, so deep joints need little margin.
    """
    top = column[len(column) - 1]
    along, across = to_frame(x - top.x, y - top.y, top.cos, top.sin)
    chance = holds(top.along - abs(along), miss) * holds(top.across - abs(across), miss)
    for level, link in enumerate(column):
        share = weight / (link.load + weight)
        at_x, at_y = link.at_x + share * (x - link.at_x), link.at_y + share * (y - link.at_y)
        left = _margin(footings, level, at_x, at_y) - SWAY * (top.top - link.bottom)
        chance *= holds(left, share * miss)
    return chance


@kernel
def bears(column: Records, points: Floats, weight: float, miss: float) -> Floats:
    """For each point, the chance that all stands with a weight aimed at it."""
    chances, footings = np.empty(len(points)), _footings(column)
    for i in range(len(points)):
        chances[i] = _bears(column, footings, points[i, 0], points[i, 1], weight, miss)
    return chances


@kernel
def own_spots(column: Records) -> Floats:
    """Where `OWN_SPOTS` are, on the top block."""
    top, points = column[len(column) - 1], np.empty((len(OWN_SPOTS), 2))
    for spot in range(len(points)):
        along, across = OWN_SPOTS[spot, 0] * top.along, OWN_SPOTS[spot, 1] * top.across
        x, y = from_frame(along, across, top.cos, top.sin)
        points[spot, 0], points[spot, 1] = top.x + x, top.y + y
    return points


@kernel
def best_chance(column: Records, weight: float, miss: float) -> float:
    """The chance that a weight stands on the best spot of the top block."""
    best, footings, points = 0.0, _footings(column), own_spots(column)
    for i in range(len(points)):
        best = max(best, _bears(column, footings, points[i, 0], points[i, 1], weight, miss))
        if best > CERTAIN:
            break
    return best


@kernel
def _nudged(column: Records, level: int, way: int, friction: float) -> tuple[Records, float]:
    """The column after a nudge, and the chance that it stands through it."""
    after, pushed, chance = column.copy(), column[level], 1.0
    x, y = from_frame(_PUSHES[way, 0], _PUSHES[way, 1], pushed.cos, pushed.sin)
    for i, link in enumerate(after):
        share = min(pushed.load / link.load, 1.0) if i < level else 1.0
        link.at_x, link.at_y = link.at_x + share * NUDGE * x, link.at_y + share * NUDGE * y
        if i >= level:
            link.x, link.y = link.x + NUDGE * x, link.y + NUDGE * y
    footings = _footings(after)
    for i, link in enumerate(after):
        # The block drags on the column beneath it, and its riders rock both ways.
        drag = friction * min(pushed.load / link.load, 1.0) * (pushed.bottom - link.bottom)
        rocks = JOLT * (column[len(column) - 1].top - link.bottom) / 2
        ahead, back = (drag, 0.0) if i <= level else (rocks, rocks)
        forth = _margin(footings, i, link.at_x + ahead * x, link.at_y + ahead * y)
        least = min(forth, _margin(footings, i, link.at_x - back * x, link.at_y - back * y))
        chance *= holds(least, 0.0)
    return after, chance


@kernel
def nudge_chances(column: Records, nudges: int, friction: float, miss: float) -> Floats:
    """By level and way, the chance to get through that nudge, any next, and then place a block."""
    chances = np.zeros((len(column), len(_PUSHES)))
    for level in range(1, len(column)):
        for way in range(len(_PUSHES)):
            once, first = _nudged(column, level, way, friction)
            if first < 0.1:
                continue
            best = best_chance(once, 1.0, miss)
            for other in range(1, len(column) if nudges > 1 else 0):
                for turn in range(len(_PUSHES)):
                    if best < CERTAIN:
                        twice, second = _nudged(once, other, turn, friction)
                        # Of two plans that are as good, the one with one nudge is better.
                        if second * CERTAIN > best:
                            best = max(best, second * CERTAIN * best_chance(twice, 1.0, miss))
            chances[level, way] = first * best
    return chances


@kernel
def topped(column: Records, x: float, y: float, piece: Floats) -> Records:
    """The column with one more block. `piece` is its half extents and its turn from the top one."""
    count = len(column)
    after, top = np.empty(count + 1, LINK), column[count - 1]
    for level in range(count):
        after[level] = column[level]
        link = after[level]
        link.load += 1
        link.at_x += (x - link.at_x) / link.load
        link.at_y += (y - link.at_y) / link.load
    new = after[count]
    new.row, new.load, new.x, new.y, new.at_x, new.at_y = -1, 1.0, x, y, x, y
    new.cos, new.sin = from_frame(math.cos(piece[3]), math.sin(piece[3]), top.cos, top.sin)
    new.along, new.across, new.bottom, new.top = piece[0], piece[1], top.top, top.top + 2 * piece[2]
    return after
