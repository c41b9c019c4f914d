"""Contact points between blocks, by separating axes and face clipping, compiled with numba.

Two faces that lie on each other touch at the corners of the area that they share, each with its
own gap. MuJoCo's box collider flips between those and a single point, so that a tower never comes
to rest. Its mesh collider is steady, but slower, and needs a model compiled for each set of sizes.
"""

import itertools
import math

import numpy as np

from teeter.envs.arrays import Floats, Ints
from teeter.envs.compiled import inlined, kernel, lean, part
from teeter.envs.geometry.clearance import Solid
from teeter.envs.geometry.points import Point, cross, dot, length, minus, plus, point, times
from teeter.envs.physics.frames import store
from teeter.envs.physics.rolling import flank, lowest_line

# A contact is a row of: two geoms, the gap, the point, the normal from first to second, and the
# share that it has of a whole contact's stiffness.
COLUMNS, SHARE = 10, 9
# A cylinder is a prism with this many sides.
SIDES = 16
# Cosine. Blocks that meet this squarely to a face meet on that face, and not edge to edge.
_SQUARELY = math.cos(math.radians(10))
# The second block's face is only preferred if it is this much squarer, so that none flickers.
_SQUARER = 1e-3
# m. Blocks that would only clip edges by this much pass each other, as bevelled blocks do.
_BEVEL = 2e-4
_MOST_CORNERS = 2 * SIDES + 4
# The face of a box that looks along its own x axis.
_X_FACE = 1
# A corner is a whole contact if the outline turns by this much there (radians), and its neighbours
# are this far away (m). None has less than the least share, since a solver divides by it.
_WHOLE_TURN, _WHOLE_EDGE, _LEAST_SHARE = math.radians(1), 5e-4, 1e-3


def _outlines() -> tuple[Floats, Ints, Floats, Floats]:
    """For the unit box and prism: each face's corners, their count, its normal, and the edges."""
    corners, counts = np.zeros((2, SIDES + 2, SIDES, 3)), np.zeros((2, SIDES + 2), np.intp)
    normals, edges = np.zeros((2, SIDES + 2, 3)), np.zeros((2, SIDES // 2 + 1, 3))
    angles = np.arange(SIDES) * 2 * math.pi / SIDES
    square = np.array([(1.0, -1.0), (1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0)])
    for kind, rim in enumerate((square, np.column_stack([np.cos(angles), np.sin(angles)]))):
        top, bottom = (np.column_stack([rim, np.full(len(rim), z)]) for z in (1, -1))
        pairs = itertools.pairwise([*range(len(rim)), 0])
        sides = [np.array([bottom[a], bottom[b], top[b], top[a]]) for a, b in pairs]
        # The first half of the faces holds one of each opposite pair.
        for row, face in enumerate([top, *sides, bottom[::-1]]):
            normal = np.cross(face[1] - face[0], face[2] - face[1])
            corners[kind, row, : len(face)], counts[kind, row] = face, len(face)
            normals[kind, row] = normal / np.linalg.norm(normal)
        along = np.array([(0, 0, 1), *(side[1] - side[0] for side in sides[: len(rim) // 2])])
        edges[kind, : len(along)] = along / np.linalg.norm(along, axis=1, keepdims=True)
    return corners, counts, normals, edges


_CORNERS, _COUNTS, _NORMALS, _EDGES = _outlines()
_AXES = np.array([3, SIDES // 2 + 1])


@kernel
def find_contacts(
    pose: Floats,
    rotation: Floats,
    velocity: Floats,
    half: Floats,
    kind: Ints,
    body: Ints,
    margin: float,
    horizon: float,
    rounded: bool,
    out: Floats,
) -> int:
    """Fill `out` with the contacts that are within `margin`, or will be in `horizon` seconds.

    Block i is geom i + 1, and the table is geom 0. `body` is empty, or else blocks that have the
    same one do not touch. If they are `rounded`, a cylinder's side is round. Returns the count, or
    -1 if `out` is too short.
    """
    count, found = len(pose), 0
    extent, spin, haste = np.empty((count, 3)), np.empty(count), np.empty(count)
    polygon = np.empty((2, _MOST_CORNERS, 3))
    for i in range(count):
        block = _solid(pose, rotation, half, kind, i)
        extent[i, 0] = _reach(block, (1.0, 0.0, 0.0))
        extent[i, 1] = _reach(block, (0.0, 1.0, 0.0))
        extent[i, 2] = _reach(block, (0.0, 0.0, 1.0))
        if rounded and kind[i]:  # A cylinder is a little wider than its prism.
            store(extent, i, 0, times(point(extent[i]), 1 / math.cos(math.pi / SIDES)))
        spin[i] = length(point(velocity[i, 3:])) * length(block[4])
        haste[i] = 2 * (length(point(velocity[i])) + spin[i])
    for i in range(count):
        first = _solid(pose, rotation, half, kind, i)
        if found + _MOST_CORNERS > len(out):
            return -1
        near = margin + horizon * (abs(velocity[i, 2]) + spin[i])
        if pose[i, 2] - extent[i, 2] < near:
            lying = rounded and kind[i] and abs(first[3][2]) < _SQUARELY
            found = _on_table(lowest_line(first) if lying else first, i + 1, near, out, found)
        for j in range(i + 1, count):
            if len(body) and body[i] == body[j]:
                continue
            rise = abs(pose[i, 2] - pose[j, 2]) - extent[i, 2] - extent[j, 2]
            if rise > margin + horizon * (haste[i] + haste[j]):
                continue
            closing = length(minus(point(velocity[i]), point(velocity[j])))
            near = margin + horizon * (closing + spin[i] + spin[j])
            apart = False
            for k in range(3):
                apart |= abs(pose[i, k] - pose[j, k]) > extent[i, k] + extent[j, k] + near
            if apart:
                continue
            if found + _MOST_CORNERS > len(out):
                return -1
            start, second = found, _solid(pose, rotation, half, kind, j)
            found = _on_flank(first, second, near, polygon, out, start) if rounded else -1
            if found < 0:
                found = _between(first, second, near, polygon, out, start)
            for row in range(start, found):
                out[row, 0], out[row, 1] = i + 1, j + 1
    return found


@part
def round_edges(pose: Floats, rotation: Floats, half: Floats, kind: Ints, found: Floats) -> None:
    """Where two boxes lean edge to edge, turn the normal to the middle of those that it could be.

    Sharp edges that meet have no one normal, and a face's would make one block slide off the
    other. Real edges are slightly round, and so push straight at each other.
    """
    for row in range(len(found)):
        i, j = int(found[row, 0]) - 1, int(found[row, 1]) - 1
        if i < 0 or kind[i] or kind[j]:
            continue
        a, b = _solid(pose, rotation, half, kind, i), _solid(pose, rotation, half, kind, j)
        at, normal = point(found[row, 3:]), point(found[row, 6:])
        upright = max(abs(normal[2]), math.hypot(normal[0], normal[1])) > _SQUARELY
        if upright and min(_facing(a, normal)[1], _facing(b, times(normal, -1.0))[1]) > _SQUARELY:
            continue  # Blocks that lie square, as in a wall, only clip each other's edges.
        for along_a in (a[1], a[2], a[3]):
            for along_b in (b[1], b[2], b[3]):
                if abs(dot(along_a, along_b)) > _SQUARELY and abs(dot(along_a, normal)) < 0.2:
                    out_a, out_b = _out_of_edge(a, at, along_a), _out_of_edge(b, at, along_b)
                    if dot(out_a, out_b) < -0.1:
                        middle = minus(out_a, out_b)
                        store(found, row, 6, times(middle, 1 / length(middle)))


@part
def _out_of_edge(box: Solid, at: Point, along: Point) -> Point:
    """The sum of the two faces' normals if the point is on an edge that runs this way, or zero."""
    out, axes = (0.0, 0.0, 0.0), (box[1], box[2], box[3])
    for k in range(3):
        if abs(dot(axes[k], along)) < 0.5:
            offset = dot(minus(at, box[0]), axes[k])
            if abs(abs(offset) - box[4][k]) > _BEVEL:
                return 0.0, 0.0, 0.0
            out = plus(out, times(axes[k], math.copysign(1, offset)))
    return out


@lean
def _on_table(block: Solid, geom: int, near: float, out: Floats, found: int) -> int:
    kind = block[5]
    for face in (0, 2 * _AXES[kind] - 1):
        for k in range(_COUNTS[kind, face]):
            corner = _corner(block, face, k)
            if corner[2] < near:
                out[found, 0], out[found, 1] = 0, geom
                _record(out, found, corner, corner[2], (0.0, 0.0, 1.0), 1.0)
                found += 1
    return found


@part
def _on_flank(a: Solid, b: Solid, near: float, polygon: Floats, out: Floats, found: int) -> int:
    """As `_between` if the blocks meet on a cylinder's round side, and otherwise -1."""
    for log, other, sign in ((a, b, 1.0), (b, a, -1.0)):
        gap, at, strip, facing = flank(log, other)
        if gap > _gap(log, other, log[3])[0]:  # Otherwise its end is what meets the other.
            total = _clip(strip, _X_FACE, facing, near, sign, polygon, out, found)
            if total == found and gap < near:
                _record(out, found, at, gap, strip[1], sign)
                total += 1
            for row in range(found, total):
                out[row, SHARE] = 1.0
            return total
    return -1


@lean
def _between(a: Solid, b: Solid, near: float, polygon: Floats, out: Floats, found: int) -> int:
    gap, normal = -np.inf, (0.0, 0.0, 1.0)
    for block in (a, b):
        for face in range(_AXES[block[5]]):
            face_gap, axis = _gap(a, b, _turned(block, point(_NORMALS[block[5], face])))
            if face_gap > gap:
                gap, normal = face_gap, axis
    if gap > near or (gap > 0 and _only_clips(a, b, normal)):
        return found
    face_a, square_a = _facing(a, normal)
    if min(square_a, _facing(b, times(normal, -1.0))[1]) > 1 - _SQUARER / 2:
        return _clip(a, face_a, b, near, 1.0, polygon, out, found)  # Face on face: the usual case.
    crossed, edge_a, edge_b = False, normal, normal
    for i in range(_AXES[a[5]]):
        along_a = _turned(a, point(_EDGES[a[5], i]))
        for j in range(_AXES[b[5]]):
            along_b = _turned(b, point(_EDGES[b[5], j]))
            axis = cross(along_a, along_b)
            if length(axis) > 0.05:
                edge_gap, axis = _gap(a, b, times(axis, 1 / length(axis)))
                if edge_gap > gap + 1e-7:
                    gap, normal, crossed, edge_a, edge_b = edge_gap, axis, True, along_a, along_b
    if gap > near:
        return found
    face_a, square_a = _facing(a, normal)
    face_b, square_b = _facing(b, times(normal, -1.0))
    if max(square_a, square_b) > _SQUARELY:
        if square_b > square_a + _SQUARER:
            total = _clip(b, face_b, a, near, -1.0, polygon, out, found)
        else:
            total = _clip(a, face_a, b, near, 1.0, polygon, out, found)
        if total > found or not crossed or gap > 0:
            return total
    # Two edges cross: the point on b's edge that is nearest to a's.
    on_a, on_b = _farthest(a, normal), _farthest(b, times(normal, -1.0))
    across = cross(edge_a, normal)
    along = dot(minus(on_a, on_b), across) / dot(edge_b, across)
    _record(out, found, plus(on_b, times(edge_b, along)), gap, normal, 1.0)
    return found + 1


@lean
def _only_clips(a: Solid, b: Solid, normal: Point) -> bool:
    """Whether, seen along the normal, the blocks overlap by no more than a bevel."""
    for block in (a, b):
        for face in range(_AXES[block[5]]):
            axis = _turned(block, point(_NORMALS[block[5], face]))
            if abs(dot(axis, normal)) < 0.2 and _gap(a, b, axis)[0] > -_BEVEL:
                return True
    return False


@lean
def _clip(
    owner: Solid,
    face: int,
    other: Solid,
    near: float,
    sign: float,
    polygon: Floats,
    out: Floats,
    found: int,
) -> int:
    """Record the corners of the other block's nearest face, cut to the outline of this one."""
    normal = _turned(owner, point(_NORMALS[owner[5], face]))
    incident = _facing(other, times(normal, -1.0))[0]
    size, side = _COUNTS[other[5], incident], 0
    for k in range(size):
        store(polygon[0], k, 0, _corner(other, incident, k))
    edges = _COUNTS[owner[5], face]
    start = _corner(owner, face, edges - 1)
    for edge in range(edges):
        end = _corner(owner, face, edge)
        outward = cross(minus(end, start), normal)
        # A nanometre of slack keeps flush faces from being cut at random.
        kept, slack = 0, 1e-9 * length(outward)
        for k in range(size):
            here, there = point(polygon[side, k]), point(polygon[side, _after(k, size)])
            out_here = dot(minus(here, start), outward) - slack
            out_there = dot(minus(there, start), outward) - slack
            if out_here <= 0:
                store(polygon[1 - side], kept, 0, here)
                kept += 1
            if (out_here <= 0) != (out_there <= 0):
                share = out_here / (out_here - out_there)
                store(polygon[1 - side], kept, 0, plus(here, times(minus(there, here), share)))
                kept += 1
        size, side, start = kept, 1 - side, end
    for k in range(size):
        corner = point(polygon[side, k])
        gap = dot(minus(corner, start), normal)
        if gap < near:
            _record(out, found, corner, gap, normal, sign)
            out[found, SHARE] = _share(polygon[side], size, k)
            found += 1
    return found


@inlined
def _share(outline: Floats, size: int, k: int) -> float:
    """How much a corner counts: for less if it hardly turns, or if it nearly is its neighbour.

    Corners come and go as faces shift by micrometres. If each were whole from the start, a loaded
    joint would stiffen at a stroke, and those kicks can rock a tall structure until it falls.
    """
    share = own = _sharpness(outline, size, k)
    for other in (_before(k, size), _after(k, size)):
        apart = length(minus(point(outline[other]), point(outline[k]))) / _WHOLE_EDGE
        if apart < 1:
            share -= (1 - apart) * min(own, _sharpness(outline, size, other)) / 2
    return max(share, _LEAST_SHARE)


@inlined
def _sharpness(outline: Floats, size: int, k: int) -> float:
    into = minus(point(outline[k]), point(outline[_before(k, size)]))
    onward = minus(point(outline[_after(k, size)]), point(outline[k]))
    ahead, aside = _WHOLE_TURN * dot(into, onward), length(cross(into, onward))
    return aside / ahead if aside < ahead else 1.0


@inlined
def _after(k: int, size: int) -> int:
    """The next corner of an outline. A remainder would take longer than all else that is done."""
    return k + 1 if k + 1 < size else 0


@inlined
def _before(k: int, size: int) -> int:
    return k - 1 if k else size - 1


@inlined
def _record(out: Floats, row: int, corner: Point, gap: float, normal: Point, sign: float) -> None:
    out[row, 2], out[row, SHARE] = gap, 1.0
    for k in range(3):
        out[row, 3 + k] = corner[k] - normal[k] * gap / 2
        out[row, 6 + k] = normal[k] * sign


@inlined
def _gap(a: Solid, b: Solid, axis: Point) -> tuple[float, Point]:
    """The gap between the blocks' shadows on an axis, and the axis pointed from a to b."""
    apart = dot(minus(b[0], a[0]), axis)
    return abs(apart) - _reach(a, axis) - _reach(b, axis), times(axis, math.copysign(1, apart))


@inlined
def _reach(block: Solid, axis: Point) -> float:
    half = block[4]
    x, y = dot(block[1], axis) * half[0], dot(block[2], axis) * half[1]
    level = abs(x) + abs(y)
    if block[5]:
        level = 0.0
        for k in range(SIDES // 2):
            level = max(level, abs(x * _CORNERS[1, 0, k, 0] + y * _CORNERS[1, 0, k, 1]))
    return level + abs(dot(block[3], axis)) * half[2]


@inlined
def _facing(block: Solid, direction: Point) -> tuple[int, float]:
    """The face that looks most nearly this way, and the cosine."""
    own = dot(block[1], direction), dot(block[2], direction), dot(block[3], direction)
    best, cosine = 0, -1.0
    for face in range(2 * _AXES[block[5]]):
        if dot(point(_NORMALS[block[5], face]), own) > cosine:
            best, cosine = face, dot(point(_NORMALS[block[5], face]), own)
    return best, cosine


@lean
def _farthest(block: Solid, direction: Point) -> Point:
    best = block[0]
    for face in (0, 2 * _AXES[block[5]] - 1):
        for k in range(_COUNTS[block[5], face]):
            corner = _corner(block, face, k)
            if dot(minus(corner, best), direction) > 0:
                best = corner
    return best


@inlined
def _solid(pose: Floats, rotation: Floats, half: Floats, kind: Ints, i: int) -> Solid:
    r = rotation[i]
    x, y, z = (r[0], r[3], r[6]), (r[1], r[4], r[7]), (r[2], r[5], r[8])
    return point(pose[i]), x, y, z, point(half[i]), kind[i]


@inlined
def _corner(block: Solid, face: int, k: int) -> Point:
    unit, half = point(_CORNERS[block[5], face, k]), block[4]
    own = unit[0] * half[0], unit[1] * half[1], unit[2] * half[2]
    return plus(block[0], _turned(block, own))


@inlined
def _turned(block: Solid, own: Point) -> Point:
    level = plus(times(block[1], own[0]), times(block[2], own[1]))
    return plus(level, times(block[3], own[2]))
