"""The one hand: it holds a block, and moves it along a path."""

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.geometry.block import BlockId
from teeter.envs.physics.grip import NO_GRIP, Grip, aim
from teeter.envs.physics.laws import DRAG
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
# s. Between looks at whether something has fallen.
_GLANCE = 0.02


class Hand:
    """A grip on one block of a scene. It bears its weight, and left alone keeps it still."""

    def __init__(self, scene: Scene, block: BlockId) -> None:
        self.scene = scene
        self._row = row = scene.start.row(block)
        weight = float(scene.start.mass[row]) * scene.world.gravity
        scene.grip = Grip(row, _FIRM.copy(), weight, self.pose.copy(), np.zeros(6))

    @property
    def pose(self) -> Floats:
        pose: Floats = self.scene.pose[self._row]
        return pose

    @property
    def load(self) -> Floats:
        """What other blocks did to the held one in the last step: force, then torque.

        The force is in the table's axes, and the torque in the block's own.
        """
        load: Floats = self.scene.engine.reaction[self._row]
        return load

    def move_to(self, pose: Floats, dt: float) -> None:
        """Take one step, at the end of which the hand is in this pose."""
        grip = self.scene.grip
        self.scene.step(dt, hand_moves=aim(grip.target, grip.shift, pose))
        grip.shift.fill(0)

    def loosen(self, bearing_weight: bool = True) -> None:
        """Give way upward and in tilt from now on. A fingertip does not bear the weight either."""
        grip, level_axes = self.scene.grip, np.abs(self.scene.start.rotation[self._row, 2]) < 0.7
        grip.stiffness[2], grip.stiffness[3:][level_axes] = _GIVE_UPWARD, _GIVE_TILT
        self.scene.grip = grip._replace(weight=grip.weight * bearing_weight)

    def stop(self) -> None:
        self.scene.velocity[self._row] = 0

    def let_go(self) -> None:
        self.stop()
        self.scene.grip = NO_GRIP

    def drag(
        self, direction: Floats, distance: float, gently: bool, ramp: float = RAMP, dt: float = DRAG
    ) -> tuple[float, bool]:
        """Move in a straight line, and stop. Says how far the block got, and whether it stuck."""
        scene, dt = self.scene, self.scene.world.mode.step(dt)
        start, along = self.pose.copy(), np.concatenate([direction, np.zeros(4)])
        travelled = speed = strained = glanced = 0.0
        gain, ahead = SPEED / ramp, direction.tolist()
        self.loosen()
        while speed > 0 or (travelled < distance and strained < PATIENCE):
            room = distance - travelled
            braking = 0.0 if strained >= PATIENCE else (2 * gain * room) ** 0.5
            speed = min(max(min(speed + gain * dt, SPEED, braking), speed - gain * dt), room / dt)
            travelled = min(distance, travelled + speed * dt)
            self.move_to(start + along * travelled, dt)
            if gently and strained < PATIENCE:
                strained = strained + dt if self._resists(ahead) > FORCE_LIMIT else 0.0
            if scene.time >= glanced + _GLANCE:
                glanced = scene.time
                if scene.stops():
                    break
        self.stop()
        return travelled, strained >= PATIENCE and travelled < distance

    def _resists(self, direction: list[float]) -> float:
        """With what force, against this direction."""
        x, y, z, *_ = self.load.tolist()
        return -float(x * direction[0] + y * direction[1] + z * direction[2])
