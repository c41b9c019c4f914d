"""Three-vectors as tuples, which compiled code keeps in registers."""

import math

from numba import njit

from teeter.envs.arrays import Floats

Point = tuple[float, float, float]


@njit(cache=True)
def point(values: Floats) -> Point:
    return values[0], values[1], values[2]


@njit(cache=True)
def plus(a: Point, b: Point) -> Point:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@njit(cache=True)
def minus(a: Point, b: Point) -> Point:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@njit(cache=True)
def times(a: Point, scale: float) -> Point:
    return a[0] * scale, a[1] * scale, a[2] * scale


@njit(cache=True)
def dot(a: Point, b: Point) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@njit(cache=True)
def cross(a: Point, b: Point) -> Point:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@njit(cache=True)
def length(a: Point) -> float:
    return math.sqrt(dot(a, a))
