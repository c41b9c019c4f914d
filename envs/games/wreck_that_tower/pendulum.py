"""A table with a wrecking ball: a pendulum that strikes the base on which the blocks stand.

The base is the block with the lowest id. The ball touches nothing else, and the arm nothing at all.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

import mujoco
import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.compiled import repeatedly
from teeter.envs.games.wreck_that_tower.shove import Setup, shove
from teeter.envs.geometry import rotations
from teeter.envs.geometry.block import Block
from teeter.envs.geometry.clearance import UP
from teeter.envs.geometry.falling import MAX_LEAN
from teeter.envs.geometry.points import Point
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics.laws import FINE
from teeter.envs.physics.mujoco_engine import MujocoEngine
from teeter.envs.physics.mujoco_table import MujocoTable
from teeter.envs.physics.scene import KEYFRAME, Scene, World, lean_and_drop
from teeter.envs.physics.stack_engine import StackEngine
from teeter.envs.physics.table import Report
from teeter.envs.physics.wait import DROPPED
from teeter.envs.render.views import DECIMALS, Actor, Motion

# m. From the pivot to the ball's centre.
ARM = 0.15
# m. Whatever its mass, the ball clears the table and meets a 30 mm base below its top.
RADIUS = 0.014
# Radians from the vertical at which the ball is let go.
RELEASE = math.pi / 2
# s. The blow is over by then.
BLOW = 0.007
# s. So is the base's slide. Solved as roughly as other motions, it would end up to 0.2 mm off.
SLIDE = 0.2
# s. The tower's first wobble is over by then.
WOBBLE = 0.28
# s. Longer steps would damp that wobble, which is the one that topples the tower. So `quick` takes
# fine ones for the first of these times, and up to the second while a block rocks.
LEAST_WOBBLE, LONGEST_WOBBLE = 0.2, 0.6
# s. A block that rocks is upright for less than this, as it goes from one edge to the other.
UPRIGHT = 0.1
# s. How long a video takes to bring the ball back to the vertical, once it is no longer simulated.
RETURN = 0.19
# s. How long a video shows the ball held out before it is let go.
POISED = 0.6
# The ids under which a motion shows the apparatus.
BALL_ID, ARM_ID, PIVOT_ID = -2, -3, -4

# m. How thick the arm and its pivot are drawn.
_ARM_WIDTH, _PIVOT_WIDTH = 0.003, 0.01
_RED, _STEEL = (0.75, 0.1, 0.08), (0.3, 0.32, 0.35)


@dataclass(frozen=True)
class Pendulum:
    """The `Rig`: a ball on a weightless arm, hinged to a pivot that can be set up anywhere."""

    mass: float
    base_half: Point

    def build(self, spec: mujoco.MjSpec) -> None:
        arm = spec.worldbody.add_body(mocap=True).add_body()
        arm.add_joint(type=mujoco.mjtJoint.mjJNT_HINGE, axis=[0, -1, 0])
        arm.add_geom(size=[RADIUS, 0, 0], pos=[0, 0, -ARM], mass=self.mass)

    def touch(self, engine: MujocoEngine, found: Floats) -> int:
        data = engine.data
        ball, centre, axes = data.geom_xpos[-1], data.xpos[1], data.xmat[1].reshape(3, 3)
        own = ((ball - centre) @ axes).tolist()
        out = [x - max(-half, min(half, x)) for x, half in zip(own, self.base_half, strict=True)]
        distance = math.hypot(*out)
        if not 0 < distance < RADIUS:
            return 0
        normal, gap = axes @ out / distance, distance - RADIUS
        point = ball - normal * (RADIUS + gap / 2)
        found[0] = 1, engine.room + 1, gap, *point, *normal, 1
        return 1


class Ball:
    """The pendulum of a scene, pulled back from the side of the base that faces `outward`."""

    def __init__(self, scene: Scene, outward: Floats) -> None:
        assert isinstance(scene.engine, MujocoEngine)
        assert isinstance(scene.engine.rig, Pendulum)
        self.scene, self._data, self._rig = scene, scene.engine.data, scene.engine.rig
        self._outward = outward
        base = scene.start.where(np.array([0]))
        # Hanging straight down, the ball just touches the middle of the side.
        reach = base.reach(outward[None, None])[0, 0] + RADIUS
        self._pivot = base.position[0] + outward * reach + UP * ARM
        self._facing = rotations.yaw(math.atan2(outward[1], outward[0]))
        self._data.mocap_pos[0], self._data.mocap_quat[0] = self._pivot, self._facing
        self._data.qpos[-1] = RELEASE
        scene.before_step = self._catch
        # Times and angles for a video: before the scene began, and in it.
        self._lead_in: list[tuple[float, float]] = []
        self._way: list[tuple[float, float]] = []

    @property
    def speed(self) -> float:
        """Toward the base."""
        return float(-self._data.qvel[-1] * ARM)

    def descend(self) -> list[tuple[float, float]]:
        """Let go, and step until the ball is at the base. Gives its angles and their rates."""
        way = []
        while self._data.qpos[-1] > 0:
            self.scene.step(FINE)
            way.append((float(self._data.qpos[-1]), float(self._data.qvel[-1])))
        return way

    def arrive(self, way: Sequence[tuple[float, float]]) -> None:
        """Come down as another ball did. It touches nothing on its way, so all are alike."""
        self._data.qpos[-1], self._data.qvel[-1] = way[-1]
        angles = [RELEASE, *(angle for angle, _ in way)]
        steps = range(0, len(way), round(KEYFRAME / FINE))
        self._lead_in = [((step - len(way)) * FINE, angles[step]) for step in steps]

    def strike(self) -> None:
        """Take the step in which the ball hands its momentum on, without friction.

        A blow is too brief for friction to take any of it. Left on, MuJoCo's friction would throw
        the base and the tower upward: the engine cancels that lift only where a slip has begun.
        """
        self.scene.step(FINE, slippery=True)

    def follow_through(self) -> None:
        """Leave the scene to the compiled solver, and step it until the ball has turned back."""
        scene, rig, world = self.scene, self._rig, self.scene.world
        while scene.time < BLOW:
            scene.step(FINE)
        angle, rate = float(self._data.qpos[-1]), float(self._data.qvel[-1])
        hung = tuple(self._pivot.tolist()), tuple(self._outward.tolist()), ARM, RADIUS, rig.mass
        setup = Setup(
            *hung, rig.base_half, float(scene.start.mass[0]), world.friction, world.gravity
        )
        scene.hand_over(compiled=True)
        assert isinstance(scene.engine, StackEngine)
        scene.engine.exact_until = SLIDE
        push = repeatedly(shove)
        while rate < 0:
            self._way.append((scene.time, angle))
            base = scene.pose, scene.velocity, scene.engine.reaction, scene.engine.applied
            angle, rate = push(setup, angle, rate, *base)
            scene.step(FINE)
        scene.engine.applied[0] = 0
        shares = np.linspace(0, 1, 9).tolist()
        self._way += [(scene.time + RETURN * s, angle * math.cos(s * math.pi / 2)) for s in shares]

    def wobble(self) -> None:
        """Step through the tower's first wobble, with the ball still in the scene."""
        while self.scene.time < WOBBLE:
            self.scene.step(FINE)

    def shown_in(self, motion: Motion) -> Motion:
        """The scene's own motion, with the apparatus added and a pause before the release."""
        in_scene = np.interp(motion.times, *np.transpose(self._way)).tolist()
        times, angles = zip(*self._lead_in, *zip(motion.times, in_scene, strict=True), strict=True)
        angles, waiting = (RELEASE, *angles), len(self._lead_in) + 1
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
            actors=[*(_waiting(actor, waiting) for actor in motion.actors), *apparatus],
            times=[0.0, *(POISED + time - times[0] for time in times)],
        )

    def _catch(self, dt: float) -> None:
        """There is one blow: the player stops the ball as it swings back through the vertical."""
        angle, rate = self._data.qpos[-1], self._data.qvel[-1]
        if self.scene.filming:
            self._way.append((self.scene.time, angle))
        if rate > 0 and angle + rate * dt >= 0:
            self._data.qpos[-1] = self._data.qvel[-1] = 0


class PendulumTable(MujocoTable):
    def __init__(
        self, world: World, hand_error: float, rng: np.random.Generator, ball_mass: float
    ) -> None:
        super().__init__(world, hand_error, rng)
        self.ball_mass = ball_mass

    @contextmanager
    def pull_back(self, outward: Floats) -> Iterator[Ball]:
        """A scene of the table as it stands, with the arm set up wherever the base now is."""
        with self.stage(Pendulum(self.ball_mass, _half(self.structure))) as scene:
            yield Ball(scene, outward)

    def swing(self, outward: Floats) -> Report:
        """Let the ball go at the side of the base that faces this way, and wait for rest."""
        with self.pull_back(outward) as ball:
            ball.arrive(_descent(self.ball_mass, self.world.gravity))
            ball.strike()
            if self.world.mode.compiled:
                ball.follow_through()
                _rock(ball.scene)
            else:
                ball.wobble()
            report = self.conclude(ball.scene)
            if self.motions is not None:
                self.motions[-1] = ball.shown_in(self.motions[-1])
        return report


def _rock(scene: Scene) -> None:
    """Take fine steps until no block rocks. Once one is falling, only the first wobble counts."""
    end = LEAST_WOBBLE
    while scene.time < end:
        scene.step(FINE, round(KEYFRAME / FINE))
        lean, drop = lean_and_drop(scene.start.pose, scene.pose)
        if lean > MAX_LEAN:
            end = min(max(end, scene.time + UPRIGHT), WOBBLE if drop > DROPPED else LONGEST_WOBBLE)


def _half(blocks: Structure) -> Point:
    """Of the base."""
    x, y, z = (blocks.size[0] / 2).tolist()
    return x, y, z


def _waiting(actor: Actor, keyframes: int) -> Actor:
    """The same actor, with its first pose these many times more."""
    poses = actor.poses
    waits = {"poses": [poses[0]] * keyframes + poses}
    return actor if len(poses) == 1 else actor.model_copy(update=waits)


@lru_cache(maxsize=16)
def _descent(mass: float, gravity: float) -> tuple[tuple[float, float], ...]:
    """The ball's angle and its rate after each step of its way down, which is always the same."""
    base = Structure.of({0: Block((0.1, 0.1, 0.03), (0, 0, 0.015))})
    with Scene(base, World(gravity=gravity), Pendulum(mass, _half(base))) as scene:
        return tuple(Ball(scene, np.array([1.0, 0, 0])).descend())
