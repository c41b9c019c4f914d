"""How a tower of uneven blocks beds down, if every block keeps its x, y and heading.

Each block only rises and tilts a little, so its contacts stay where they are, and their gaps are
linear in three numbers. That is a quadratic programme, and an interior-point method solves it in a
few steps however many gaps must close. It is a first guess, which physics then has to confirm.
"""

from typing import NamedTuple

import numpy as np

from teeter.envs.arrays import Bools, Floats, Ints
from teeter.envs.compiled import inlined, kernel
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics.bearing import LEVEL
from teeter.envs.physics.bodies import CONTACTS_BASE, CONTACTS_PER_BLOCK, bodies_of, contacts_of
from teeter.envs.physics.collision import COLUMNS, SHARE
from teeter.envs.physics.laws import SKIN, STIFFNESS
from teeter.envs.physics.solver.banded import solve_in_place, use

# N m. It is solved once a contact's force times its gap is this small, on average.
_SOLVED = 1e-9
_MOST_STEPS = 40
# N and m. The force and the gap that every contact is first taken to have.
_FORCE, _GAP = 0.3, 2e-4
# N/m and N m. So weak a spring holds each block, so that one which tips goes far but not for ever.
_TETHER = 1e-4


class Joints(NamedTuple):
    """The contacts between levels. The blocks are counted from the top down, and the table last."""

    rank: Ints  # Of each row of the structure.
    ends: Ints  # (m, 2). The lower block and the upper one.
    arms: Floats  # (m, 2, 3). For each: what its rise and its two slopes add to the gap.
    softness: Floats  # m/N.


def joints_of(flat: Structure) -> Joints:
    """Those of equal blocks that lie exactly on each other."""
    bodies, count = bodies_of(flat), len(flat)
    found = np.empty((CONTACTS_BASE + CONTACTS_PER_BLOCK * count, COLUMNS))
    moving = flat.pose, flat.rotation.reshape(-1, 9), np.zeros((count, 6))
    found = found[: max(0, contacts_of(bodies, *moving, SKIN, 0.0, found))]
    found = found[np.abs(found[:, 8]) > LEVEL]
    rows = np.where(found[:, 8:9] > 0, found[:, :2], found[:, 1::-1]).astype(np.intp) - 1
    rank = (-flat.position[:, 2]).argsort(kind="stable").argsort()
    arms = np.ones((len(found), 2, 3))
    arms[..., 1:] = found[:, None, 3:5] - flat.position[rows, :2]
    arms[:, 0] *= -1
    softness = np.append(bodies.softness, 0.0)[rows].sum(axis=1) / (STIFFNESS * found[:, SHARE])
    return Joints(rank, np.ascontiguousarray(np.append(rank, count)[rows]), arms, softness)


@kernel
def bed_down(joints: Joints, thicker: Floats, weights: Floats) -> tuple[bool, Floats, Floats]:
    """Whether blocks that are this much thicker find a balance, and for each how and under what.

    That is its rise and its slopes along x and y, and the sum of the forces that press on it.
    """
    ends, count, contacts = joints.ends, len(weights), len(joints.ends)
    tiles, width = count // 2 + 1, 1  # Two blocks share a tile of the matrix.
    half, loads = np.zeros(count + 1), np.zeros(2 * tiles)
    for row in range(count):
        half[joints.rank[row]], loads[joints.rank[row]] = thicker[row] / 2, weights[row]
    force, gap, work = np.empty(contacts), np.empty(contacts), np.empty((4, contacts))
    for c in range(contacts):
        width = max(width, 1 + ends[c, 0] // 2 - ends[c, 1] // 2)
        force[c], gap[c] = _FORCE, _GAP
        work[0, c] = -half[ends[c, 0]] - half[ends[c, 1]]
    band, used = np.empty((tiles, width, 36)), np.empty((tiles, width), np.bool_)
    shape, aim, slack = np.empty((tiles, 6)), _FORCE * _GAP / 10, 1.0
    for _ in range(_MOST_STEPS):
        _assemble(joints, loads, force, gap, aim, work, band, used, shape)
        solve_in_place(band, used, shape)
        length, slack = _advance(joints, shape, work, force, gap)
        if slack < _SOLVED and length > 0.9:
            break
        aim = max(slack * max(0.03, (1 - length) ** 2), _SOLVED / 10)
    moved, pressed = np.empty((count, 3)), np.empty(count)
    half.fill(0)
    for c in range(contacts):
        half[ends[c, 0]] += force[c]
        half[ends[c, 1]] += force[c]
    for row, at in enumerate(joints.rank):
        pressed[row] = half[at]
        for k in range(3):
            moved[row, k] = shape[at // 2, at % 2 * 3 + k]
    return slack < _SOLVED, moved, pressed


@inlined
def _assemble(
    joints: Joints,
    loads: Floats,
    force: Floats,
    gap: Floats,
    aim: float,
    work: Floats,
    band: Floats,
    used: Bools,
    pushes: Floats,
) -> None:
    """Each contact as a spring, whose force times its gap would be `aim`.

    The rows of `work` are each contact's gap before anything moves, and the spring's stiffness and
    its force there. The last is room for `_advance`.
    """
    ends, arms, table = joints.ends, joints.arms, len(joints.rank)
    for i in range(len(band)):
        for back in range(used.shape[1]):
            used[i, back] = False
        use(band, used, i, 0)
        for k in range(6):
            band[i, 0, 7 * k], pushes[i, k] = _TETHER, 0.0 if k % 3 else -loads[2 * i + k // 3]
    for c in range(len(ends)):
        per_gap = 1 / (gap[c] + force[c] * joints.softness[c])
        work[1, c] = spring = force[c] * per_gap
        work[2, c] = push = (aim + force[c] * (gap[c] - work[0, c])) * per_gap
        for one in range(ends[c, 0] == table, 2):
            i, row = ends[c, one] // 2, ends[c, one] % 2 * 3
            for a in range(3):
                pushes[i, row + a] += push * arms[c, one, a]
            for other in range(one, 2):
                back, at = i - ends[c, other] // 2, 6 * row + ends[c, other] % 2 * 3
                use(band, used, i, back)
                for a in range(3):
                    for b in range(3):
                        band[i, back, at + 6 * a + b] += (
                            spring * arms[c, one, a] * arms[c, other, b]
                        )


@inlined
def _advance(
    joints: Joints, shape: Floats, work: Floats, force: Floats, gap: Floats
) -> tuple[float, float]:
    """Go toward the springs' balance, but keep every force and every gap above zero.

    Gives the share of the way that it went, and the mean of force times gap.
    """
    ends, steepest, slack = joints.ends, 0.0, 0.0
    for c in range(len(ends)):
        opened = 0.0
        for one in range(2):
            i, row = ends[c, one] // 2, ends[c, one] % 2 * 3
            for a in range(3):
                opened += joints.arms[c, one, a] * shape[i, row + a]
        pressed = work[2, c] - work[1, c] * opened
        work[2, c] = pressed - force[c]
        work[3, c] = work[0, c] + opened + pressed * joints.softness[c] - gap[c]
        steepest = max(steepest, -work[2, c] / force[c], -work[3, c] / gap[c])
    length = 1 / max(1.0, steepest / 0.99)
    for c in range(len(ends)):
        force[c] += length * work[2, c]
        gap[c] += length * work[3, c]
        slack += force[c] * gap[c] / len(ends)
    return length, slack
