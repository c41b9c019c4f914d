"""The ball after its blow, when it goes on shoving the base, for a scene that MuJoCo has left.

Its one contact obeys the law of a fine step. It is solved by itself, just before the step, and
takes the forces of the base's other contacts from the step before.
"""

import math
from typing import NamedTuple

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.compiled import kernel
from teeter.envs.geometry.points import Point, cross, dot, length, minus, plus, times
from teeter.envs.physics.frames import fill_rotations, store, to_own_axes, to_table_axes, vector
from teeter.envs.physics.laws import FINE, LAWS

_DAMPING, _STIFFNESS = LAWS[FINE].damping, LAWS[FINE].stiffness


class Setup(NamedTuple):
    pivot: Point
    outward: Point
    arm: float
    radius: float
    mass: float
    base_half: Point
    base_mass: float
    friction: float
    gravity: float


@kernel
def shove(
    setup: Setup,
    angle: float,
    rate: float,
    pose: Floats,
    velocity: Floats,
    reaction: Floats,
    applied: Floats,
) -> tuple[float, float]:
    """Apply the ball's force to the base, which is row 0. Gives its angle and rate a step later."""
    sin, cos, rotation = math.sin(angle), math.cos(angle), np.empty((1, 9))
    fill_rotations(pose[:1], rotation)
    moment = setup.mass * (setup.arm**2 + 0.4 * setup.radius**2)
    gain = -setup.mass * setup.gravity * setup.arm * sin / moment
    hanging = times(plus(times(setup.outward, sin), (0.0, 0.0, -cos)), setup.arm)
    x, y, z = to_own_axes(rotation, 0, minus(plus(setup.pivot, hanging), vector(pose, 0, 0)))
    a, b, c = setup.base_half
    nearest = min(a, max(-a, x)), min(b, max(-b, y)), min(c, max(-c, z))
    out = to_table_axes(rotation, 0, minus((x, y, z), nearest))
    force = 0.0, 0.0, 0.0
    if 0 < length(out) < setup.radius:
        normal = times(out, 1 / length(out))
        # How the ball's point of contact moves for each radian, and how it moves against the base.
        lever = cross(cross(setup.outward, (0.0, 0.0, 1.0)), minus(hanging, out))
        spin = to_table_axes(rotation, 0, cross(vector(velocity, 0, 3), nearest))
        speed = minus(times(lever, rate), plus(vector(velocity, 0, 0), spin))
        slip = minus(speed, times(normal, dot(speed, normal)))
        way = minus(normal, times(slip, setup.friction / max(length(slip), 1e-3)))
        slowing = plus(
            times(vector(reaction, 0, 0), 1 / setup.base_mass), (0.0, 0.0, -setup.gravity)
        )
        wanted = -_DAMPING * dot(speed, normal) - _STIFFNESS * (length(out) - setup.radius)
        lacking = wanted - dot(minus(times(lever, gain), slowing), normal)
        ease = dot(lever, normal) * dot(lever, way) / moment + 1 / setup.base_mass
        force = times(way, max(0.0, lacking / ease))
        gain += dot(force, lever) / moment
    store(applied, 0, 0, times(force, -1.0))
    store(applied, 0, 3, cross(to_own_axes(rotation, 0, force), nearest))
    rate += gain * FINE
    return angle + rate * FINE, rate
