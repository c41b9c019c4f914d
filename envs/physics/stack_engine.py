"""The compiled solver, as an `Engine`."""

import math

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.compiled import repeatedly
from teeter.envs.geometry.points import Point
from teeter.envs.physics.bodies import Bodies, fastest
from teeter.envs.physics.grip import Grip
from teeter.envs.physics.laws import Law
from teeter.envs.physics.solver import stack

# A step of still bodies is solved once each has less than this share of its weight unbalanced.
TOLERANCE = 1e-4
# While they move, the force that is left may be one that would change a free body's speed by this
# share of the fastest one's. Contacts take nearly all of it, so speeds are off by about 0.2 %.
SLACK = 0.25
# It is never more than this share of the friction on a body that carries nothing. With three times
# as much, a block slides 3 % too far.
LOOSEST = 0.25


class StackEngine:
    # s. Until this time, moving bodies get no slack.
    exact_until = 0.0

    def __init__(self, bodies: Bodies, pose: Floats, down: Point, time: float) -> None:
        self._bodies, self._stack = bodies, stack.stack_at(bodies, pose, down)
        self.pose, self.velocity = self._stack.pose, self._stack.velocity
        self.applied, self.reaction = self._stack.applied, self._stack.reaction
        self.time, self._contacts = time, 0
        self._run, self._gravity = repeatedly(stack.run), math.hypot(*down)

    def lend_inertia(self, row: int, inertia: Floats) -> None:
        self._stack.lent[row] = inertia

    def run(self, law: Law, friction: float, grip: Grip, steps: int) -> int:
        slack = SLACK * fastest(self.velocity) / (self._gravity * law.dt)
        loosest = LOOSEST * friction * (self.time >= self.exact_until)
        tolerance = max(TOLERANCE, min(slack, loosest))
        moving = self._stack, self._bodies
        taken, self._contacts = self._run(*moving, law, friction, grip, tolerance, steps, 0)
        self.time += taken * law.dt
        return steps - taken

    def contacts(self) -> tuple[Floats, Floats]:
        return self._stack.found[: self._contacts], self._stack.forces[: self._contacts]

    def save(self) -> tuple[Floats, ...]:
        motion = self.pose, self.velocity, self._stack.acceleration, np.array(self.time)
        return tuple(part.copy() for part in motion)

    def restore(self, saved: tuple[Floats, ...]) -> None:
        self.pose[:], self.velocity[:], self._stack.acceleration[:], time = saved
        self.time = float(time)

    def check(self) -> None:
        """A step that goes wrong is not taken."""
