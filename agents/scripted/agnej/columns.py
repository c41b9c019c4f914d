"""What Agnej's scripts work out about a column: the chance that it bears a block, or a nudge.

The observation's hints take the whole top of a support as a block's footing. Here it is only the
part that the block covers, which is much less when the block stands on end.
"""

import math

import numpy as np

from teeter.envs.arrays import Floats, Record, Records
from teeter.envs.compiled import kernel
from teeter.envs.geometry.footprints import from_frame, to_frame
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
def _inside(link: Record, x: float, y: float) -> float:
    along, across = to_frame(x - link.x, y - link.y, link.cos, link.sin)
    return float(min(link.along - abs(along), link.across - abs(across)))


@kernel
def _margin(column: Records, level: int, x: float, y: float) -> float:
    """How far a point is inside the patch on which this block rests."""
    return min(_inside(column[level], x, y), _inside(column[max(level - 1, 0)], x, y))


@kernel
def holds(margin: float, miss: float) -> float:
    """The chance that a margin is left, after a miss with this spread."""
    return 0.5 * math.erfc(-margin / math.sqrt(2 * (miss**2 + DOUBT**2)))


@kernel
def bears(column: Records, x: float, y: float, weight: float, miss: float) -> tuple[float, float]:
    """The chance that all stands with a weight aimed at this point, and the least margin then.

    The hand's miss moves a load by the new weight's share of it, so deep joints need little margin.
    """
    top = column[len(column) - 1]
    along, across = to_frame(x - top.x, y - top.y, top.cos, top.sin)
    chance = holds(top.along - abs(along), miss) * holds(top.across - abs(across), miss)
    least = _inside(top, x, y)
    for level, link in enumerate(column):
        share = weight / (link.load + weight)
        at_x, at_y = link.at_x + share * (x - link.at_x), link.at_y + share * (y - link.at_y)
        margin = _margin(column, level, at_x, at_y)
        chance *= holds(margin - SWAY * (top.top - link.bottom), share * miss)
        least = min(least, margin)
    return chance, least


@kernel
def bears_each(column: Records, points: Floats, weight: float, miss: float) -> Floats:
    """`bears` for each point: the chances [0] and the margins [1]."""
    found = np.empty((2, len(points)))
    for i in range(len(points)):
        found[0, i], found[1, i] = bears(column, points[i, 0], points[i, 1], weight, miss)
    return found


@kernel
def own_spot(column: Records, spot: int) -> tuple[float, float]:
    """Where one of `OWN_SPOTS` is, on the top block."""
    top = column[len(column) - 1]
    along, across = OWN_SPOTS[spot, 0] * top.along, OWN_SPOTS[spot, 1] * top.across
    x, y = from_frame(along, across, top.cos, top.sin)
    return top.x + x, top.y + y


@kernel
def best_chance(column: Records, weight: float, miss: float) -> float:
    """The chance that a weight stands on the best spot of the top block."""
    best = 0.0
    for spot in range(len(OWN_SPOTS)):
        x, y = own_spot(column, spot)
        best = max(best, bears(column, x, y, weight, miss)[0])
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
        # The block drags on the column beneath it, and its riders rock both ways.
        ahead = friction * share * (pushed.bottom - link.bottom) if i <= level else 0.0
        rocks = JOLT * (column[len(column) - 1].top - link.bottom) / 2 if i > level else 0.0
        margin = _margin(after, i, link.at_x + (ahead + rocks) * x, link.at_y + (ahead + rocks) * y)
        back = _margin(after, i, link.at_x - rocks * x, link.at_y - rocks * y)
        chance *= holds(min(margin, back), 0.0)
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


@kernel
def carry_limits(blocks: Records) -> Floats:
    """For each block: the tilt at which a rider would tip off its own base [0], how high over the
    block's base its load is centred [1], and the least margin under it once that is gone [2].
    """
    limits, moments = np.full((3, len(blocks)), np.inf), np.zeros(len(blocks))
    columns = [column_under(blocks, row) for row in range(len(blocks)) if blocks[row].present]
    for column in columns:
        top = column[len(column) - 1]
        for link in column:
            moments[link.row] += ((top.bottom + top.top) / 2 - link.bottom) / link.load
    for column in columns:
        top = column[len(column) - 1]
        limits[1, top.row] = moments[top.row]
        tilt = math.atan2(_inside(top, top.at_x, top.at_y), moments[top.row])
        for level in range(len(column) - 1):
            link = column[level]
            share = top.load / max(link.load - top.load, 1.0)
            x = link.at_x + share * (link.at_x - top.at_x)
            y = link.at_y + share * (link.at_y - top.at_y)
            limits[0, link.row] = min(limits[0, link.row], tilt)
            limits[2, top.row] = min(limits[2, top.row], _margin(column, level, x, y))
    return limits
