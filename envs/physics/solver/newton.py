"""The problem that MuJoCo solves in a step, solved by a Newton method that knows it has a stack.

For the displacement u of each body in the step, it finds the least of

    1/2 |u - free|^2 by the bodies' inertia  +  1/2 stiffness |overlap(offset + J u)|^2 by contact

where `overlap` is how far a contact is outside the cone in which it would be open. Every twist is
taken about one point, so a pair of bodies has one 6 x 6 stiffness, which goes unchanged into three
places of the Hessian. Bodies are sorted by height, so that the Hessian is a narrow band.
"""

import math
from typing import NamedTuple

import numpy as np

from teeter.envs.arrays import Floats, Ints
from teeter.envs.compiled import part
from teeter.envs.geometry.points import Point, cross, dot, minus, plus, times
from teeter.envs.physics.frames import store, vector
from teeter.envs.physics.solver.banded import solve_in_place

MAX_ITERATIONS = 200
# m. A torque counts as a force at this distance.
_ARM = 0.02


class Problem(NamedTuple):
    """Bodies (n) in order of height, with the table as one more, and their contacts (m)."""

    rank: Ints  # (n + 1). The place in that order of the table and then of each body.
    centres: Floats  # (n, 3)
    inertia: Floats  # (n, 6, 6), over the square of the step.
    weights: Floats  # (n). A body is solved once the force left on it is a small share of this.
    ends: Ints  # (m, 2)
    points: Floats  # (m, 3)
    normals: Floats  # (m, 3)
    stiffness: Floats  # (m)
    friction: float
    # How many times as stiff a contact is along its surface as into it.
    impratio: float


@part
def relative(problem: Problem, twists: Floats, out: Floats) -> None:
    """How each contact's point on the second body moves against the first's."""
    ends, points = problem.ends, problem.points
    for c in range(len(ends)):
        one, two = ends[c, 0], ends[c, 1]
        turn = minus(vector(twists, two, 3), vector(twists, one, 3))
        shift = minus(vector(twists, two, 0), vector(twists, one, 0))
        store(out, c, 0, plus(shift, cross(turn, vector(points, c, 0))))


@part
def minimise(
    problem: Problem, free: Floats, offsets: Floats, u: Floats, forces: Floats, tolerance: float
) -> int:
    """Improve `u` (n + 1, 6) in place, and fill in each contact's force on its second body.

    Gives the iterations taken, or `MAX_ITERATIONS` if it did not converge.
    """
    count, contacts = len(problem.centres), len(problem.ends)
    width = 1
    for c in range(contacts):
        if problem.ends[c, 0] < count:
            width = max(width, 1 + abs(problem.ends[c, 0] - problem.ends[c, 1]))
    band, first = np.empty((count, width, 36)), np.empty(count, np.intp)
    step, opening, change = (
        np.empty((count + 1, 6)),
        np.empty((contacts, 3)),
        np.empty((contacts, 3)),
    )
    lines = np.empty((7, contacts))
    relative(problem, u, opening)
    for c in range(contacts):
        store(opening, c, 0, plus(vector(opening, c, 0), vector(offsets, c, 0)))
    for iteration in range(MAX_ITERATIONS):
        _assemble(problem, free, u, opening, band, first, step, forces)
        if _is_balanced(problem, step, tolerance):
            return iteration
        solve_in_place(band, first, step)
        relative(problem, step, change)
        length = _line_search(problem, free, u, step, opening, change, lines)
        for i in range(count):
            for a in range(6):
                u[i, a] += length * step[i, a]
        for c in range(contacts):
            store(opening, c, 0, plus(vector(opening, c, 0), times(vector(change, c, 0), length)))
    return MAX_ITERATIONS


@part
def _is_balanced(problem: Problem, wrenches: Floats, tolerance: float) -> bool:
    for i in range(len(problem.centres)):
        force = vector(wrenches, i, 0)
        torque = minus(vector(wrenches, i, 3), cross(vector(problem.centres, i, 0), force))
        if (
            not dot(force, force) + dot(torque, torque) / _ARM**2
            < (tolerance * problem.weights[i]) ** 2
        ):
            return False
    return True


@part
def _assemble(
    problem: Problem,
    free: Floats,
    u: Floats,
    opening: Floats,
    band: Floats,
    first: Ints,
    wrenches: Floats,
    forces: Floats,
) -> None:
    """The Hessian's band, and what is left unbalanced on each body."""
    count, ends, inertia = len(problem.centres), problem.ends, problem.inertia
    points, normals, stiffness = problem.points, problem.normals, problem.stiffness
    mu, impratio = problem.friction, problem.impratio
    band.fill(0)
    for i in range(count):
        first[i] = i
        for a in range(6):
            pull = 0.0
            for b in range(6):
                band[i, 0, 6 * a + b] = inertia[i, a, b]
                pull += inertia[i, a, b] * (free[i, b] - u[i, b])
            wrenches[i, a] = pull
    pair, touched = np.zeros((7, 6)), False  # A stiffness, and then a wrench.
    for c in range(len(ends)):
        normal, d, k = vector(normals, c, 0), vector(opening, c, 0), stiffness[c]
        gap = dot(d, normal)
        along = minus(d, times(normal, gap))
        slip = math.sqrt(dot(along, along))
        force = 0.0, 0.0, 0.0
        if gap < mu * slip:
            if mu * gap + impratio * slip <= 0:  # Stuck: a spring along each axis.
                force = plus(times(normal, -k * gap), times(along, -k * impratio))
                main, other, even = normal, normal, k * impratio
                on_main, on_other = k - even, 0.0
            else:  # Sliding: one spring across the cone, and one round it.
                way, depth, even = times(along, 1 / slip), gap - mu * slip, 0.0
                main, other = minus(normal, times(way, mu)), cross(normal, way)
                on_main = k / (1 + mu * mu / impratio)
                force, on_other = times(main, -on_main * depth), -on_main * depth * mu / slip
            p, q = times(main, on_main), times(other, on_other)
            x = plus(plus(times(p, main[0]), times(q, other[0])), (even, 0.0, 0.0))
            y = plus(plus(times(p, main[1]), times(q, other[1])), (0.0, even, 0.0))
            z = plus(plus(times(p, main[2]), times(q, other[2])), (0.0, 0.0, even))
            _add_spring(pair, vector(points, c, 0), x, y, z, force)
            touched = True
        store(forces, c, 0, force)
        one, two = ends[c, 0], ends[c, 1]
        if touched and (c + 1 == len(ends) or ends[c + 1, 0] != one or ends[c + 1, 1] != two):
            high, low, touched = max(one, two), min(one, two), False
            for a in range(6):
                wrenches[two, a] += pair[6, a]
                wrenches[one, a] -= pair[6, a]
                for b in range(6):
                    value = pair[max(a, b), min(a, b)]
                    band[two, 0, 6 * a + b] += value
                    if one < count:
                        band[one, 0, 6 * a + b] += value
                        band[high, high - low, 6 * a + b] -= value
            if one < count:
                first[high] = min(first[high], low)
            pair.fill(0)
    for a in range(6):
        wrenches[count, a] = 0


@part
def _add_spring(pair: Floats, at: Point, x: Point, y: Point, z: Point, force: Point) -> None:
    """Add a spring at a point, given by its 3 x 3 stiffness, to a pair's lower triangle."""
    tx, ty, tz = cross(at, x), cross(at, y), cross(at, z)
    r0, r1, r2 = (tx[0], ty[0], tz[0]), (tx[1], ty[1], tz[1]), (tx[2], ty[2], tz[2])
    for row, values in enumerate((x, y, z, r0, r1, r2, force)):
        store(pair, row, 0, plus(vector(pair, row, 0), values))
    for row, values in enumerate((r0, r1, r2, force)):
        store(pair, 3 + row, 3, plus(vector(pair, 3 + row, 3), cross(at, values)))


@part
def _line_search(
    problem: Problem,
    free: Floats,
    u: Floats,
    step: Floats,
    opening: Floats,
    change: Floats,
    lines: Floats,
) -> float:
    """Where the cost stops falling along the step, by a guarded Newton method on its slope."""
    inertia, mu, impratio = problem.inertia, problem.friction, problem.impratio
    normals, stiffness = problem.normals, problem.stiffness
    slope0 = curve0 = 0.0
    for i in range(len(inertia)):
        for a in range(6):
            push = 0.0
            for b in range(6):
                push += inertia[i, a, b] * step[i, b]
            slope0, curve0 = slope0 + push * (u[i, a] - free[i, a]), curve0 + push * step[i, a]
    for c in range(
        len(stiffness)
    ):  # The gap is linear along the step, and the slip's square quadratic.
        normal, d, e = vector(normals, c, 0), vector(opening, c, 0), vector(change, c, 0)
        gap, rate = dot(d, normal), dot(e, normal)
        d, e = minus(d, times(normal, gap)), minus(e, times(normal, rate))
        lines[0, c], lines[1, c] = gap, rate
        lines[2, c], lines[3, c], lines[4, c] = dot(d, d), dot(d, e), dot(e, e)
    low, high, length, sliding = 0.0, math.inf, 1.0, 1 / (1 + mu * mu / impratio)
    for _ in range(40):
        for c in range(len(stiffness)):  # With no branches, so that it runs in vector instructions.
            rate, squared = lines[1, c], lines[4, c]
            gap, along = lines[0, c] + length * rate, lines[3, c] + length * squared
            slip = math.sqrt(max(lines[2, c] + length * (lines[3, c] + along), 1e-40))
            slipping = along / slip
            depth, sinking = min(gap - mu * slip, 0.0), rate - mu * slipping
            bend = sinking**2 if depth < 0 else 0.0
            bend -= depth * mu * (squared - slipping**2) / slip
            stuck = mu * gap + impratio * slip <= 0
            lines[5, c] = stiffness[c] * (
                gap * rate + impratio * along if stuck else sliding * depth * sinking
            )
            lines[6, c] = stiffness[c] * (rate**2 + impratio * squared if stuck else sliding * bend)
        slope, curve = slope0 + length * curve0, curve0
        for c in range(len(stiffness)):  # A sum keeps its order, so it has a loop of its own.
            slope, curve = slope + lines[5, c], curve + lines[6, c]
        low, high = (length, high) if slope < 0 else (low, length)
        guess = length - slope / curve
        if abs(guess - length) < 0.01 * length and low <= guess <= high:
            return guess
        length = guess if low < guess < high else (low + high) / 2
    return length
