"""Proving that something will fall, in place of waiting to see.

Take a block with all that stands on it. If that part touches nothing else, and its centre of mass
is outside all that is under the block, no forces can hold it, whatever the friction. It tips over
the nearest edge. If nothing is near enough to catch it either, it goes on until it has fallen.
"""

import math

import numpy as np

from teeter.envs.arrays import Bools, Floats
from teeter.envs.compiled import kernel, part
from teeter.envs.geometry.falling import MAX_LEAN
from teeter.envs.geometry.points import Point, cross, dot, length, minus, plus, times
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics.bodies import CONTACTS_BASE, CONTACTS_PER_BLOCK, bodies_of, contacts_of
from teeter.envs.physics.collision import COLUMNS
from teeter.envs.physics.frames import displace, store, to_own_axes, vector
from teeter.envs.physics.scene import Rest, World, fallen_between

# m. Blocks that are this near are taken to touch, since they may as soon as anything moves.
NEAR = 1.5e-3
# m. The centre of mass must be this far out: more than a tilt or a sag of the support could undo.
OVERHANG = 1e-3
# Radians. The part is followed, and left, this far over.
TIPPED = 1.2 * MAX_LEAN
# Cosine. Friction could hold a part against a face that is steeper than this.
_FLAT = math.cos(math.radians(1))
_UP = (0.0, 0.0, 1.0)


def prove_fall(blocks: Structure, world: World) -> Rest | None:
    """Blocks that are let go, at the moment when some have tipped too far. None if they may not."""
    if world.plays_on or world.slope or world.rounded:
        return None
    bodies, rotation = bodies_of(blocks), blocks.rotation.reshape(-1, 9)
    found = np.empty((CONTACTS_BASE + CONTACTS_PER_BLOCK * len(blocks), COLUMNS))

    def within_reach(moved: Floats) -> Floats:
        """All the contacts that could close if the blocks went as far as this, in any direction."""
        return found[: max(0, contacts_of(bodies, blocks.pose, rotation, moved, NEAR, 1.0, found))]

    moved = np.zeros((len(blocks), 6))
    touching = within_reach(moved).copy()
    lowest, loose, edge, way = _overhang(blocks.pose, blocks.mass, touching)
    if lowest < 0:
        return None
    tipped = blocks.at(_tip(blocks.pose, rotation, loose, edge, way, moved))
    passed = within_reach(moved)
    is_free = len(passed) and _is_only_behind(passed, loose, lowest, edge, way)
    if not (is_free and fallen_between(blocks, tipped)):
        return None
    # Nothing is known of the forces, but what was pressed together still rests on each other.
    return Rest(tipped, touching, (touching[:, 2] < NEAR / 10).astype(float))


@kernel
def _overhang(pose: Floats, mass: Floats, found: Floats) -> tuple[int, Bools, Point, Point]:
    """The smallest part that must tip, a point on its edge, and the level way that it goes.

    The part is given as its lowest block, or -1 if there is none, and by geom.
    """
    count = len(pose)
    best = -1, np.zeros(count + 1, np.bool_), _UP, _UP
    least, under = count + 1, np.empty((len(found), 3))
    for lowest in range(count):
        loose, size = _with_its_load(found, lowest, count)
        corners, centre, total = 0, (0.0, 0.0, 0.0), 0.0
        for c in range(len(found)):
            if _upper(found, c) == lowest + 1:
                store(under, corners, 0, vector(found, c, 3))
                corners += 1
        for i in range(count):
            if loose[i + 1]:
                centre, total = plus(centre, times(vector(pose, i, 0), mass[i])), total + mass[i]
        if corners and size < least:
            edge, out = _nearest(under[:corners], times(centre, 1 / total))
            way = times(out, 1 / length(out))
            if length(out) > OVERHANG and _is_only_behind(found, loose, lowest, edge, way):
                best, least = (lowest, loose, edge, way), size
    return best


@part
def _upper(found: Floats, c: int) -> int:
    """The geom that rests on the other one, or -1 if they meet aslant or side by side."""
    rise = found[c, 8]
    return -1 if abs(rise) < _FLAT else int(found[c, 1] if rise > 0 else found[c, 0])


@part
def _with_its_load(found: Floats, lowest: int, count: int) -> tuple[Bools, int]:
    loose, size, before = np.zeros(count + 1, np.bool_), 1, 0
    loose[lowest + 1] = True
    while size > before:
        before = size
        for c in range(len(found)):
            upper = _upper(found, c)
            if upper > 0 and not loose[upper] and loose[int(found[c, 0] + found[c, 1]) - upper]:
                loose[upper], size = True, size + 1
    return loose, size


@part
def _nearest(corners: Floats, centre: Point) -> tuple[Point, Point]:
    """Seen from above: the nearest point on any line between corners, and from it to the centre."""
    edge, out = centre, (math.inf, 0.0, 0.0)
    for i in range(len(corners)):
        for j in range(i + 1):
            start, line = vector(corners, i, 0), minus(vector(corners, j, 0), vector(corners, i, 0))
            level = line[0], line[1], 0.0
            share = dot(minus(centre, start), level) / max(dot(level, level), 1e-18)
            at = plus(start, times(line, min(1.0, max(0.0, share))))
            apart = centre[0] - at[0], centre[1] - at[1], 0.0
            if dot(apart, apart) < dot(out, out):
                edge, out = at, apart
    return edge, out


@kernel
def _is_only_behind(found: Floats, loose: Bools, lowest: int, edge: Point, way: Point) -> bool:
    """Whether the part meets nothing but what is under its lowest block, and behind the edge."""
    for c in range(len(found)):
        if loose[int(found[c, 0])] != loose[int(found[c, 1])]:
            beyond = dot(minus(vector(found, c, 3), edge), way)
            if _upper(found, c) != lowest + 1 or beyond > OVERHANG / 10:
                return False
    return True


@kernel
def _tip(
    start: Floats, rotation: Floats, loose: Bools, edge: Point, way: Point, moved: Floats
) -> Floats:
    """The poses once the part has turned about the edge. It fills in how each block `moved`."""
    pose, axis = start.copy(), cross(_UP, way)
    for i in range(len(pose)):
        if loose[i + 1]:
            swing = cross(axis, minus(vector(pose, i, 0), edge))
            inward = times(cross(axis, swing), 1 - math.cos(TIPPED))
            store(moved, i, 0, plus(times(swing, math.sin(TIPPED)), inward))
            store(moved, i, 3, to_own_axes(rotation, i, times(axis, TIPPED)))
    displace(pose, moved)
    return pose
