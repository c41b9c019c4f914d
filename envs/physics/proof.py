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
from teeter.envs.compiled import kernel, part
from teeter.envs.geometry.points import Point, length
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics.bearing import LEVEL
from teeter.envs.physics.bodies import Bodies, bodies_of, fastest
from teeter.envs.physics.grip import NO_GRIP, Grip
from teeter.envs.physics.laws import LAWS, STATIC, Law
from teeter.envs.physics.scene import Rest, World
from teeter.envs.physics.solver.stack import run, stack_at

# The share of a block's weight that a static step may leave unbalanced.
TOLERANCE = 1e-4
# m. Blocks are in balance once a static step moves none of them this far. A supple stack nears its
# balance, or leaves it, by many small steps, so it is followed until they are smaller still.
SETTLED, SUPPLE_SETTLED = 2e-4, 2e-5
# There is no proof if that takes more steps than this, or if a block goes further (m) in one.
STEPS, SUPPLE_STEPS, REACH = 4, 8, 1e-3
# m. A new structure may have gaps this wide, and its blocks may go this far as they close.
BEDDING_GAP, BEDDING_REACH = 1.5e-3, 1e-2
# Radians. The blocks are leant on as if the table were tilted this far, and further for a block
# that has settled sideways or is moving: by the root of its shift over `SWAY_LENGTH`, and of twice
# the height that its speed could climb over `SPEED_LENGTH`.
LEAST_TILT, SWAY_LENGTH, SPEED_LENGTH = 0.001, 2.0, 0.05
# Radians. The solver would overlook a fainter tilt, and find that nothing gives.
FAINTEST_TILT = 2 * TOLERANCE
# A static step lets a sliding contact jam, and so overrates friction between neighbours. Blocks
# that prop each other are therefore leant on with only this share of their friction.
PROPPED_FRICTION = 0.9
# A block that was pushed against a neighbour then springs back, which is no giving way. So they
# first find their balance again, within these limits for the steps, the last move and the reach.
EASING = 8, 1e-4, 3e-3
# Under the tilt, no block may lean by more than this share of it. At 1, the stack would buckle.
MOST_GIVE = 0.6
# A stack that gives more than this is supple, and may be weaker still in another direction. It is
# also pushed back, and across with this share of the tilt.
SUPPLE, ACROSS = 0.2, 0.25
# m. A block that is lower than this may give as much as one at this height.
LEAST_HEIGHT = 0.1
# s. A moving block is pushed toward where it will be in this long.
_AHEAD = 0.05
# m. So small a move is the solver's own error.
_NOISE = 1e-6
_LAW = LAWS[STATIC]
# For a plain 1, numba would compile the solver again.
_ONCE: int = np.intp(1)  # type: ignore[assignment]


class _Setting(NamedTuple):
    down: Point
    friction: float
    grip: Grip


# Whether there is a rest, and then its poses, contacts and forces.
_Found = tuple[bool, Floats, Floats, Floats]


def bed_in(blocks: Structure, world: World) -> Rest | None:
    """Close the gaps of a new structure without a shock, or give None if it finds no rest."""
    setting, law = _Setting(world.down, world.friction, NO_GRIP), _LAW._replace(margin=BEDDING_GAP)
    limits = STEPS, SETTLED, BEDDING_REACH
    return _rest(blocks, *_balance(bodies_of(blocks), blocks.pose, setting, law, limits))


def prove_rest(
    blocks: Structure,
    world: World,
    velocity: Floats | None = None,
    grip: Grip = NO_GRIP,
    doubted: bool = False,
) -> Rest | None:
    """Where the blocks come to rest, or None if they may not.

    A scene that was `doubted` has been watched as it settled, and needs no reserve beyond its sway.
    """
    least_tilt = FAINTEST_TILT if doubted else LEAST_TILT
    bodies, setting = bodies_of(blocks, world.rounded), _Setting(world.down, world.friction, grip)
    moving = np.zeros((len(blocks), 6)) if velocity is None else velocity
    return _rest(blocks, *_prove(bodies, blocks.pose, moving, setting, least_tilt))


def _rest(blocks: Structure, found: bool, pose: Floats, *touching: Floats) -> Rest | None:
    return Rest(blocks.at(pose), *touching) if found else None


@kernel
def _prove(
    bodies: Bodies, start: Floats, velocity: Floats, setting: _Setting, least_tilt: float
) -> _Found:
    found = _balance(bodies, start, setting, _LAW, (STEPS, SETTLED, REACH))
    balanced, pose, contacts, forces = found
    if not balanced:
        return found
    pushes, tilt = _pushes(start, pose, velocity, length(setting.down), least_tilt)
    propped, leant, eased = _is_propped(contacts, forces), setting, pose
    if propped:
        leant = _Setting(setting.down, setting.friction * PROPPED_FRICTION, setting.grip)
        balanced, eased, _, _ = _balance(bodies, pose, leant, _LAW, EASING)
    most = _give(bodies, eased, leant, pushes, 1.0, 0.0) / tilt if balanced else math.inf
    # What swings will come back the other way too, and what is propped up may slip off any way.
    if most <= MOST_GIVE and (propped or most > SUPPLE or fastest(velocity)):
        most = max(most, _give(bodies, eased, leant, pushes, -1.0, 0.0) / tilt)
    supple = most > SUPPLE  # Under the fainter push across, a tall tower's creep would count too.
    if most <= MOST_GIVE and (propped or supple):
        for share in (ACROSS, -ACROSS):
            most = max(most, _give(bodies, eased, leant, pushes, 0.0, share) / (ACROSS * tilt))
    if supple and most <= MOST_GIVE:
        return _balance(bodies, pose, setting, _LAW, (SUPPLE_STEPS, SUPPLE_SETTLED, REACH))
    return most <= MOST_GIVE, pose, contacts, forces


@kernel
def _balance(
    bodies: Bodies, pose: Floats, setting: _Setting, law: Law, limits: tuple[int, float, float]
) -> _Found:
    """Take static steps, each from a standstill and within reach, until one hardly moves."""
    steps, settled, reach = limits
    for _ in range(steps):
        stack = stack_at(bodies, pose, setting.down)
        solved, count = run(stack, bodies, law, setting.friction, setting.grip, TOLERANCE, _ONCE)
        pose, moved = stack.pose, fastest(stack.velocity) * STATIC
        if not solved or not settled <= moved <= reach:
            break
    return solved > 0 and moved < settled, pose, stack.found[:count], stack.forces[:count]


@part
def _is_propped(contacts: Floats, forces: Floats) -> bool:
    """Whether any block pushes on the side of another."""
    propped = False
    for row in range(len(forces)):
        propped |= forces[row] > 0 and abs(contacts[row, 8]) < LEVEL
    return propped


@part
def _give(
    bodies: Bodies, pose: Floats, setting: _Setting, pushes: Floats, along: float, across: float
) -> float:
    """The furthest that a share of the pushes moves any block, as a share of its height."""
    stack, most = stack_at(bodies, pose, setting.down), 0.0
    for i in range(len(pose)):
        stack.gravity[i, 0] += along * pushes[i, 0] + across * pushes[i, 1]
        stack.gravity[i, 1] += along * pushes[i, 1] - across * pushes[i, 0]
    if not run(stack, bodies, _LAW, setting.friction, setting.grip, TOLERANCE, _ONCE)[0]:
        return math.inf
    for i in range(len(pose)):
        moved = fastest(stack.velocity[i : i + 1]) * STATIC - _NOISE
        most = max(most, moved / max(pose[i, 2], LEAST_HEIGHT))
    return most


@part
def _pushes(
    start: Floats, rest: Floats, velocity: Floats, gravity: float, least: float
) -> tuple[Floats, float]:
    """What to add to each block's gravity so as to lean on it, and the steepest of those tilts."""
    pushes, steepest = np.zeros((len(start), 3)), least
    for i in range(len(start)):
        x, y = rest[i, 0] - start[i, 0], rest[i, 1] - start[i, 1]
        sway, speed = math.hypot(x, y), math.hypot(velocity[i, 0], velocity[i, 1])
        # A stack that is perfectly balanced is going nowhere, and is pushed askew.
        x, y = x + velocity[i, 0] * _AHEAD + 1e-12, y + velocity[i, 1] * _AHEAD + 1e-12
        tilt = least + math.sqrt(sway / SWAY_LENGTH + speed**2 / (gravity * SPEED_LENGTH))
        scale, steepest = tilt * gravity / math.hypot(x, y), max(steepest, tilt)
        pushes[i, 0], pushes[i, 1] = x * scale, y * scale
    return pushes, steepest
