"""A table with a wrecking ball: a pendulum that strikes the base on which the blocks stand.

The base is the block with the lowest id. The ball touches nothing else, and the arm nothing at all.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import mujoco
import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.geometry import rotations
from teeter.envs.geometry.clearance import UP
from teeter.envs.physics import rest, stepping
from teeter.envs.physics.collision import COLUMNS
from teeter.envs.physics.engine import Engine
from teeter.envs.physics.modes import FINE
from teeter.envs.physics.mujoco_table import MujocoTable
from teeter.envs.physics.scene import Scene, World
from teeter.envs.physics.table import Report
from teeter.envs.render.views import DECIMALS, Actor, Motion

# m. From the pivot to the ball's centre.
ARM = 0.15
# m. Whatever its mass, the ball clears the table and meets a 30 mm base below its top.
RADIUS = 0.014
# Radians from the vertical at which the ball is let go.
RELEASE = math.pi / 2
# s. After the blow, the base has stopped sliding by then. That needs fine steps.
SLIDE = 0.15
# s. How long a video shows the ball held out before it is let go.
POISED = 0.6
# The ids under which a motion shows the apparatus.
BALL_ID, ARM_ID, PIVOT_ID = -2, -3, -4

# MuJoCo needs a friction above zero.
_FRICTIONLESS = 1e-4
# m. How thick the arm and its pivot are drawn.
_ARM_WIDTH, _PIVOT_WIDTH = 0.003, 0.01
_RED, _STEEL = (0.75, 0.1, 0.08), (0.3, 0.32, 0.35)
_NO_CONTACT = np.zeros((0, COLUMNS))


@dataclass(frozen=True)
class Pendulum:
    """The `Rig`: a ball on a weightless arm, hinged to a pivot that can be set up anywhere."""

    mass: float
    base_half: tuple[float, ...]

    def build(self, spec: mujoco.MjSpec) -> None:
        arm = spec.worldbody.add_body(mocap=True).add_body()
        arm.add_joint(type=mujoco.mjtJoint.mjJNT_HINGE, axis=[0, -1, 0])
        arm.add_geom(size=[RADIUS, 0, 0], pos=[0, 0, -ARM], mass=self.mass)

    def touches(self, engine: Engine) -> Floats:
        data = engine.data
        ball, centre, axes = data.geom_xpos[-1], data.xpos[1], data.xmat[1].reshape(3, 3)
        own = ((ball - centre) @ axes).tolist()
        out = [x - max(-half, min(half, x)) for x, half in zip(own, self.base_half, strict=True)]
        distance = math.hypot(*out)
        if not 0 < distance < RADIUS:
            return _NO_CONTACT
        normal, gap = axes @ out / distance, distance - RADIUS
        point = ball - normal * (RADIUS + gap / 2)
        return np.array([[1, engine.room + 1, gap, *point, *normal]])


class Ball:
    """The pendulum of a scene, pulled back from the side of the base that faces `outward`."""

    def __init__(self, scene: Scene, outward: Floats) -> None:
        self.scene = scene
        base = scene.start.where(np.array([0]))
        # Hanging straight down, the ball just touches the middle of the side.
        reach = base.reach(outward[None, None])[0, 0] + RADIUS
        self._pivot = base.position[0] + outward * reach + UP * ARM
        self._facing = rotations.yaw(math.atan2(outward[1], outward[0]))
        scene.data.mocap_pos[0], scene.data.mocap_quat[0] = self._pivot, self._facing
        scene.data.qpos[-1] = RELEASE
        scene.before_step = self._catch

    @property
    def speed(self) -> float:
        """Toward the base."""
        return float(-self.scene.data.qvel[-1] * ARM)

    def descend(self) -> None:
        """Let go, and step until the ball has reached the base."""
        while self.scene.data.qpos[-1] > 0:
            self.scene.step(FINE)

    def strike(self) -> None:
        """Take the step in which the ball hands its momentum on, without friction.

        A blow is too brief for friction to take any of it. Left on, MuJoCo's friction would throw
        the base and the tower upward: `stepping` cancels that lift only where a slip has begun.
        """
        stepping.configure(self.scene.engine, FINE, _FRICTIONLESS)
        self.scene.step(FINE)
        stepping.configure(self.scene.engine, FINE, self.scene.world.friction)

    def shown_in(self, motion: Motion) -> Motion:
        """The scene's own motion, with the apparatus added and a pause before the release."""
        # The scene's first keyframe is from before the ball was pulled back.
        angles = [RELEASE, *(float(keyframe[-1]) for keyframe in self.scene.keyframes[1:])]
        swings = np.array([rotations.about((0, -angle, 0)) for angle in angles])
        turns = rotations.compose(self._facing, swings)
        to_ball = -ARM * rotations.matrices(turns)[:, :, 2]

        def on_arm(share: float) -> list[tuple[float, ...]]:
            poses = np.hstack([self._pivot + share * to_ball, turns]).round(DECIMALS)
            return [tuple(pose) for pose in poses.tolist()]

        parts = (
            (BALL_ID, "sphere", (2 * RADIUS,) * 3, on_arm(1), _RED),
            (ARM_ID, "cylinder", (_ARM_WIDTH, _ARM_WIDTH, ARM), on_arm(0.5), _STEEL),
            (PIVOT_ID, "sphere", (_PIVOT_WIDTH,) * 3, on_arm(0)[:1], _STEEL),
        )
        names = "id", "shape", "size", "poses", "colour"
        apparatus = [Actor.model_validate(dict(zip(names, part, strict=True))) for part in parts]
        return Motion(
            actors=[_with_first_pose_twice(actor) for actor in (*motion.actors, *apparatus)],
            times=[0.0, *(POISED + time for time in motion.times)],
        )

    def _catch(self, dt: float) -> None:
        """There is one blow: the player stops the ball as it swings back through the vertical."""
        angle, rate = self.scene.data.qpos[-1], self.scene.data.qvel[-1]
        if rate > 0 and angle + rate * dt >= 0:
            self.scene.data.qpos[-1] = self.scene.data.qvel[-1] = 0


class PendulumTable(MujocoTable):
    def __init__(
        self, world: World, hand_error: float, rng: np.random.Generator, ball_mass: float
    ) -> None:
        super().__init__(world, hand_error, rng)
        self.ball_mass = ball_mass

    @contextmanager
    def pull_back(self, outward: Floats) -> Iterator[Ball]:
        """A scene of the table as it stands, with the arm set up wherever the base now is."""
        with self.stage(Pendulum(self.ball_mass, tuple(self.structure.size[0] / 2))) as scene:
            yield Ball(scene, outward)

    def swing(self, outward: Floats) -> Report:
        """Let the ball go at the side of the base that faces this way, and wait for rest."""
        with self.pull_back(outward) as ball:
            ball.descend()
            ball.strike()
            rest.run(ball.scene, SLIDE)
            report = self.conclude(ball.scene)
            if self.motions is not None:
                self.motions[-1] = ball.shown_in(self.motions[-1])
        return report


def _with_first_pose_twice(actor: Actor) -> Actor:
    poses = actor.poses
    return actor if len(poses) == 1 else actor.model_copy(update={"poses": [poses[0], *poses]})
