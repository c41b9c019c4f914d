"""The problem that MuJoCo solves in a step, solved by a Newton method that knows it has a stack.

For the displacement u of each body in the step, it finds the least of

    1/2 |u - free|^2 by the bodies' inertia  +  1/2 stiffness |overlap(offset + J u)|^2 by contact

where `overlap` is how far a contact is outside the cone in which it would be open. Every twist is
taken about one point, so a pair of bodies has one 6 x 6 stiffness, which goes unchanged into three
places of the Hessian. Bodies are sorted from the top down, so that the Hessian is a narrow band,
and a block that carries nothing adds little to its factor.
"""

import math
from typing import NamedTuple

import numpy as np

from teeter.envs.arrays import Bools, Floats, Ints
from teeter.envs.compiled import inlined, lean, part
from teeter.envs.geometry.points import Point, cross, dot, minus, plus, times
from teeter.envs.physics.frames import store, vector
from teeter.envs.physics.solver.banded import solve_in_place, use

MAX_ITERATIONS = 200
# m. A torque counts as a force at this distance.
_ARM = 0.02
# The furthest that a Newton step is followed, as a multiple of itself.
_LONGEST = 2.0
# One that ends this near its own length was a whole step.
_WHOLE = 1e-3
# Sliding friction has no stiffness along its slip, so a Newton step passes where it would stick.
# The first step gives it as much as it has across the slip, and each later one this share of that.
_CAUTION = 0.3
# A solve to this tolerance or a looser one has no use for a quick finish, and stays more cautious.
_ROUGH, _ROUGH_CAUTION = 0.01, 0.7
# What joins a pair of bodies: the rows of the stiffness between shifts, of that between turns and
# shifts, and of that between turns.
_Spring = tuple[Point, ...]
_ZERO = (0.0, 0.0, 0.0)
_NO_SPRING: _Spring = (_ZERO,) * 9


class Problem(NamedTuple):
    """Bodies (n) from the top down, with the table as one more, and their contacts (m)."""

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


@inlined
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
    band, used = np.empty((count, width, 36)), np.empty((count, width), np.bool_)
    step, opening, change = (
        np.empty((count + 1, 6)),
        np.empty((contacts, 3)),
        np.empty((contacts, 3)),
    )
    lines = np.empty((8, contacts))
    relative(problem, u, opening)
    for c in range(contacts):
        store(opening, c, 0, plus(vector(opening, c, 0), vector(offsets, c, 0)))
    was_whole, fading = False, _CAUTION if tolerance < _ROUGH else _ROUGH_CAUTION
    for iteration in range(MAX_ITERATIONS):
        # After a whole step it is very likely solved, and the Hessian would be wasted.
        for stiffen in range(not was_whole, 2):
            caution = fading**iteration
            _assemble(problem, free, u, opening, band, used, step, forces, stiffen > 0, caution)
            # What buckles slowly is always within the tolerance, and yet must be given its step.
            if iteration and _is_balanced(problem, step, tolerance):
                return iteration
        solve_in_place(band, used, step)
        relative(problem, step, change)
        length = _line_search(problem, free, u, step, opening, change, lines)
        was_whole = abs(length - 1) < _WHOLE
        for i in range(count):
            for a in range(6):
                u[i, a] += length * step[i, a]
        for c in range(contacts):
            store(opening, c, 0, plus(vector(opening, c, 0), times(vector(change, c, 0), length)))
    return MAX_ITERATIONS


@inlined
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


@lean
def _assemble(
    problem: Problem,
    free: Floats,
    u: Floats,
    opening: Floats,
    band: Floats,
    used: Bools,
    wrenches: Floats,
    forces: Floats,
    stiffen: bool,
    caution: float,
) -> None:
    """What is left unbalanced on each body and, if it is to `stiffen`, the Hessian's band."""
    count, ends, inertia = len(problem.centres), problem.ends, problem.inertia
    points, normals, stiffness = problem.points, problem.normals, problem.stiffness
    mu, impratio = problem.friction, problem.impratio
    for i in range(count):
        for back in range(used.shape[1]):
            used[i, back] = back == 0
        for a in range(6):
            pull = 0.0
            for b in range(6):
                band[i, 0, 6 * a + b] = inertia[i, a, b]
                pull += inertia[i, a, b] * (free[i, b] - u[i, b])
            wrenches[i, a] = pull
    pair, push, twist, touched = _NO_SPRING, _ZERO, _ZERO, False
    for c in range(len(ends)):
        normal, d, k = vector(normals, c, 0), vector(opening, c, 0), stiffness[c]
        gap = dot(d, normal)
        along = minus(d, times(normal, gap))
        squared, force = dot(along, along), _ZERO
        if not _is_open(gap, squared, mu):
            if _is_stuck(gap, squared, mu, impratio):  # A spring along each axis.
                force = plus(times(normal, -k * gap), times(along, -k * impratio))
                main, other, way, even = normal, normal, normal, k * impratio
                on_main, on_other, on_way = k - even, 0.0, 0.0
            else:  # Sliding: one spring across the cone, and one round it.
                slip = math.sqrt(squared)
                way, depth, even = times(along, 1 / slip), gap - mu * slip, 0.0
                main, other = minus(normal, times(way, mu)), cross(normal, way)
                on_main = k / (1 + mu * mu / impratio)
                force, on_other = times(main, -on_main * depth), -on_main * depth * mu / slip
                on_way = caution * min(on_other, k * impratio)
            at, touched = vector(points, c, 0), True
            push, twist = plus(push, force), plus(twist, cross(at, force))
            if stiffen:
                p, q, r = times(main, on_main), times(other, on_other), times(way, on_way)
                x = plus(_mix(p, q, r, (main[0], other[0], way[0])), (even, 0.0, 0.0))
                y = plus(_mix(p, q, r, (main[1], other[1], way[1])), (0.0, even, 0.0))
                z = plus(_mix(p, q, r, (main[2], other[2], way[2])), (0.0, 0.0, even))
                pair = _with_spring(pair, at, x, y, z)
        store(forces, c, 0, force)
        one, two = ends[c, 0], ends[c, 1]
        if touched and (c + 1 == len(ends) or ends[c + 1, 0] != one or ends[c + 1, 1] != two):
            _add_wrench(wrenches, two, push, twist, 1.0)
            _add_wrench(wrenches, one, push, twist, -1.0)
            if stiffen:
                _add_pair(band, two, 0, pair, 1.0)
                if one < count:
                    use(band, used, max(one, two), abs(one - two))
                    _add_pair(band, max(one, two), abs(one - two), pair, -1.0)
                    _add_pair(band, one, 0, pair, 1.0)
            pair, push, twist, touched = _NO_SPRING, _ZERO, _ZERO, False
    for a in range(6):
        wrenches[count, a] = 0


@inlined
def _mix(p: Point, q: Point, r: Point, shares: Point) -> Point:
    return plus(plus(times(p, shares[0]), times(q, shares[1])), times(r, shares[2]))


@inlined
def _is_open(gap: float, squared_slip: float, mu: float) -> bool:
    return (gap >= 0) & (gap * gap >= mu * mu * squared_slip)


@inlined
def _is_stuck(gap: float, squared_slip: float, mu: float, impratio: float) -> bool:
    return (gap <= 0) & ((mu * gap) ** 2 >= impratio**2 * squared_slip)


@inlined
def _with_spring(pair: _Spring, at: Point, x: Point, y: Point, z: Point) -> _Spring:
    """Add a spring at a point, given by its 3 x 3 stiffness."""
    tx, ty, tz = cross(at, x), cross(at, y), cross(at, z)
    r0, r1, r2 = (tx[0], ty[0], tz[0]), (tx[1], ty[1], tz[1]), (tx[2], ty[2], tz[2])
    return (
        plus(pair[0], x),
        plus(pair[1], y),
        plus(pair[2], z),
        plus(pair[3], r0),
        plus(pair[4], r1),
        plus(pair[5], r2),
        plus(pair[6], cross(at, r0)),
        plus(pair[7], cross(at, r1)),
        plus(pair[8], cross(at, r2)),
    )


@inlined
def _add_pair(band: Floats, i: int, back: int, pair: _Spring, sign: float) -> None:
    """Only the lower triangle is added to a tile on the diagonal."""
    for a in range(3):
        for b in range(3):
            high, low = max(a, b), min(a, b)
            band[i, back, 6 * a + 18 + b] += sign * pair[3 + a][b]
            if back:
                band[i, back, 6 * b + 3 + a] += sign * pair[3 + a][b]
            if back or b <= a:
                band[i, back, 6 * a + b] += sign * pair[high][low]
                band[i, back, 6 * a + 21 + b] += sign * pair[6 + high][low]


@inlined
def _add_wrench(wrenches: Floats, i: int, force: Point, torque: Point, sign: float) -> None:
    store(wrenches, i, 0, plus(vector(wrenches, i, 0), times(force, sign)))
    store(wrenches, i, 3, plus(vector(wrenches, i, 3), times(torque, sign)))


@lean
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
    # The gap is linear along the step, and the slip's square quadratic. The cones are convex, so a
    # contact that is open or stuck at both ends of the search is so all the way.
    count = 0
    for c in range(len(stiffness)):
        normal, d, e = vector(normals, c, 0), vector(opening, c, 0), vector(change, c, 0)
        gap, rate, k = dot(d, normal), dot(e, normal), stiffness[c]
        d, e = minus(d, times(normal, gap)), minus(e, times(normal, rate))
        slip, along, squared = dot(d, d), dot(d, e), dot(e, e)
        far = gap + _LONGEST * rate, slip + _LONGEST * (2 * along + _LONGEST * squared), mu
        stuck = _is_stuck(gap, slip, mu, impratio) & _is_stuck(*far, impratio)
        slope0 += stuck * k * (gap * rate + impratio * along)
        curve0 += stuck * k * (rate**2 + impratio * squared)
        lines[0, count], lines[1, count], lines[7, count] = gap, rate, k
        lines[2, count], lines[3, count], lines[4, count] = slip, along, squared
        count += not (stuck | (_is_open(gap, slip, mu) & _is_open(*far)))
    low, high, length, sliding = 0.0, _LONGEST, 1.0, 1 / (1 + mu * mu / impratio)
    for _ in range(40):
        for c in range(count):  # With no branches, so that it runs in vector instructions.
            rate, squared = lines[1, c], lines[4, c]
            gap, along = lines[0, c] + length * rate, lines[3, c] + length * squared
            slip = math.sqrt(max(lines[2, c] + length * (lines[3, c] + along), 1e-40))
            per_slip = 1 / slip
            slipping = along * per_slip
            depth, sinking = min(gap - mu * slip, 0.0), rate - mu * slipping
            bend = sinking**2 if depth < 0 else 0.0
            bend -= depth * mu * (squared - slipping**2) * per_slip
            stuck = mu * gap + impratio * slip <= 0
            lines[5, c] = lines[7, c] * (
                gap * rate + impratio * along if stuck else sliding * depth * sinking
            )
            lines[6, c] = lines[7, c] * (rate**2 + impratio * squared if stuck else sliding * bend)
        slope, curve = slope0 + length * curve0, curve0
        for c in range(count):  # A sum keeps its order, so it has a loop of its own.
            slope, curve = slope + lines[5, c], curve + lines[6, c]
        low, high = (length, high) if slope < 0 else (low, length)
        guess = min(length - slope / curve, _LONGEST)
        if abs(guess - length) < 0.01 * length and low <= guess <= high:
            return guess
        length = guess if low < guess < high or guess == high == _LONGEST else (low + high) / 2
    return length
