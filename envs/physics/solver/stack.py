"""The very step that MuJoCo would take, in one compiled call."""

import math
from typing import NamedTuple

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.compiled import kernel, part
from teeter.envs.geometry.points import Point, cross, dot, length, minus, plus, times
from teeter.envs.physics.bodies import CONTACTS_BASE, CONTACTS_PER_BLOCK, Bodies, contacts_of
from teeter.envs.physics.collision import COLUMNS
from teeter.envs.physics.frames import displace, displacement, fill_rotations, store, vector
from teeter.envs.physics.grip import Grip, pull
from teeter.envs.physics.laws import Law
from teeter.envs.physics.solver import twists
from teeter.envs.physics.solver.newton import MAX_ITERATIONS, minimise, relative

# What `_step` gives in place of a count of contacts.
_UNSOLVED = -1
# Radians a step. A plain step adds energy to a tumbling body. Above this that would run away, so
# the energy is kept as it was.
_WHIRLING = 0.2


class Stack(NamedTuple):
    """Bodies in motion, with a row each."""

    pose: Floats
    velocity: Floats
    acceleration: Floats
    applied: Floats  # Force and torque from outside.
    reaction: Floats  # Force and torque from the last step's contacts.
    lent: Floats  # Inertia beside the body's own.
    gravity: Floats  # (n, 3). Each body has its own, so that a proof can lean on it.
    found: Floats  # Room for contacts,
    forces: Floats  # and for their normal forces.


def stack_at(bodies: Bodies, pose: Floats, down: Point) -> Stack:
    """The bodies at a standstill."""
    count, room = len(pose), CONTACTS_BASE + CONTACTS_PER_BLOCK * len(bodies.half)
    rows, gravity = np.zeros((5, count, 6)), np.empty((count, 3))
    gravity[:] = down
    found, forces = np.empty((room, COLUMNS)), np.empty(room)
    return Stack(pose.copy(), rows[0], rows[1], rows[2], rows[3], rows[4], gravity, found, forces)


@kernel
def run(
    stack: Stack,
    bodies: Bodies,
    law: Law,
    friction: float,
    grip: Grip,
    tolerance: float,
    steps: int,
    known: int,
) -> tuple[int, int]:
    """Take steps, each until every body has less than `tolerance` of its weight left unbalanced.

    It stops before a step that it cannot solve. Gives the steps taken, and the last one's contacts.
    If any are `known`, these many that `stack.found` holds are those of the first step.
    """
    contacts = 0
    for taken in range(steps):
        contacts = _step(stack, bodies, law, friction, grip, tolerance, 0 if taken else known)
        if contacts == _UNSOLVED:
            return taken, 0
    return steps, contacts


@part
def _step(
    stack: Stack,
    bodies: Bodies,
    law: Law,
    friction: float,
    grip: Grip,
    tolerance: float,
    known: int,
) -> int:
    pose, velocity, dt = stack.pose, stack.velocity, law.dt
    count, rotation = len(pose), np.empty((len(pose), 9))
    fill_rotations(pose, rotation)
    contacts = known or contacts_of(
        bodies, pose, rotation, velocity, law.margin, law.horizon, stack.found
    )
    if contacts < 0:
        return _UNSOLVED
    found, spring = stack.found[:contacts], law.impedance / (1 - law.impedance) / dt**2
    inertia, weights, free = _free_flight(stack, bodies.inertia, grip, dt)
    problem = twists.pose_problem(
        pose, rotation, inertia, weights, bodies.softness, found, dt, spring, friction, law.impratio
    )
    u = twists.as_twists(problem, rotation, velocity)
    gaining = twists.as_twists(problem, rotation, stack.acceleration)
    offsets, forces = np.empty((contacts, 3)), np.empty((contacts, 3))
    relative(problem, u, offsets)
    relative(problem, gaining, forces)
    _aim(offsets, forces, found, law, friction)
    for i in range(count):  # The solver starts from the last step's acceleration.
        for a in range(6):
            u[i, a] = u[i, a] * dt + gaining[i, a] * dt**2
    unhindered = twists.as_twists(problem, rotation, free)
    if minimise(problem, unhindered, offsets, u, forces, tolerance) == MAX_ITERATIONS:
        return _UNSOLVED
    moved = np.empty((count, 6))
    twists.from_twists(problem, rotation, u, moved)
    displace(pose, moved)
    for i in range(count):
        for a in range(6):
            stack.acceleration[i, a] = (moved[i, a] / dt - velocity[i, a]) / dt
            stack.reaction[i, a] = inertia[i, a] * (moved[i, a] - free[i, a]) / dt**2
            velocity[i, a] = moved[i, a] / dt
    for c in range(contacts):
        stack.forces[c] = dot(vector(forces, c, 0), vector(found, c, 6))
    return contacts


@part
def _free_flight(stack: Stack, own: Floats, grip: Grip, dt: float) -> tuple[Floats, Floats, Floats]:
    """Each body's inertia in this step, its weight, and how it would move if it touched nothing."""
    count, velocity = len(own), stack.velocity
    inertia, weights, free = np.empty((count, 6)), np.empty(count), np.empty((count, 6))
    pulled, lent = np.zeros(6), np.zeros(6)
    if grip.row >= 0:
        stretch = displacement(stack.pose[grip.row], grip.target)
        pull(grip, stretch, velocity[grip.row], dt, pulled, lent)
    for i in range(count):
        weight, spin = times(vector(stack.gravity, i, 0), own[i, 0]), vector(velocity, i, 3)
        weights[i], held = length(weight), i == grip.row
        for a, force in enumerate(weight + _precession(vector(own, i, 3), spin, dt)):
            inertia[i, a] = own[i, a] + stack.lent[i, a] + held * lent[a]
            total = force + stack.applied[i, a] + held * pulled[a]
            free[i, a] = velocity[i, a] * dt + total / inertia[i, a] * dt**2
    return inertia, weights, free


@part
def _precession(inertia: Point, spin: Point, dt: float) -> Point:
    """The torque that a free body seems to feel in its own axes."""
    momentum = inertia[0] * spin[0], inertia[1] * spin[1], inertia[2] * spin[2]
    torque = cross(momentum, spin)
    if length(spin) * dt < _WHIRLING:
        return torque
    after = plus(momentum, times(torque, dt))
    energy = after[0] ** 2 / inertia[0] + after[1] ** 2 / inertia[1] + after[2] ** 2 / inertia[2]
    return times(minus(times(after, math.sqrt(dot(momentum, spin) / energy)), momentum), 1 / dt)


@part
def _aim(speeds: Floats, gains: Floats, found: Floats, law: Law, friction: float) -> None:
    """Replace each contact's speed with the offset that it asks for, as MuJoCo's engine does."""
    dt, damping = law.dt, law.damping
    for c in range(len(found)):
        normal, speed = vector(found, c, 6), vector(speeds, c, 0)
        next_speed = plus(speed, times(vector(gains, c, 0), 1 / damping))
        slip = minus(next_speed, times(normal, dot(next_speed, normal)))
        lift = law.cancels_lift * friction * damping * math.sqrt(dot(slip, slip))
        into = times(normal, dt**2 * (law.stiffness * found[c, 2] + lift))
        store(speeds, c, 0, plus(into, times(speed, dt * (dt * damping - 1))))
