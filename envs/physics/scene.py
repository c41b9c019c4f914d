"""A structure in motion, for the length of one command."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import NamedTuple, Self

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.compiled import kernel
from teeter.envs.geometry.block import WOOD_FRICTION, BlockId
from teeter.envs.geometry.falling import fallen
from teeter.envs.geometry.points import Point
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics.bodies import Bodies, bodies_of, fastest
from teeter.envs.physics.engine import Engine
from teeter.envs.physics.grip import NO_GRIP
from teeter.envs.physics.laws import FINE, LAWS, STICKING_LAWS, STICKING_SPEED
from teeter.envs.physics.mujoco_engine import Rig, lease
from teeter.envs.physics.self_check import check_mujoco
from teeter.envs.physics.stack_engine import StackEngine

# s. Between the keyframes of a filmed scene.
KEYFRAME = 0.02

# m, and the same in a quaternion. A block that has moved less than this has not fallen.
_UNMOVED = 3e-4
# Radians and m. While nothing has tilted or dropped this far, nothing has fallen.
_TILTED, _DROPPED = 0.02, 0.002


class Rest(NamedTuple):
    """Where the blocks ended, their contacts there, and each contact's normal force."""

    structure: Structure
    contacts: Floats
    forces: Floats


@dataclass(frozen=True)
class Mode(ABC):
    """How a physics mode moves blocks, and finds that they are at rest."""

    # s. Whatever asks for a longer step gets this one.
    longest_step: float
    # Whether the compiled solver, and not MuJoCo, takes the steps.
    compiled: bool
    # Whether blocks that are far from a dragged one move in groups.
    groups: bool
    # Whether what can touch nothing else is moved by itself, or with no simulation if it is one
    # block.
    isolates: bool

    @abstractmethod
    def prove_rest(self, blocks: Structure, world: "World") -> Rest | None:
        """Where blocks that are let go come to rest, if that is known without waiting."""

    @abstractmethod
    def prove_fall(self, blocks: Structure, world: "World") -> Rest | None:
        """Where blocks that are let go are once some have fallen, if that is known likewise."""

    @abstractmethod
    def wait_for_rest(self, scene: "Scene", doubted: bool) -> Rest:
        """Step to rest, or until the scene `stops`. `doubted` says that a proof has just failed."""

    def step(self, wanted: float) -> float:
        return min(wanted, self.longest_step)

    def finely(self) -> Self:
        """The same, with every block loose and nothing but fine steps."""
        return replace(self, longest_step=FINE, groups=False)


@dataclass(frozen=True)
class World:
    # The modes are built on scenes, so the default one is imported when it is first needed.
    mode: Mode = field(default_factory=lambda: resolve_name("teeter.envs.physics.quick:QUICK"))
    friction: float = WOOD_FRICTION
    gravity: float = 9.81
    # s. How long the rules wait for something to fall.
    wait: float = 10.0
    # Whether a fall is simulated to its end. Otherwise a command stops at the first fallen block.
    plays_on: bool = False
    # Radians by which the table is tilted about its y axis.
    slope: float = 0.0
    # Whether blocks can lean edge to edge, and cylinders lie and roll. In the games, a block that
    # does either has fallen anyway.
    rounded: bool = False

    @property
    def down(self) -> Point:
        """Gravity, as a vector."""
        return self.gravity * math.sin(self.slope), 0.0, -self.gravity * math.cos(self.slope)


class Scene:
    """Blocks that start at rest, and are stepped: by MuJoCo, unless the scene is `compiled`.

    Use it in a `with` block, at the end of which its engine goes to the next scene.
    """

    def __init__(
        self,
        structure: Structure,
        world: World,
        rig: Rig | None = None,
        filming: bool = False,
        compiled: bool = False,
    ) -> None:
        self.world = world
        # The bodies as the engine got them, and the blocks against which a fall is measured.
        self.start = self.origin = structure
        # Blocks that do not count as fallen, whatever they do.
        self.exempt: Collection[BlockId] = ()
        # Called with the length of a step, before it is taken. A scene that has one steps singly.
        self.before_step: Callable[[float], None] | None = None
        self.grip = NO_GRIP
        # Radians. The furthest that anything was tilted when `fallen` looked.
        self.lean = 0.0
        self._lease, self._bodies = ExitStack(), self._make_bodies()
        self._load(structure.pose, 0.0, compiled, rig)
        self.filming = filming
        self.times: list[float] = []
        self.keyframes: list[Floats] = []
        self._film()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        # Using the scene after this is then an error, and never a look at another's blocks.
        del self.engine, self.pose, self.velocity
        self._lease.close()

    @property
    def time(self) -> float:
        return self.engine.time

    @property
    def structure(self) -> Structure:
        """The blocks where they are now."""
        self.engine.check()
        return self.start.at(self.pose.copy())

    def speed(self) -> float:
        """The speed of the fastest block."""
        return fastest(self.velocity)

    def fallen(self) -> frozenset[BlockId]:
        """The blocks that have fallen since the command began."""
        lean, drop = lean_and_drop(self.start.pose, self.pose)
        self.lean = max(self.lean, lean)
        if lean < _TILTED and drop < _DROPPED:
            return frozenset()
        return fallen_between(self.origin, self.structure).difference(self.exempt)

    def stops(self) -> bool:
        """Whether the command ends here: a block has fallen, and the world does not play on."""
        return not self.world.plays_on and bool(self.fallen())

    def as_it_is(self) -> Rest:
        return Rest(self.structure, *self.engine.contacts())

    def hand_over(self, compiled: bool) -> None:
        """Go on from here with the compiled solver, or with MuJoCo. A rig is left behind."""
        if compiled != self.compiled:
            pose, velocity, time = self.pose.copy(), self.velocity.copy(), self.time
            applied, reaction = self.engine.applied.copy(), self.engine.reaction.copy()
            self._lease.close()
            self.before_step = None
            self._load(pose, time, compiled)
            self.velocity[:], self.engine.applied[:] = velocity, applied
            self.engine.reaction[:] = reaction

    def step(
        self, dt: float, times: int = 1, slippery: bool = False, hand_moves: bool = False
    ) -> None:
        law, friction = LAWS[dt], self.world.friction
        if slippery:
            law = law._replace(slippery=True)
        elif not hand_moves and self.speed() < STICKING_SPEED:
            law = STICKING_LAWS[dt]
        if self.before_step is not None:
            self.before_step(dt)
        if left := self.engine.run(law, friction, self.grip, times):
            self.hand_over(compiled=False)
            self.engine.run(law, friction, self.grip, left)
        self._film()

    def try_step(self, dt: float, within: float) -> bool:
        """Take a step, unless a block would travel further than `within` in it."""
        before, frames = self.engine.save(), len(self.times)
        self.step(dt)
        if self.speed() * dt <= within:
            return True
        self.engine.restore(before)
        del self.times[frames:], self.keyframes[frames:]
        return False

    def filmed(self) -> tuple[Structure, list[float], Floats]:
        """The blocks, the keyframes' times, and the blocks' poses in each, up to now."""
        self._film(force=True)
        return self.start, self.times, np.array(self.keyframes)

    def _load(self, pose: Floats, time: float, compiled: bool, rig: Rig | None = None) -> None:
        self.compiled = compiled
        self.engine: Engine
        if compiled:
            self.engine = StackEngine(self._bodies, pose, self.world.down, time)
        else:
            check_mujoco()
            self.engine = self._lease.enter_context(lease(len(pose), rig))
            self.engine.load(self._bodies, pose, np.array(self.world.down), time)
        self.pose, self.velocity = self.engine.pose, self.engine.velocity

    def _make_bodies(self) -> Bodies:
        return bodies_of(self.start, self.world.rounded)

    def _film(self, force: bool = False) -> None:
        if self.filming and (force or not self.times or self.time >= self.times[-1] + KEYFRAME):
            self.times.append(self.time)
            self.keyframes.append(self.pose.copy())


def fallen_between(before: Structure, after: Structure) -> frozenset[BlockId]:
    if furthest(before.pose, after.pose, 1.0) < _UNMOVED:
        return frozenset()
    return frozenset(before.ids[fallen(before, after)].tolist())


@kernel
def lean_and_drop(before: Floats, after: Floats) -> tuple[float, float]:
    """The furthest that any body has turned about a level axis, and that any has gone down."""
    lean = drop = 0.0
    for row in range(len(before)):
        w, x, y, z = after[row, 3:]
        a, b, c, d = before[row, 3:]
        lean = max(lean, math.hypot(a * x - w * b - y * d + z * c, a * y - w * c - z * b + x * d))
        drop = max(drop, before[row, 2] - after[row, 2])
    return 2 * math.asin(min(lean, 1.0)), drop


@kernel
def furthest(before: Floats, after: Floats, per_quaternion: float) -> float:
    """The largest change in any pose. One in a quaternion counts as this many metres."""
    change = 0.0
    for row in range(len(before)):
        for k in range(7):
            change = max(
                change, abs(after[row, k] - before[row, k]) * (1 if k < 3 else per_quaternion)
            )
    return change
