"""A grip: a damped spring from a body to where the hand is.

It is solved implicitly, together with the contacts, by lending the body the inertia that such a
spring has over one step.
"""

from typing import NamedTuple

import mujoco
import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.compiled import kernel
from teeter.envs.physics.frames import displacement

# s. Damping over stiffness, which is about critical for a block in the fingers.
_DAMPING = 0.012


class Grip(NamedTuple):
    row: int
    # Along the table's axes, and then about the body's own.
    stiffness: Floats
    # N. What the hand bears of the body's weight.
    weight: float
    # The hand's pose at the end of the step, and how it shifts and turns in the step.
    target: Floats
    shift: Floats


NO_GRIP = Grip(-1, np.zeros(6), 0.0, np.zeros(7), np.zeros(6))


@kernel
def pull(
    grip: Grip, stretch: Floats, velocity: Floats, dt: float, force: Floats, inertia: Floats
) -> None:
    """Fill in one step's force and torque on the held body, and the inertia that it is lent."""
    for k in range(6):
        damped = _DAMPING * (grip.shift[k] / dt - velocity[k])
        force[k] = grip.stiffness[k] * (stretch[k] - velocity[k] * dt + damped)
        inertia[k] = grip.stiffness[k] * dt * (dt + _DAMPING)
    force[2] += grip.weight


@kernel
def aim(target: Floats, shift: Floats, pose: Floats) -> bool:
    """Give a grip this pose as its `target`, and the `shift` to it. Says whether it has moved."""
    moved, moves = displacement(target, pose), False
    for k in range(7):
        moves |= target[k] != pose[k]
        target[k] = pose[k]
    for k in range(6):
        shift[k] = moved[k]
    return moves


def between(start: Floats, end: Floats) -> Floats:
    """The shift, and the turn about the block's own axes, from one pose to another."""
    change = np.empty(6)
    change[:3] = end[:3] - start[:3]
    mujoco.mju_subQuat(change[3:], end[3:], start[3:])
    return change
