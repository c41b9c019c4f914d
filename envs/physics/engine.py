"""MuJoCo, set up for loose blocks whose contacts `collision` finds."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

import mujoco
import numpy as np
from numba import njit

from teeter.envs.arrays import Floats, Ints
from teeter.envs.errors import SimulationError
from teeter.envs.geometry.points import cross, length, point, times
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics.collision import COLUMNS, find_contacts

# A large step that stops short of convergence throws a tower apart, so the cap is far off.
SOLVER_ITERATIONS = 1000
# At MuJoCo's default of 1e-8, a light block in a heavy tower is left unsolved, and rattles.
SOLVER_TOLERANCE = 1e-15
# Room for contacts. A block in a tower has about twelve.
CONTACTS_BASE, CONTACTS_PER_BLOCK = 200, 100
# Bytes of solver memory for each. Pages are only taken when they are used.
ARENA_PER_CONTACT = 8 << 10
# Bytes. glibc gives a smaller arena used pages from its heap, and keeps them once it is freed.
LEAST_ARENA = 33 << 20
# Models are kept for reuse while they hold no more than this many bodies between them.
KEPT_BODIES = 300
# Models have room for a multiple of this many blocks, so that a growing pile needs few of them.
_ROOM_STEP = 8


class Rig(Protocol):
    """Apparatus beside the blocks, such as a pendulum. Equal rigs must build equal models."""

    def build(self, spec: mujoco.MjSpec) -> None:
        """Add bodies. They come after the blocks, in the model and in its state."""

    def touches(self, engine: "Engine") -> Floats:
        """Its contacts with the blocks just now, as rows like those of `find_contacts`."""


class Engine:
    """A model, its data, and a way to hand MuJoCo our own contacts.

    Block i is body and geom i + 1. The geoms collide with nothing, and only tie contacts to bodies.
    """

    def __init__(self, room: int, rig: Rig | None) -> None:
        self.room, self.rig = room, rig
        capacity = CONTACTS_BASE + CONTACTS_PER_BLOCK * room
        self.model = _compile(room, rig, max(LEAST_ARENA, ARENA_PER_CONTACT * capacity))
        self.data = mujoco.MjData(self.model)
        self.found = np.zeros((capacity, COLUMNS))
        # MuJoCo keeps contacts in an array at the start of its arena, which never moves.
        self.data.ncon = capacity
        contact = self.data.contact
        self._slots = contact.geom, contact.dist, contact.pos, contact.frame
        stride = contact.dist.strides[0]
        self._words = np.lib.stride_tricks.as_strided(
            contact.dist, (capacity, stride // 8), (stride, 8)
        ).view(np.int64)
        self._blank = np.zeros(stride // 8, np.int64)
        self.data.ncon = 0

    def load(self, blocks: Structure, gravity: Floats) -> None:
        """Start afresh with these blocks at rest. Nothing of an earlier scene is left."""
        model, data, count = self.model, self.data, len(blocks)
        mujoco.mj_resetData(model, data)
        model.opt.gravity[:] = gravity
        mass, spread = np.ones(self.room), np.ones((self.room, 3))
        mass[:count] = blocks.mass
        spread[:count] = mass_spread(blocks)
        inertia = mass[:, None] * (spread.sum(axis=1, keepdims=True) - spread)
        bodies, dofs = slice(1, self.room + 1), slice(6 * self.room)
        model.body_mass[bodies] = model.body_subtreemass[bodies] = mass
        model.body_inertia[bodies] = inertia
        model.body_invweight0[bodies] = np.column_stack([1 / mass, (1 / inertia).mean(axis=1)])
        model.dof_M0[dofs] = np.column_stack([mass, mass, mass, inertia]).ravel()
        model.dof_armature[dofs] = 0
        model.stat.meaninertia = float(blocks.mass.mean()) / 2 if count else 1.0
        data.qpos[: 7 * count] = blocks.pose.ravel()
        # Spare bodies touch nothing, and hover.
        data.qfrc_applied[6 * count : 6 * self.room].reshape(-1, 6)[:, :3] = -gravity

    def describe_contacts(self, friction: float, solref: Floats, solimp: Floats) -> None:
        """Set what all contacts have in common."""
        contact = mujoco.MjContact()
        contact.dim, contact.includemargin, contact.efc_address = 3, 1.0, -1
        contact.friction[:], contact.solref[:], contact.solimp[:] = friction, solref, solimp
        contact.flex[:] = contact.elem[:] = contact.vert[:] = -1
        self.data.ncon = 0
        mujoco.mj_addContact(self.model, self.data, contact)
        self._blank = self._words[0].copy()

    def collide(
        self,
        pose: Floats,
        rotation: Floats,
        velocity: Floats,
        solids: tuple[Floats, Ints],
        margin: float,
        horizon: float,
    ) -> int:
        """Fill `found` by `find_contacts`, for solids of these half sizes and kinds."""
        count = find_contacts(pose, rotation, velocity, *solids, margin, horizon, self.found)
        if count < 0:
            raise SimulationError("the blocks have more contacts than there is room for")
        return count

    def constrain(self, count: int) -> None:
        """Make the first `count` rows of `found` MuJoCo's contacts, after `mj_step1`."""
        model, data, found = self.model, self.data, self.found[:count]
        self._words[:count] = self._blank
        _hand_over(found, *self._slots)
        data.ncon = count
        mujoco.mj_makeConstraint(model, data)
        mujoco.mj_island(model, data)
        mujoco.mj_referenceConstraint(model, data)


def mass_spread(blocks: Structure) -> Floats:
    """The mean square distance of each block's wood from its centre, along its own axes."""
    spread: Floats = blocks.size**2 / np.where(blocks.cylinder[:, None], [16, 16, 12], 12)
    return spread


class _Idle(threading.local):
    """The engines that this thread is not using, from the longest unused."""

    def __init__(self) -> None:
        self.engines: list[Engine] = []


_idle = _Idle()


@contextmanager
def lease(count: int, rig: Rig | None) -> Iterator[Engine]:
    """An engine with room for this many blocks, which nothing else uses until the block ends."""
    room, idle = -(-count // _ROOM_STEP) * _ROOM_STEP, _idle.engines
    engine = next((e for e in reversed(idle) if (e.room, e.rig) == (room, rig)), None)
    if engine is None:
        while sum(kept.room + _ROOM_STEP for kept in idle) > KEPT_BODIES:
            del idle[0]
        engine = Engine(room, rig)
    else:
        idle.remove(engine)
    try:
        yield engine
    finally:
        idle.append(engine)


@njit(cache=True)
def _hand_over(found: Floats, geom: Ints, gap: Floats, position: Floats, frame: Floats) -> None:
    for row in range(len(found)):
        geom[row, 0], geom[row, 1], gap[row] = found[row, 0], found[row, 1], found[row, 2]
        normal = point(found[row, 6:])
        side = cross(normal, (1.0, 0.0, 0.0) if abs(normal[0]) < 0.5 else (0.0, 1.0, 0.0))
        side = times(side, 1 / length(side))
        third = cross(normal, side)
        for k in range(3):
            position[row, k] = found[row, 3 + k]
            frame[row, k], frame[row, 3 + k], frame[row, 6 + k] = normal[k], side[k], third[k]


def _compile(room: int, rig: Rig | None, memory: int) -> mujoco.MjModel:
    spec = mujoco.MjSpec()
    spec.memory = memory
    spec.option.iterations = SOLVER_ITERATIONS
    spec.option.tolerance = SOLVER_TOLERANCE
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_AUTORESET
    spec.default.geom.contype = spec.default.geom.conaffinity = 0
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[1, 1, 0.1])
    for _ in range(room):
        body = spec.worldbody.add_body()
        body.add_freejoint()
        body.add_geom(size=[0.01, 0, 0])
    if rig is not None:
        rig.build(spec)
    return spec.compile()
