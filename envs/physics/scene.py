"""A structure in motion, for the length of one command."""

import math
from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Self

import mujoco
import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.falling import fallen
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics import stepping
from teeter.envs.physics.engine import Rig, lease
from teeter.envs.physics.modes import FAST, Mode

# m. A block's speed is the larger of its linear speed and this times its angular speed.
LEVER = 0.04
# s. Between the keyframes of a filmed scene.
KEYFRAME = 0.02

# m, and the same in a quaternion. A block that has moved less than this has not fallen.
_UNMOVED = 3e-4
_SPEED_WEIGHTS = np.kron(np.diag([1, LEVER**2]), np.ones((3, 1)))


@dataclass(frozen=True)
class World:
    mode: Mode = FAST
    # Wood on wood.
    friction: float = 0.4
    gravity: float = 9.81
    # s. How long the rules wait for something to fall.
    wait: float = 10.0
    # Whether a fall is simulated to its end. Otherwise a command stops at the first fallen block.
    plays_on: bool = False
    # Radians by which the table is tilted about its y axis.
    slope: float = 0.0


class Scene:
    """Blocks that start at rest, and are stepped. Row i of the structure is body i + 1.

    Use it in a `with` block, at the end of which its engine goes to the next scene.
    """

    def __init__(
        self, structure: Structure, world: World, rig: Rig | None = None, filming: bool = False
    ) -> None:
        self.world = world
        self.start = structure
        # Blocks that do not count as fallen, whatever they do.
        self.exempt: Collection[BlockId] = ()
        # Called with the length of each step, before it is taken. A hand acts here.
        self.before_step: Callable[[float], None] | None = None
        count = len(structure)
        self._lease = ExitStack()
        self.engine = self._lease.enter_context(lease(count, rig))
        down = np.array([math.sin(world.slope), 0, -math.cos(world.slope)])
        self.engine.load(structure, world.gravity * down)
        self.model, self.data = self.engine.model, self.engine.data
        self.pose: Floats = self.data.qpos[: 7 * count].reshape(count, 7)
        self.velocity: Floats = self.data.qvel[: 6 * count].reshape(count, 6)
        self._rotation: Floats = self.data.xmat[1 : count + 1]
        self._shapes = structure.size / 2, structure.cylinder.astype(np.intp)
        self._dt = 0.0
        self.filming = filming
        self.times: list[float] = []
        # Each is a copy of the whole of MuJoCo's `qpos`, a rig's part included.
        self.keyframes: list[Floats] = []
        self._film()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        # Using the scene after this is then an error, and never a look at another's blocks.
        del self.engine, self.model, self.data, self.pose, self.velocity
        self._lease.close()

    @property
    def time(self) -> float:
        return float(self.data.time)

    @property
    def structure(self) -> Structure:
        """The blocks where they are now."""
        stepping.check(self.data)
        return self.start.at(self.pose.copy())

    def speed(self) -> float:
        """The speed of the fastest block."""
        return float((self.velocity**2 @ _SPEED_WEIGHTS).max(initial=0) ** 0.5)

    def fallen(self) -> frozenset[BlockId]:
        if np.abs(self.pose - self.start.pose).max(initial=0) < _UNMOVED:
            return frozenset()
        down = self.start.ids[fallen(self.start, self.structure)]
        return frozenset(down.tolist()).difference(self.exempt)

    def step(self, dt: float, further: float = 0.0) -> None:
        """Take a step, looking `further` for contacts than such a step does by itself."""
        engine = self.engine
        if dt != self._dt:
            stepping.configure(engine, dt, self.world.friction)
            self._dt = dt
        if self.before_step is not None:
            self.before_step(dt)
        mujoco.mj_step1(self.model, self.data)
        margin, horizon = stepping.look_ahead(dt)
        count = self.find_contacts(margin + further, horizon)
        if engine.rig is not None:
            extra = engine.rig.touches(engine)
            engine.found[count : count + len(extra)] = extra
            count += len(extra)
        engine.constrain(count)
        stepping.solve(engine, dt, self.world.friction)
        self._film()

    def find_contacts(self, margin: float, horizon: float) -> int:
        moving = self.pose, self._rotation, self.velocity
        return self.engine.collide(*moving, self._shapes, margin, horizon)

    def try_step(self, dt: float, within: float, further: float = 0.0) -> bool:
        """Take a step, unless a block would travel further than `within` in it."""
        data, frames = self.data, len(self.times)
        before = data.qpos.copy(), data.qvel.copy(), data.qacc_warmstart.copy(), data.time
        self.step(dt, further)
        if self.speed() * dt <= within:
            return True
        data.qpos[:], data.qvel[:], data.qacc_warmstart[:], data.time = before
        del self.times[frames:], self.keyframes[frames:]
        return False

    def contacts(self) -> tuple[Floats, Floats]:
        """The last step's contacts, as `find_contacts` gives them, and each one's normal force."""
        return self.engine.found[: self.data.ncon], self.data.efc_force[::3]

    def filmed(self) -> tuple[Structure, list[float], Floats]:
        """The blocks, the keyframes' times, and the blocks' poses in each, up to now."""
        self._film(force=True)
        frames, count = len(self.times), len(self.start)
        poses = np.array(self.keyframes)[:, : 7 * count].reshape(frames, count, 7)
        return self.start, self.times, poses

    def _film(self, force: bool = False) -> None:
        if self.filming and (force or not self.times or self.time >= self.times[-1] + KEYFRAME):
            self.times.append(self.time)
            self.keyframes.append(self.data.qpos.copy())
