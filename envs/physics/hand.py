"""The one hand: it holds a block, and moves it along a path."""

import mujoco
import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.geometry.block import BlockId
from teeter.envs.physics.modes import DRAG
from teeter.envs.physics.scene import Scene

# m/s and s. The hand's top speed, and how long it takes to reach or lose it.
SPEED, RAMP = 0.2, 0.05
# A gentle hand gives up once a block has resisted with this force (N) for this long (s).
FORCE_LIMIT, PATIENCE = 2.0, 0.03
# N/m and N m/rad. A firm grip is about as stiff as a contact. Stiffer ones upset the solver.
_FIRM = np.array([1e5, 1e5, 1e5, 200.0, 200.0, 200.0])
# While dragging, fingers give way to a rise or a tilt. A firm grip would wedge even a loose block
# on the first slope of a twentieth of a millimetre.
_GIVE_UPWARD, _GIVE_TILT = 500.0, 0.3
# s. Damping over stiffness, which is about critical for a block in those fingers.
_DAMPING = 0.012
# s. Between looks at whether something has fallen.
_GLANCE = 0.02


class Hand:
    """A grip on one block of a scene. It bears the block's weight, and left alone keeps it still.

    The grip is a damped spring to where the hand is. It is solved implicitly, together with the
    contacts, by lending the block the inertia that such a spring has over one step.
    """

    def __init__(self, scene: Scene, block: BlockId) -> None:
        self.scene = scene
        self._row = scene.start.row(block)
        self._dofs = slice(6 * self._row, 6 * self._row + 6)
        self.pose: Floats = scene.pose[self._row]
        self.drag_step = scene.world.mode.step(DRAG)
        self._inertia = scene.model.dof_M0[self._dofs].copy()
        self._weight = np.array([0, 0, self._inertia[0] * scene.world.gravity, 0, 0, 0])
        self._stiffness = _FIRM.copy()
        self._target, self._shift = self.pose.copy(), np.zeros(6)
        scene.before_step = self._pull

    @property
    def load(self) -> Floats:
        """What other blocks did to the held one in the last step: force, then torque.

        The force is in the table's axes, and the torque in the block's own.
        """
        load: Floats = self.scene.data.qfrc_constraint[self._dofs]
        return load

    def move_to(self, pose: Floats, dt: float) -> None:
        """Take one step, at the end of which the hand is in this pose."""
        self._shift, self._target = _between(self._target, pose), pose.copy()
        self.scene.step(dt)
        self._shift = np.zeros(6)

    def loosen(self, bearing_weight: bool = True) -> None:
        """Give way upward and in tilt from now on. A fingertip does not bear the weight either."""
        level_axes = np.abs(self.scene.start.rotation[self._row, 2]) < 0.7
        self._stiffness[2], self._stiffness[3:][level_axes] = _GIVE_UPWARD, _GIVE_TILT
        self._weight *= bearing_weight

    def stop(self) -> None:
        self.scene.velocity[self._row] = 0

    def let_go(self) -> None:
        self.stop()
        self.scene.before_step = None
        self._apply(np.zeros(6), np.zeros(6))

    def _pull(self, dt: float) -> None:
        velocity = self.scene.velocity[self._row]
        stretch = _between(self.pose, self._target) - velocity * dt
        force = self._stiffness * (stretch + _DAMPING * (self._shift / dt - velocity))
        self._apply(self._weight + force, self._stiffness * dt * (dt + _DAMPING))

    def _apply(self, force: Floats, inertia: Floats) -> None:
        self.scene.data.qfrc_applied[self._dofs] = force
        self.scene.model.dof_armature[self._dofs] = inertia
        self.scene.model.dof_M0[self._dofs] = self._inertia + inertia

    def drag(
        self, direction: Floats, distance: float, gently: bool, ramp: float = RAMP
    ) -> tuple[float, bool]:
        """Move in a straight line, and stop. Says how far the block got, and whether it stuck."""
        scene, dt = self.scene, self.drag_step
        start, along = self.pose.copy(), np.concatenate([direction, np.zeros(4)])
        travelled = speed = strained = glanced = 0.0
        gain = SPEED / ramp
        self.loosen()
        while speed > 0 or (travelled < distance and strained < PATIENCE):
            room = distance - travelled
            braking = 0.0 if strained >= PATIENCE else (2 * gain * room) ** 0.5
            speed = min(max(min(speed + gain * dt, SPEED, braking), speed - gain * dt), room / dt)
            travelled = min(distance, travelled + speed * dt)
            self.move_to(start + along * travelled, dt)
            if gently and strained < PATIENCE:
                strained = strained + dt if -self.load[:3] @ direction > FORCE_LIMIT else 0.0
            if not scene.world.plays_on and scene.time >= glanced + _GLANCE:
                glanced = scene.time
                if scene.fallen():
                    break
        self.stop()
        return travelled, strained >= PATIENCE and travelled < distance


def _between(start: Floats, end: Floats) -> Floats:
    """The shift, and the turn about the block's own axes, from one pose to another."""
    change = np.zeros(6)
    change[:3] = end[:3] - start[:3]
    mujoco.mju_subQuat(change[3:], end[3:], start[3:])
    return change
