"""The contact law: short steps with MuJoCo's soft contacts, or long ones that look ahead.

All steps have the same static stiffness, so a scene at rest in one is at rest in another, with
the same blocks bearing the load.
"""

import mujoco
import numpy as np
from numba import njit

from teeter.envs.arrays import Floats
from teeter.envs.errors import SimulationError
from teeter.envs.physics.engine import Engine
from teeter.envs.physics.modes import COARSE, DRAG, FINE, LONG

# m. How far longer steps look for contacts, on top of the distance that blocks now cover in one.
LOOK_AHEAD = 4e-4
# m. How far a fine step does. With none, a contact that bears little keeps opening, and chatters.
SKIN = 2e-5

# MuJoCo's defaults are so soft that a late Jenga tower falls by itself.
_TIME_CONSTANT, _IMPEDANCE = 0.004, 0.99
# Friction is this much harder than the normal direction, so that blocks do not creep. It costs
# solver iterations, and the longer steps creep little without it.
_IMPRATIO = {FINE: 10, DRAG: 3, COARSE: 1, LONG: 1}


def configure(engine: Engine, dt: float, friction: float) -> None:
    """Set an engine up for steps of this length."""
    engine.model.opt.timestep = dt
    engine.model.opt.impratio = _IMPRATIO[dt]
    # A loaded contact yields in proportion to (1 - impedance) * time constant squared.
    impedance = _IMPEDANCE if dt == FINE else 1 - (1 - _IMPEDANCE) * (_TIME_CONSTANT / dt) ** 2
    solimp = np.array([impedance, impedance, 0.001, 0.5, 2])
    engine.describe_contacts(friction, np.array([_TIME_CONSTANT, 1]), solimp)


def look_ahead(dt: float) -> tuple[float, float]:
    """How far (m) a step looks for contacts, and through how long (s) it follows the blocks."""
    return (SKIN, 0.0) if dt == FINE else (LOOK_AHEAD * min(1, dt / COARSE), dt)


def solve(engine: Engine, dt: float, friction: float) -> None:
    """Finish a step whose contacts are made. Raises `SimulationError` if it cannot be trusted."""
    model, data = engine.model, engine.data
    if data.nefc:
        if dt == FINE:  # MuJoCo's own critically damped spring.
            damping = 2 / (_IMPEDANCE * _TIME_CONSTANT)
            stiffness = 1 / (_IMPEDANCE * _TIME_CONSTANT**2)
        else:  # Close each gap, and stop each slip, within this one step.
            damping, stiffness = 1 / dt, 1 / dt**2
        lift = 0.0 if dt == LONG else friction
        if lift:
            mujoco.mj_mulJacVec(model, data, data.efc_aref, data.qacc_warmstart)
        _aim(data.efc_aref, data.efc_vel, data.efc_pos, damping, stiffness, lift)
    mujoco.mj_step2(model, data)
    if data.solver_niter.max() >= model.opt.iterations:
        raise SimulationError("the contact solver did not converge")


def check(data: mujoco.MjData) -> None:
    """Make MuJoCo's warnings errors."""
    counts = data.warning.number
    if counts.any():
        raise SimulationError(f"MuJoCo warned of {mujoco.mjtWarning(int(counts.argmax())).name}")


@njit(cache=True)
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
