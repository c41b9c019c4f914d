"""The contact law: short steps with MuJoCo's soft contacts, or long ones that look ahead.

All steps have the same static stiffness, so a scene at rest in one is at rest in another, with
the same blocks bearing the load.
"""

import mujoco
import numpy as np
from numba import njit

from teeter.envs.core.arrays import Floats
from teeter.envs.core.errors import SimulationError
from teeter.envs.physics.engine import Engine

# s. The only step of `full`, and the step that `fast` takes for impacts.
FINE = 0.002
# s. The step that `fast` takes while things move, and the one it takes while they barely do.
COARSE, LONG = 0.01, 0.04
# m. How far those steps look for contacts, on top of the distance that blocks now cover in one.
LOOK_AHEAD = 4e-4

# MuJoCo's defaults are so soft that a late Jenga tower falls by itself.
_TIME_CONSTANT, _IMPEDANCE = 0.004, 0.99
# Friction is this much harder than the normal direction in fine steps, and creeps this much less.
_FINE_IMPRATIO = 10
_LONG_IMPRATIO = 1


def configure(engine: Engine, dt: float, friction: float) -> None:
    """Set an engine up for steps of this length."""
    engine.model.opt.timestep = dt
    engine.model.opt.impratio = _FINE_IMPRATIO if dt == FINE else _LONG_IMPRATIO
    # A loaded contact yields in proportion to (1 - impedance) * time constant squared.
    impedance = _IMPEDANCE if dt == FINE else 1 - (1 - _IMPEDANCE) * (_TIME_CONSTANT / dt) ** 2
    solimp = np.array([impedance, impedance, 0.001, 0.5, 2])
    engine.describe_contacts(friction, np.array([_TIME_CONSTANT, 1]), solimp)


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
    """Set the acceleration that each contact asks for, along its normal and two tangents.

    MuJoCo's convex friction lifts a sliding block off its support, by half a millimetre at the
    hand's speed: enough to wedge it in a tower. Lowering the target by friction times the slip
    speed (De Saxce's correction) cancels that, and leaves Coulomb's law.
    """
    for row in range(0, len(target), 3):
        slip = np.hypot(speed[row + 1], speed[row + 2])
        target[row] = -damping * (speed[row] + lift * slip) - stiffness * gap[row]
        target[row + 1], target[row + 2] = -damping * speed[row + 1], -damping * speed[row + 2]
