"""What steps a scene: MuJoCo, or a compiled solver of the same problem."""

from typing import Protocol

from teeter.envs.arrays import Floats
from teeter.envs.physics.grip import Grip
from teeter.envs.physics.laws import Law


class Engine(Protocol):
    """Bodies, one a row. Linear parts are in the table's axes, and angular ones in their own."""

    pose: Floats
    velocity: Floats
    applied: Floats  # Force and torque from outside, which stay until they are changed.
    reaction: Floats  # Force and torque from the last step's contacts.

    @property
    def time(self) -> float: ...

    def lend_inertia(self, row: int, inertia: Floats) -> None:
        """Make a body harder to move along and about each axis, by this much more than it is."""

    def run(self, law: Law, friction: float, grip: Grip, steps: int) -> int:
        """Take these many steps. Says how many it could not solve, and has left for MuJoCo."""

    def contacts(self) -> tuple[Floats, Floats]:
        """The last step's contacts, and each one's normal force."""

    def save(self) -> tuple[Floats, ...]:
        """All that `restore` needs."""

    def restore(self, saved: tuple[Floats, ...]) -> None: ...

    def check(self) -> None:
        """Raise `SimulationError` if any step so far has gone wrong."""
