"""Three-vectors as tuples, which compiled code keeps in registers."""

import math

from teeter.envs.arrays import Floats
from teeter.envs.compiled import kernel

Point = tuple[float, float, float]


@kernel
def point(values: Floats) -> Point:
    return values[0], values[1], values[2]


@kernel
def plus(a: Point, b: Point) -> Point:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@kernel
def minus(a: Point, b: Point) -> Point:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@kernel
def times(a: Point, scale: float) -> Point:
    return a[0] * scale, a[1] * scale, a[2] * scale


@kernel
def dot(a: Point, b: Point) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def cross(a: Point, b: Point) -> Point:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def length(a: Point) -> float:
    return math.sqrt(dot(a, a))
