"""What an engine moves: blocks, or groups of them that move as one."""

from typing import NamedTuple

import numpy as np

from teeter.envs.arrays import Bools, Floats, Ints
from teeter.envs.compiled import kernel, part
from teeter.envs.geometry.points import Point, cross, dot, minus, plus, times
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics.collision import find_contacts, round_edges
from teeter.envs.physics.frames import fill_rotations, store, to_table_axes, vector

# Room for contacts. A block in a tower has about twelve.
CONTACTS_BASE, CONTACTS_PER_BLOCK = 200, 100
# A contact is as stiff as its lighter block is heavy, so a great load would sink into a block. Any
# load beyond these many times its mass therefore adds to its hardness: of all that lies higher, and
# of what lies straight above it. A block that is thinner than `THICK` (m) may give less.
MOST_LOAD, MOST_COLUMN, THICK = 120, 36, 0.015
# m. A body's speed is the larger of its linear speed and this times its angular speed.
LEVER = 0.04


class Bodies(NamedTuple):
    """Bodies (n), and the blocks (m) with which they touch each other."""

    # (n, 6). The mass three times, and the moments about the body's own axes.
    inertia: Floats
    # (n). One over the mass that sets how stiff its contacts are.
    softness: Floats
    half: Floats  # (m, 3)
    kind: Ints  # (m). 1 for a prism, and 0 for a box.
    # Each block's body, and its pose in that body's frame. Empty if every block is a body.
    body: Ints
    own: Floats
    # Whether edges that meet push straight at each other, and cylinders roll.
    rounded: bool


def bodies_of(blocks: Structure, rounded: bool = False) -> Bodies:
    """Every block as a body of its own."""
    weighed = weigh(blocks.size, blocks.pose, blocks.mass, blocks.cylinder)
    return Bodies(*weighed, blocks.size / 2, blocks.cylinder.astype(np.intp), *_LOOSE, rounded)


_LOOSE = np.zeros(0, np.intp), np.zeros((0, 7))


@part
def _spread_of(size: Floats, cylinder: bool) -> tuple[float, float, float]:
    """The mean square distance of a block's wood from its centre, along its own axes."""
    across = 16 if cylinder else 12
    return size[0] ** 2 / across, size[1] ** 2 / across, size[2] ** 2 / 12


@kernel
def weigh(size: Floats, pose: Floats, mass: Floats, cylinder: Bools) -> tuple[Floats, Floats]:
    """The blocks' inertia and softness."""
    inertia, softness = np.empty((len(mass), 6)), np.empty(len(mass))
    for i in range(len(mass)):
        spread = _spread_of(size[i], cylinder[i])
        for k in range(3):
            inertia[i, k] = mass[i]
            inertia[i, 3 + k] = mass[i] * (spread[0] + spread[1] + spread[2] - spread[k])
        softness[i] = 1 / (mass[i] + _overload(vector(size, i, 0), pose, mass, i))
    return inertia, softness


@part
def _overload(size: Point, pose: Floats, mass: Floats, i: int) -> float:
    """The mass above a block that is more than its own hardness should bear."""
    thickness, width = min(size), sum(size) - min(size) - max(size)
    load = column = 0.0
    for j in range(len(mass)):
        x, y, z = minus(vector(pose, j, 0), vector(pose, i, 0))
        if z > thickness / 2:
            load += mass[j]
            column += mass[j] * (x * x + y * y < (width / 2) ** 2)
    unit = float(mass[i]) * min(1.0, thickness / THICK)
    return max(0.0, load - MOST_LOAD * unit, column - MOST_COLUMN * unit)


@kernel
def contacts_of(
    bodies: Bodies,
    pose: Floats,
    rotation: Floats,
    velocity: Floats,
    margin: float,
    horizon: float,
    found: Floats,
) -> int:
    """As `find_contacts`, between bodies."""
    half, kind, body, rounded = bodies.half, bodies.kind, bodies.body, bodies.rounded
    if len(body):
        pose, rotation = carried(bodies.own, body, pose), np.empty((len(body), 9))
        fill_rotations(pose, rotation)
        of_bodies, velocity = velocity, np.empty((len(body), 6))
        for row in range(len(body)):
            for k in range(6):
                velocity[row, k] = of_bodies[body[row], k]
    count = find_contacts(
        pose, rotation, velocity, half, kind, body, margin, horizon, rounded, found
    )
    if rounded:
        round_edges(pose, rotation, half, kind, found[: max(count, 0)])
    for row in range(count if len(body) else 0):
        found[row, 0] = body[int(found[row, 0]) - 1] + 1 if found[row, 0] else 0
        found[row, 1] = body[int(found[row, 1]) - 1] + 1
    return count


@kernel
def carried(own: Floats, body: Ints, bodies: Floats) -> Floats:
    """The poses of blocks that are fixed in the frames of their bodies."""
    pose, rotation = np.empty((len(own), 7)), np.empty((len(bodies), 9))
    fill_rotations(bodies, rotation)
    for row, at in enumerate(body):
        w, v, axis = bodies[at, 3], vector(bodies, at, 4), vector(own, row, 4)
        arm = to_table_axes(rotation, at, vector(own, row, 0))
        store(pose, row, 0, plus(vector(bodies, at, 0), arm))
        pose[row, 3] = w * own[row, 3] - dot(v, axis)
        store(pose, row, 4, plus(plus(times(axis, w), times(v, own[row, 3])), cross(v, axis)))
    return pose


@kernel
def fastest(velocity: Floats) -> float:
    """The largest speed of any body, or the largest move if these are displacements."""
    square = 0.0
    for row in range(len(velocity)):
        linear, angular = vector(velocity, row, 0), vector(velocity, row, 3)
        square = max(square, dot(linear, linear), LEVER**2 * dot(angular, angular))
    return float(np.sqrt(square))
