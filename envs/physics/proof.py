"""Proving that nothing will move, in place of waiting to see.

A static step is so long that inertia does nothing in it, so it ends where the contacts balance the
weights. That alone proves too little. A slender stack can be in balance and still buckle, and
one that settles can swing past its balance and over an edge. So the blocks are also leant on,
in the way that they were going, and must hardly give.
"""

import math

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.compiled import kernel, repeatedly
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics.bearing import LEVEL
from teeter.envs.physics.bodies import Bodies, bodies_of, fastest
from teeter.envs.physics.grip import NO_GRIP, Grip
from teeter.envs.physics.laws import LAWS, STATIC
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


class _Statics:
    """Static steps of some blocks, each from a standstill."""

    def __init__(self, blocks: Structure, world: World, bodies: Bodies, grip: Grip) -> None:
        self._blocks, self._bodies, self._grip = blocks, bodies, grip
        self._stack = stack_at(bodies, blocks.pose, world.down)
        self._down, self._run = self._stack.gravity.copy(), repeatedly(run)
        self.law, self.friction = _LAW, world.friction
        # The pose from which the last step began, and how many contacts it had.
        self._began: Floats | None = None
        self._contacts = 0

    def balance(self, pose: Floats, steps: int, settled: float, reach: float) -> Rest | None:
        """Take steps that are within reach, until one hardly moves."""
        stack = self._stack
        for _ in range(steps):
            if not self._step(pose, self._down, 0.0, 0.0):
                break
            pose, moved = stack.pose.copy(), fastest(stack.velocity) * STATIC
            if moved < settled:
                touching = stack.found[: self._contacts], stack.forces[: self._contacts]
                return Rest(self._blocks.at(pose), touching[0].copy(), touching[1].copy())
            if not moved <= reach:
                break
        return None

    def give(self, pose: Floats, pushes: Floats, along: float, across: float) -> float:
        """The furthest that a share of the pushes moves any block, as a share of its height."""
        solved = self._step(pose, pushes, along, across)
        return _most_give(pose, self._stack.velocity) if solved else math.inf

    def _step(self, pose: Floats, pushes: Floats, along: float, across: float) -> bool:
        stack, known = self._stack, self._contacts if pose is self._began else 0
        moving = stack.pose, stack.velocity, stack.acceleration, stack.gravity
        _stand_still(*moving, pose, self._down, pushes, along, across)
        given = self.law, self.friction, self._grip, TOLERANCE
        solved, self._contacts = self._run(stack, self._bodies, *given, 1, known)
        self._began = pose
        return solved > 0


def bed_in(blocks: Structure, world: World) -> Rest | None:
    """Close the gaps of a new structure without a shock, or give None if it finds no rest."""
    statics = _Statics(blocks, world, bodies_of(blocks), NO_GRIP)
    statics.law = _LAW._replace(margin=BEDDING_GAP)
    return statics.balance(blocks.pose, STEPS, SETTLED, BEDDING_REACH)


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
    statics = _Statics(blocks, world, bodies_of(blocks, world.rounded), grip)
    if (found := statics.balance(blocks.pose, STEPS, SETTLED, REACH)) is None:
        return None
    moving = np.zeros((len(blocks), 6)) if velocity is None else velocity
    least_tilt, pose = FAINTEST_TILT if doubted else LEAST_TILT, found.structure.pose
    pushes, tilt = _pushes(blocks.pose, pose, moving, world.gravity, least_tilt)
    if propped := _is_propped(found.contacts, found.forces):
        statics.friction *= PROPPED_FRICTION
        if (eased := statics.balance(pose, *EASING)) is None:
            return None
        pose = eased.structure.pose
    most = statics.give(pose, pushes, 1.0, 0.0) / tilt
    # What swings will come back the other way too, and what is propped up may slip off any way.
    if most <= MOST_GIVE and (propped or most > SUPPLE or fastest(moving)):
        most = max(most, statics.give(pose, pushes, -1.0, 0.0) / tilt)
    supple = most > SUPPLE  # Under the fainter push across, a tall tower's creep would count too.
    for share in (ACROSS, -ACROSS) if propped or supple else ():
        if most <= MOST_GIVE:
            most = max(most, statics.give(pose, pushes, 0.0, share) / (ACROSS * tilt))
    if not most <= MOST_GIVE:
        return None
    if supple:
        statics.friction = world.friction
        return statics.balance(found.structure.pose, SUPPLE_STEPS, SUPPLE_SETTLED, REACH)
    return found


@kernel
def _stand_still(
    pose: Floats,
    velocity: Floats,
    acceleration: Floats,
    gravity: Floats,
    at: Floats,
    down: Floats,
    pushes: Floats,
    along: float,
    across: float,
) -> None:
    """Put the blocks `at` a pose, and add these shares of the pushes to their gravity."""
    for i in range(len(pose)):
        for k in range(7):
            pose[i, k] = at[i, k]
        for k in range(6):
            velocity[i, k] = acceleration[i, k] = 0.0
        gravity[i, 0] = down[i, 0] + (along * pushes[i, 0] + across * pushes[i, 1])
        gravity[i, 1] = down[i, 1] + (along * pushes[i, 1] - across * pushes[i, 0])


@kernel
def _is_propped(contacts: Floats, forces: Floats) -> bool:
    """Whether any block pushes on the side of another."""
    propped = False
    for row in range(len(forces)):
        propped |= forces[row] > 0 and abs(contacts[row, 8]) < LEVEL
    return propped


@kernel
def _most_give(pose: Floats, velocity: Floats) -> float:
    most = 0.0
    for i in range(len(pose)):
        moved = fastest(velocity[i : i + 1]) * STATIC - _NOISE
        most = max(most, moved / max(pose[i, 2], LEAST_HEIGHT))
    return most


@kernel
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
