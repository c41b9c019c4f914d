"""The one hand: it holds a block rigidly, and moves it along a path."""

import mujoco
import numpy as np

from teeter.envs.core.arrays import Floats
from teeter.envs.core.block import BlockId
from teeter.envs.physics import stepping
from teeter.envs.physics.scene import Scene

# m/s and s. The hand's top speed, and how long it takes to reach or lose it.
SPEED, RAMP = 0.2, 0.05
# A gentle hand gives up once a block has resisted with this force (N) for this long (s).
FORCE_LIMIT, PATIENCE = 2.0, 0.03
# s. The step in which `fast` drags a block.
DRAG_STEP = 0.005
# kg and kg m2. The held block takes on the arm's inertia, which nothing on the table can budge.
_ARM = np.array([1e4, 1e4, 1e4, 100.0, 100.0, 100.0])
# s. Between looks at whether something has fallen.
_GLANCE = 0.02


class Hand:
    """A grip on one block of a scene. Left alone, it keeps the block still."""

    def __init__(self, scene: Scene, block: BlockId) -> None:
        self.scene = scene
        self._row = row = scene.start.row(block)
        self._dofs = slice(6 * row, 6 * row + 6)
        self.pose: Floats = scene.data.qpos[7 * row : 7 * row + 7]
        self._own_inertia = scene.model.dof_M0[self._dofs].copy()
        self._weight = np.array([0, 0, self._own_inertia[0] * scene.world.gravity, 0, 0, 0])
        scene.model.dof_armature[self._dofs] = _ARM
        scene.model.dof_M0[self._dofs] = self._own_inertia + _ARM
        scene.data.qfrc_applied[self._dofs] = self._weight
        self.stop()

    @property
    def load(self) -> Floats:
        """What other blocks did to the held one in the last step: force, then torque.

        The force is in the table's axes, and the torque in the block's own.
        """
        load: Floats = self.scene.data.qfrc_constraint[self._dofs]
        return load

    def move_to(self, pose: Floats, dt: float) -> None:
        """Take one step, at the end of which the block is in this pose."""
        data = self.scene.data
        velocity = np.zeros(6)
        velocity[:3] = pose[:3] - self.pose[:3]
        mujoco.mju_subQuat(velocity[3:], pose[3:], self.pose[3:])
        change = velocity / dt - data.qvel[self._dofs]
        data.qfrc_applied[self._dofs] = self._weight + (self._own_inertia + _ARM) * change / dt
        self.scene.pinned = None
        self.scene.step(dt)
        data.qfrc_applied[self._dofs] = self._weight

    def stop(self) -> None:
        """Keep the block where it is, through whatever steps follow."""
        self.scene.data.qvel[self._dofs] = 0
        self.scene.pinned = self._row

    def let_go(self) -> None:
        self.stop()
        self.scene.pinned = None
        model = self.scene.model
        model.dof_armature[self._dofs] = 0
        model.dof_M0[self._dofs] = self._own_inertia
        self.scene.data.qfrc_applied[self._dofs] = 0

    def drag(
        self, direction: Floats, distance: float, gently: bool, ramp: float = RAMP
    ) -> tuple[float, bool]:
        """Move in a straight line, and stop. Says how far the block got, and whether it stuck."""
        scene = self.scene
        dt = DRAG_STEP if scene.world.physics == "fast" else stepping.FINE
        start, along = self.pose.copy(), np.concatenate([direction, np.zeros(4)])
        travelled = speed = strained = glanced = 0.0
        gain = SPEED / ramp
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
