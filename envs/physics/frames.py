"""Vectors in the rows of arrays, and between a body's own axes and the table's.

A rotation is a matrix whose rows stand one after another.
"""

import math

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.compiled import inlined, part
from teeter.envs.geometry.points import Point, cross, dot, length, minus, plus, point, times


@inlined
def vector(rows: Floats, row: int, first: int) -> Point:
    return rows[row, first], rows[row, first + 1], rows[row, first + 2]


@inlined
def store(rows: Floats, row: int, first: int, value: Point) -> None:
    rows[row, first], rows[row, first + 1], rows[row, first + 2] = value


@part
def fill_rotations(pose: Floats, rotation: Floats) -> None:
    """Each pose's matrix, with its rows one after another."""
    for i in range(len(pose)):
        w, x, y, z = pose[i, 3], pose[i, 4], pose[i, 5], pose[i, 6]
        store(rotation, i, 0, (1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)))
        store(rotation, i, 3, (2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)))
        store(rotation, i, 6, (2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)))


@inlined
def to_table_axes(rotation: Floats, i: int, own: Point) -> Point:
    return (
        dot(vector(rotation, i, 0), own),
        dot(vector(rotation, i, 3), own),
        dot(vector(rotation, i, 6), own),
    )


@inlined
def to_own_axes(rotation: Floats, i: int, v: Point) -> Point:
    level = plus(times(vector(rotation, i, 0), v[0]), times(vector(rotation, i, 3), v[1]))
    return plus(level, times(vector(rotation, i, 6), v[2]))


@part
def displace(pose: Floats, moved: Floats) -> None:
    """Shift each pose, and turn it about its own axes."""
    for i in range(len(pose)):
        store(pose, i, 0, plus(vector(pose, i, 0), vector(moved, i, 0)))
        angle = length(vector(moved, i, 3))
        axis = times(vector(moved, i, 3), math.sin(angle / 2) / angle if angle else 0.5)
        cos, w, v = math.cos(angle / 2), pose[i, 3], vector(pose, i, 4)
        w, v = w * cos - dot(v, axis), plus(plus(times(axis, w), times(v, cos)), cross(v, axis))
        scale = 1 / math.sqrt(w * w + dot(v, v))
        pose[i, 3] = w * scale
        store(pose, i, 4, times(v, scale))


@part
def displacement(start: Floats, end: Floats) -> Floats:
    """What would `displace` one pose to another."""
    first, second, moved = point(start[4:]), point(end[4:]), np.empty((1, 6))
    axis = minus(minus(times(second, start[3]), times(first, end[3])), cross(first, second))
    angle = 2 * math.atan2(length(axis), start[3] * end[3] + dot(first, second))
    angle -= 2 * math.pi * (angle > math.pi)
    store(moved, 0, 0, minus(point(end), point(start)))
    store(moved, 0, 3, times(axis, angle / max(length(axis), 1e-300)))
    return moved.reshape(6)
