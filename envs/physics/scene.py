"""A structure in motion, for the length of one command."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Literal

import mujoco
import numpy as np

from teeter.envs.core.arrays import Floats
from teeter.envs.core.block import BlockId
from teeter.envs.core.errors import SimulationError
from teeter.envs.core.falling import fallen
from teeter.envs.core.structure import Structure
from teeter.envs.physics import stepping
from teeter.envs.physics.collision import find_contacts
from teeter.envs.physics.engine import Rig, engine_for

# m. A block's speed is the larger of its linear speed and this times its angular speed.
LEVER = 0.04
# s. Between the keyframes of a filmed scene.
KEYFRAME = 0.02

_SPEED_WEIGHTS = np.kron(np.diag([1, LEVER**2]), np.ones((3, 1)))


@dataclass(frozen=True)
class World:
    physics: Literal["fast", "full"] = "fast"
    # Wood on wood.
    friction: float = 0.4
    gravity: float = 9.81
    # s. How long the rules wait for something to fall.
    wait: float = 10.0
    # Whether a fall is simulated to its end. Otherwise a command stops at the first fallen block.
    plays_on: bool = False


class Scene:
    """Blocks that start at rest, and are stepped. Row i of the structure is body i + 1.

    Scenes share their engine, so finish with one before making the next.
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
        self.engine = engine_for(count, rig)
        self.engine.load(structure, world.gravity)
        self.model, self.data = self.engine.model, self.engine.data
        self.pose: Floats = self.data.qpos[: 7 * count].reshape(count, 7)
        self.velocity: Floats = self.data.qvel[: 6 * count].reshape(count, 6)
        self._rotation: Floats = self.data.xmat[1 : count + 1]
        self._shapes = structure.size / 2, structure.cylinder.astype(np.intp)
        self._rig = rig
        self._dt = 0.0
        self._filming = filming
        self.times: list[float] = []
        # Each is a copy of the whole of MuJoCo's `qpos`, a rig's part included.
        self.keyframes: list[Floats] = []
        self._film()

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
        down = self.start.ids[fallen(self.start, self.structure)]
        return frozenset(down.tolist()).difference(self.exempt)

    def step(self, dt: float) -> None:
        engine = self.engine
        if dt != self._dt:
            stepping.configure(engine, dt, self.world.friction)
            self._dt = dt
        if self.before_step is not None:
            self.before_step(dt)
        mujoco.mj_step1(self.model, self.data)
        look = (0.0, 0.0) if dt == stepping.FINE else (stepping.LOOK_AHEAD, dt)
        count = find_contacts(
            self.pose, self._rotation, self.velocity, *self._shapes, *look, engine.found
        )
        if count < 0:
            raise SimulationError("the blocks have more contacts than there is room for")
        if self._rig is not None:
            extra = self._rig.touches(engine)
            engine.found[count : count + len(extra)] = extra
            count += len(extra)
        engine.constrain(count)
        stepping.solve(engine, dt, self.world.friction)
        self._film()

    def try_step(self, dt: float, within: float) -> bool:
        """Take a step, unless a block would travel further than `within` in it."""
        data, frames = self.data, len(self.times)
        before = data.qpos.copy(), data.qvel.copy(), data.time
        self.step(dt)
        if self.speed() * dt <= within:
            return True
        data.qpos[:], data.qvel[:], data.time = before
        del self.times[frames:], self.keyframes[frames:]
        return False

    def contacts(self) -> tuple[Floats, Floats]:
        """The last step's contacts, as `find_contacts` gives them, and each one's normal force."""
        return self.engine.found[: self.data.ncon], self.data.efc_force[::3]

    def filmed(self) -> tuple[list[float], Floats]:
        """The keyframes' times, and the blocks' poses in each, up to now."""
        self._film(force=True)
        frames, count = len(self.times), len(self.start)
        return self.times, np.array(self.keyframes)[:, : 7 * count].reshape(frames, count, 7)

    def _film(self, force: bool = False) -> None:
        if self._filming and (force or not self.times or self.time >= self.times[-1] + KEYFRAME):
            self.times.append(self.time)
            self.keyframes.append(self.data.qpos.copy())
