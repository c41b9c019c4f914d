"""MuJoCo, set up for loose blocks whose contacts `collision` finds."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

import mujoco
import numpy as np
from numpy.typing import NDArray

from teeter.envs.arrays import Floats, Ints
from teeter.envs.compiled import kernel
from teeter.envs.errors import SimulationError
from teeter.envs.geometry.points import cross, length, point, times
from teeter.envs.physics.bodies import CONTACTS_BASE, CONTACTS_PER_BLOCK, Bodies, contacts_of
from teeter.envs.physics.clock import without_users_clock
from teeter.envs.physics.collision import COLUMNS, SHARE
from teeter.envs.physics.grip import NO_GRIP, Grip, between, pull
from teeter.envs.physics.laws import LAWS, TIME_CONSTANT, Law

# A large step that stops short of convergence throws a tower apart, so the cap is far off.
SOLVER_ITERATIONS = 1000
# At MuJoCo's default of 1e-8, a light block in a heavy tower is left unsolved, and rattles.
SOLVER_TOLERANCE = 1e-15
# Bytes of solver memory for each contact. Pages are only taken when they are used.
ARENA_PER_CONTACT = 8 << 10
# Bytes. glibc gives a smaller arena used pages from its heap, and keeps them once it is freed.
LEAST_ARENA = 33 << 20
# Models are kept for reuse while they hold no more than this many bodies between them.
KEPT_BODIES = 300
# Models have room for a multiple of this many blocks, so that a growing pile needs few of them.
_ROOM_STEP = 8
# MuJoCo needs a friction above zero.
_FRICTIONLESS = 1e-4
# MuJoCo counts the solver's iterations for this many islands only. With more, a solve has failed
# if it leaves this share of the largest force on a body unbalanced.
_COUNTED_ISLANDS, _UNBALANCED = mujoco.mjNISLAND, 0.01


class Rig(Protocol):
    """Apparatus beside the blocks, such as a pendulum. Equal rigs must build equal models."""

    def build(self, spec: mujoco.MjSpec) -> None:
        """Add bodies. They come after the blocks, in the model and in its state."""

    def touch(self, engine: "MujocoEngine", found: Floats) -> int:
        """Write its contacts with the blocks as `find_contacts` does, and count them."""


class MujocoEngine:
    """An `Engine`: a model, its data, and a way to hand MuJoCo our own contacts.

    Block i is body and geom i + 1. The geoms collide with nothing, and only tie contacts to bodies.
    """

    def __init__(self, room: int, rig: Rig | None) -> None:
        self.room, self.rig = room, rig
        capacity = CONTACTS_BASE + CONTACTS_PER_BLOCK * room
        self.model = _compile(room, rig, max(LEAST_ARENA, ARENA_PER_CONTACT * capacity))
        self.data = mujoco.MjData(self.model)
        self._found = np.zeros((capacity, COLUMNS))
        # MuJoCo keeps contacts in an array at the start of its arena, which never moves.
        self.data.ncon = capacity
        contact = self.data.contact
        self._slots = contact.geom, contact.dist, contact.pos, contact.frame, contact.solimp
        stride = contact.dist.strides[0]
        self._words = np.lib.stride_tricks.as_strided(
            contact.dist, (capacity, stride // 8), (stride, 8)
        ).view(np.int64)
        self.data.ncon = 0
        self._blanks: dict[tuple[float, float], NDArray[np.int64]] = {}

    def load(self, bodies: Bodies, pose: Floats, gravity: Floats, time: float) -> None:
        """Start afresh with these bodies at rest. Nothing of an earlier scene is left."""
        model, data, count = self.model, self.data, len(pose)
        mujoco.mj_resetData(model, data)
        model.opt.gravity[:], data.time = gravity, time
        self._inertia = inertia = np.ones((self.room, 6))
        inertia[:count] = bodies.inertia
        rows, dofs = slice(1, self.room + 1), slice(6 * self.room)
        model.body_mass[rows] = model.body_subtreemass[rows] = inertia[:, 0]
        model.body_inertia[rows] = inertia[:, 3:]
        model.body_invweight0[1 : count + 1, 0] = bodies.softness
        model.dof_M0[dofs] = inertia.ravel()
        model.dof_armature[dofs] = 0
        model.stat.meaninertia = float(bodies.inertia[:, 0].copy().mean()) / 2 if count else 1.0
        # Spare bodies touch nothing, and hover.
        data.qfrc_applied[6 * count : 6 * self.room].reshape(-1, 6)[:, :3] = -gravity
        self.pose: Floats = data.qpos[: 7 * count].reshape(count, 7)
        self._rotation: Floats = data.xmat[1 : count + 1]
        self.velocity, self.applied, self.reaction = (
            each[: 6 * count].reshape(count, 6)
            for each in (data.qvel, data.qfrc_applied, data.qfrc_constraint)
        )
        self.pose[:] = pose
        self._bodies = bodies
        self._held, self._lent = NO_GRIP.row, np.zeros(6)

    @property
    def time(self) -> float:
        return float(self.data.time)

    def lend_inertia(self, row: int, inertia: Floats) -> None:
        self.model.dof_armature[6 * row : 6 * row + 6] = inertia
        self.model.dof_M0[6 * row : 6 * row + 6] = self._inertia[row] + inertia

    def run(self, law: Law, friction: float, grip: Grip, steps: int) -> int:
        try:
            for _ in range(steps):
                without_users_clock(self._step, law, friction, grip)
        except mujoco.FatalError as error:
            raise SimulationError(f"MuJoCo could not take a step: {error}") from error
        return 0

    def _step(self, law: Law, friction: float, grip: Grip) -> None:
        model, data, found = self.model, self.data, self._found
        self._hold(grip, law.dt)
        model.opt.timestep, model.opt.impratio = law.dt, law.impratio
        kind = law.impedance, _FRICTIONLESS if law.slippery else friction
        if kind not in self._blanks:
            self._blanks[kind] = self._blank_contact(*kind)
        mujoco.mj_step1(model, data)
        moving = self.pose, self._rotation, self.velocity
        contacts = contacts_of(self._bodies, *moving, law.margin, law.horizon, found)
        if contacts < 0:
            raise SimulationError("the blocks have more contacts than there is room for")
        if self.rig is not None:
            contacts += self.rig.touch(self, found[contacts:])
        self._words[:contacts] = self._blanks[kind]
        _hand_over(found[:contacts], *self._slots)
        data.ncon = contacts
        mujoco.mj_makeConstraint(model, data)
        mujoco.mj_island(model, data)
        mujoco.mj_referenceConstraint(model, data)
        if contacts:
            target, lift = data.efc_aref, friction * law.cancels_lift
            if lift:
                mujoco.mj_mulJacVec(model, data, target, data.qacc_warmstart)
            _aim(target, data.efc_vel, data.efc_pos, law.damping, law.stiffness, lift)
        mujoco.mj_step2(model, data)
        if not self._converged():
            raise SimulationError("the contact solver did not converge")

    def contacts(self) -> tuple[Floats, Floats]:
        return self._found[: self.data.ncon], self.data.efc_force[::3]

    def save(self) -> tuple[Floats, ...]:
        data = self.data
        return data.qpos.copy(), data.qvel.copy(), data.qacc_warmstart.copy(), data.time

    def restore(self, saved: tuple[Floats, ...]) -> None:
        data = self.data
        data.qpos[:], data.qvel[:], data.qacc_warmstart[:], data.time = saved

    def check(self) -> None:
        counts = self.data.warning.number
        if counts.any():
            raise SimulationError(
                f"MuJoCo warned of {mujoco.mjtWarning(int(counts.argmax())).name}"
            )

    def _hold(self, grip: Grip, dt: float) -> None:
        if self._held not in (grip.row, NO_GRIP.row):
            self.applied[self._held] = 0
            self.lend_inertia(self._held, np.zeros(6))
        row = self._held = grip.row
        if row != NO_GRIP.row:
            stretch = between(self.pose[row], grip.target)
            pull(grip, stretch, self.velocity[row], dt, self.applied[row], self._lent)
            self.lend_inertia(row, self._lent)

    def _converged(self) -> bool:
        data, dofs = self.data, slice(6 * self.room)
        if data.nisland > _COUNTED_ISLANDS:
            reaction, smooth = data.qfrc_constraint[dofs], data.qfrc_smooth[dofs]
            left = self.model.dof_M0[dofs] * data.qacc[dofs] - smooth - reaction
            largest = np.maximum(np.abs(reaction), np.abs(smooth)).reshape(-1, 6).max(axis=1)
            if (np.abs(left).reshape(-1, 6).max(axis=1) > _UNBALANCED * largest + 1e-9).any():
                return False
        return bool(data.solver_niter.max() < self.model.opt.iterations)

    def _blank_contact(self, impedance: float, friction: float) -> NDArray[np.int64]:
        """What all contacts of a step have in common, as it lies in MuJoCo's memory."""
        if len(self._blanks) > 4 * len(LAWS):
            self._blanks.clear()
        contact = mujoco.MjContact()
        contact.dim, contact.includemargin, contact.efc_address = 3, 1.0, -1
        contact.friction[:], contact.solref[:] = friction, (TIME_CONSTANT, 1)
        contact.solimp[:] = impedance, impedance, 0.001, 0.5, 2
        contact.flex[:] = contact.elem[:] = contact.vert[:] = -1
        self.data.ncon = 0
        mujoco.mj_addContact(self.model, self.data, contact)
        blank: NDArray[np.int64] = self._words[0].copy()
        return blank


class _Idle(threading.local):
    """The engines that this thread is not using, from the longest unused."""

    def __init__(self) -> None:
        self.engines: list[MujocoEngine] = []


_idle = _Idle()


@contextmanager
def lease(count: int, rig: Rig | None) -> Iterator[MujocoEngine]:
    """An engine with room for this many blocks, which nothing else uses until the block ends."""
    room, idle = -(-count // _ROOM_STEP) * _ROOM_STEP, _idle.engines
    engine = next((e for e in reversed(idle) if (e.room, e.rig) == (room, rig)), None)
    if engine is None:
        while sum(kept.room + _ROOM_STEP for kept in idle) > KEPT_BODIES:
            del idle[0]
        engine = MujocoEngine(room, rig)
    else:
        idle.remove(engine)
    try:
        yield engine
    finally:
        idle.append(engine)


@kernel
def _hand_over(
    found: Floats, geom: Ints, gap: Floats, position: Floats, frame: Floats, solimp: Floats
) -> None:
    for row in range(len(found)):
        # A contact's stiffness is in proportion to impedance / (1 - impedance).
        whole, share = solimp[row, 0], found[row, SHARE]
        solimp[row, 0] = solimp[row, 1] = whole * share / (1 - whole * (1 - share))
        geom[row, 0], geom[row, 1], gap[row] = found[row, 0], found[row, 1], found[row, 2]
        normal = point(found[row, 6:])
        side = cross(normal, (1.0, 0.0, 0.0) if abs(normal[0]) < 0.5 else (0.0, 1.0, 0.0))
        side = times(side, 1 / length(side))
        third = cross(normal, side)
        for k in range(3):
            position[row, k] = found[row, 3 + k]
            frame[row, k], frame[row, 3 + k], frame[row, 6 + k] = normal[k], side[k], third[k]


@kernel
def _aim(
    target: Floats, speed: Floats, gap: Floats, damping: float, stiffness: float, lift: float
) -> None:
    """Replace each contact's last acceleration with the one it asks for: normal, then tangents.

    MuJoCo's convex friction lifts a sliding block off its support, by half a millimetre at the
    hand's speed: enough to wedge it in a tower. Lowering the target by friction times the slip
    speed (De Saxce's correction) cancels that, and leaves Coulomb's law. The slip that counts is
    the one after this step, so it is predicted from the last acceleration.
    """
    for row in range(0, len(target), 3):
        along, across = speed[row + 1], speed[row + 2]
        slip = np.hypot(along + target[row + 1] / damping, across + target[row + 2] / damping)
        target[row] = -damping * (speed[row] + lift * slip) - stiffness * gap[row]
        target[row + 1], target[row + 2] = -damping * along, -damping * across


def _compile(room: int, rig: Rig | None, memory: int) -> mujoco.MjModel:
    spec = mujoco.MjSpec()
    spec.memory = memory
    spec.option.iterations = SOLVER_ITERATIONS
    spec.option.tolerance = SOLVER_TOLERANCE
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    # Without actuators, sensors and passive forces, MuJoCo skips a user's callbacks for them too.
    for stage in ("AUTORESET", "ACTUATION", "SENSOR", "SPRING", "DAMPER"):
        spec.option.disableflags |= getattr(mujoco.mjtDisableBit, f"mjDSBL_{stage}")
    spec.default.geom.contype = spec.default.geom.conaffinity = 0
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[1, 1, 0.1])
    for _ in range(room):
        body = spec.worldbody.add_body()
        body.add_freejoint()
        body.add_geom(size=[0.01, 0, 0])
    if rig is not None:
        rig.build(spec)
    return without_users_clock(spec.compile)
