"""Between bodies as MuJoCo holds them and `newton`'s twists, which are all about one point.

A body has a pose, and a velocity whose linear part is in the table's axes and whose angular part is
in its own. Its inertia is six numbers in the same axes.
"""

import numpy as np

from teeter.envs.arrays import Floats, Ints
from teeter.envs.compiled import inlined, part
from teeter.envs.geometry.points import cross, minus, plus, times
from teeter.envs.physics.collision import SHARE
from teeter.envs.physics.frames import store, to_own_axes, to_table_axes, vector
from teeter.envs.physics.solver.newton import Problem


@part
def pose_problem(
    pose: Floats,
    rotation: Floats,
    inertia: Floats,
    weights: Floats,
    softness: Floats,
    found: Floats,
    dt: float,
    stiffness: float,
    friction: float,
    impratio: float,
) -> Problem:
    """The problem of one step. `stiffness` is for a contact whose bodies' softness adds up to 1."""
    count, contacts = len(pose), len(found)
    middle = 0.0, 0.0, 0.0
    for i in range(count):
        middle = plus(middle, times(vector(pose, i, 0), 1 / count))
    rank = _ranks(pose, found)
    centres, spatial, ordered = np.empty((count, 3)), np.zeros((count, 6, 6)), np.empty(count)
    for i in range(count):
        at, centre = rank[i + 1], minus(vector(pose, i, 0), middle)
        store(centres, at, 0, centre)
        ordered[at] = weights[i]
        for k in range(6):  # The row that gives each of the body's own speeds from its twist.
            axis = 1.0 * (k % 3 == 0), 1.0 * (k % 3 == 1), 1.0 * (k % 3 == 2)
            shift = axis if k < 3 else (0.0, 0.0, 0.0)
            turn = cross(centre, axis) if k < 3 else to_table_axes(rotation, i, axis)
            own, hardness = shift + turn, inertia[i, k] / dt**2
            for a in range(6):
                for b in range(6):
                    spatial[at, a, b] += hardness * own[a] * own[b]
    ends, springs = np.empty((contacts, 2), np.intp), np.empty(contacts)
    points, normals = np.empty((contacts, 3)), np.empty((contacts, 3))
    for c in range(contacts):
        one, two = int(found[c, 0]), int(found[c, 1])
        ends[c, 0], ends[c, 1] = rank[one], rank[two]
        of_both = (softness[one - 1] if one else 0.0) + softness[two - 1]
        springs[c] = stiffness * found[c, SHARE] / of_both
        store(points, c, 0, minus(vector(found, c, 3), middle))
        store(normals, c, 0, vector(found, c, 6))
    return Problem(
        rank, centres, spatial, ordered, ends, points, normals, springs, friction, impratio
    )


@part
def as_twists(problem: Problem, rotation: Floats, motion: Floats) -> Floats:
    """Velocities or displacements (n, 6) as twists, with a last row for the table."""
    twists = np.zeros((len(motion) + 1, 6))
    for i in range(len(motion)):
        at, turn = problem.rank[i + 1], to_table_axes(rotation, i, vector(motion, i, 3))
        store(
            twists, at, 0, plus(vector(motion, i, 0), cross(vector(problem.centres, at, 0), turn))
        )
        store(twists, at, 3, turn)
    return twists


@part
def from_twists(problem: Problem, rotation: Floats, twists: Floats, motion: Floats) -> None:
    for i in range(len(motion)):
        at = problem.rank[i + 1]
        turn = vector(twists, at, 3)
        store(
            motion, i, 0, plus(vector(twists, at, 0), cross(turn, vector(problem.centres, at, 0)))
        )
        store(motion, i, 3, to_own_axes(rotation, i, turn))


@part
def _ranks(pose: Floats, found: Floats) -> Ints:
    """The table's place and each body's: pile by pile, and from the top down in each."""
    count = len(pose)
    pile = np.arange(count)
    for c in range(len(found)):
        if found[c, 0] and not (c and _same_pair(found, c)):
            one, two = _root(pile, int(found[c, 0]) - 1), _root(pile, int(found[c, 1]) - 1)
            pile[max(one, two)] = min(one, two)
    order, rank = np.arange(count), np.full(count + 1, count, np.intp)
    for i in range(count):  # An insertion sort, as blocks are mostly numbered from the bottom up.
        pile[i], at = _root(pile, i), i
        while at and (pile[order[at - 1]], pose[order[at - 1], 2]) > (pile[i], pose[i, 2]):
            order[at], at = order[at - 1], at - 1
        order[at] = i
    for at in range(count):
        rank[order[at] + 1] = count - 1 - at
    return rank


@inlined
def _same_pair(found: Floats, c: int) -> bool:
    return bool(found[c, 0] == found[c - 1, 0] and found[c, 1] == found[c - 1, 1])


@inlined
def _root(pile: Ints, body: int) -> int:
    while pile[body] != body:
        body = pile[body]
    return body
