"""Proving that nothing will move, in place of waiting to see.

A static step is so long that inertia does nothing in it, so it ends where the contacts balance the
weights. That alone proves too little. A slender stack can be in balance and still buckle, and
one that settles can swing past its balance and over an edge. So the blocks are also leant on,
in the way that they were going, and must hardly give.
"""

import math
from typing import NamedTuple

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.compiled import kernel
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics.bodies import Bodies, bodies_of, fastest
from teeter.envs.physics.grip import NO_GRIP, Grip
from teeter.envs.physics.laws import LAWS, Law
from teeter.envs.physics.modes import STATIC
from teeter.envs.physics.scene import Scene, World
from teeter.envs.physics.solver.stack import run, stack_at

# The share of a block's weight that a static step may leave unbalanced.
TOLERANCE = 1e-4
# m. Blocks are in balance once a static step moves none of them this far.
SETTLED = 2e-4
# There is no proof if that takes more steps than this, or if a block goes further (m) in one.
STEPS, REACH = 4, 1e-3
# m. A new structure may have gaps this wide, and its blocks may go this far as they close.
BEDDING_GAP, BEDDING_REACH = 1.5e-3, 1e-2
# Radians. The blocks are leant on as if the table were tilted this far, and further for a block
# that has settled sideways or is moving: by the root of its shift over `SWAY_LENGTH`, and of twice
# the height that its speed could climb over `SPEED_LENGTH`.
LEAST_TILT, SWAY_LENGTH, SPEED_LENGTH = 0.001, 2.0, 0.05
# Under that tilt, no block may lean by more than this share of it. At 1, the stack would buckle.
MOST_GIVE = 0.6
# A stack that gives more than this may be weaker still across the push. It is tried that way too,
# with this share of the tilt.
SUPPLE, ACROSS = 0.3, 0.25
# m. A block that is lower than this may give as much as one at this height.
LEAST_HEIGHT = 0.1
# s. A moving block is pushed toward where it will be in this long.
_AHEAD = 0.05
# m. So small a move is the solver's own error.
_NOISE = 1e-6
_LAW = LAWS[STATIC]


class Rest(NamedTuple):
    """Where the blocks ended, their contacts there, and each contact's normal force."""

    structure: Structure
    contacts: Floats
    forces: Floats


def as_it_is(scene: Scene) -> Rest:
    return Rest(scene.structure, *scene.engine.contacts())


def bed_in(blocks: Structure, world: World) -> Rest | None:
    """Close the gaps of a new structure without a shock, or give None if it finds no rest."""
    law = _LAW._replace(margin=BEDDING_GAP)
    return _balance(blocks, bodies_of(blocks), world, NO_GRIP, law, BEDDING_REACH)


def prove_rest(
    blocks: Structure,
    world: World,
    velocity: Floats | None = None,
    grip: Grip = NO_GRIP,
    least_tilt: float = LEAST_TILT,
) -> Rest | None:
    """Where the blocks come to rest, or None if they may not."""
    bodies = bodies_of(blocks, world.rounded)
    rest = _balance(blocks, bodies, world, grip, _LAW, REACH)
    if rest is None:
        return None
    pose, moving = rest.structure.pose, np.zeros((len(blocks), 6)) if velocity is None else velocity
    pushes, tilt = _pushes(blocks.pose, pose, moving, world.gravity, least_tilt)

    def give(push: Floats, share: float = 1.0) -> float:
        stack = stack_at(bodies, pose, world.down)
        stack.gravity[:] += share * push
        solved, _ = run(stack, bodies, _LAW, world.friction, grip, TOLERANCE, 1)
        return _gives(pose, stack.velocity) / abs(share * tilt) if solved else math.inf

    most = give(pushes)
    if most <= MOST_GIVE and velocity is not None:  # What swings will come back the other way too.
        most = max(most, give(pushes, -1.0))
    if SUPPLE < most <= MOST_GIVE:
        across = pushes[:, [1, 0, 2]] * (1, -1, 0)
        most = max(give(across, ACROSS), give(across, -ACROSS))
    return rest if most <= MOST_GIVE else None


def _balance(
    blocks: Structure, bodies: Bodies, world: World, grip: Grip, law: Law, reach: float
) -> Rest | None:
    """Take static steps, each from a standstill and within `reach`, until one hardly moves."""
    pose = blocks.pose
    for _ in range(STEPS):
        stack = stack_at(bodies, pose, world.down)
        solved, count = run(stack, bodies, law, world.friction, grip, TOLERANCE, 1)
        pose, moved = stack.pose, fastest(stack.velocity) * STATIC
        if not solved or moved > reach:
            return None
        if moved < SETTLED:
            return Rest(blocks.at(pose), stack.found[:count], stack.forces[:count])
    return None


@kernel
def _pushes(
    start: Floats, rest: Floats, velocity: Floats, gravity: float, least: float
) -> tuple[Floats, float]:
    """What to add to each block's gravity so as to lean on it, and the steepest of those tilts."""
    pushes, steepest = np.zeros((len(start), 3)), _NOISE
    for i in range(len(start)):
        x, y = rest[i, 0] - start[i, 0], rest[i, 1] - start[i, 1]
        sway, speed = math.hypot(x, y), math.hypot(velocity[i, 0], velocity[i, 1])
        # A stack that is perfectly balanced is going nowhere, and is pushed askew.
        x, y = x + velocity[i, 0] * _AHEAD + 1e-12, y + velocity[i, 1] * _AHEAD + 1e-12
        tilt = least + _NOISE + math.sqrt(sway / SWAY_LENGTH + speed**2 / (gravity * SPEED_LENGTH))
        scale, steepest = tilt * gravity / math.hypot(x, y), max(steepest, tilt)
        pushes[i, 0], pushes[i, 1] = x * scale, y * scale
    return pushes, steepest


@kernel
def _gives(pose: Floats, velocity: Floats) -> float:
    """The furthest that a static step moved any block, as a share of its height."""
    most = 0.0
    for i in range(len(pose)):
        moved = fastest(velocity[i : i + 1]) * STATIC - _NOISE
        most = max(most, moved / max(pose[i, 2], LEAST_HEIGHT))
    return most
