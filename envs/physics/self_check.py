"""A check that this MuJoCo takes our contacts as we mean them. We write them into its memory."""

from functools import cache

import mujoco
import numpy as np

from teeter.envs.errors import SimulationError
from teeter.envs.geometry.block import Block
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics.bodies import bodies_of
from teeter.envs.physics.grip import NO_GRIP
from teeter.envs.physics.laws import FINE, LAWS, STIFFNESS
from teeter.envs.physics.mujoco_engine import lease

_GRAVITY, _FRICTION, _STEPS = 9.81, 0.4, 20
# m/s2. A sideways pull that friction holds, and one that it does not.
_HELD, _TOO_MUCH = 2.0, 6.0


@cache
def check_mujoco() -> None:
    """Raise `SimulationError` unless a known block rests and slides as it should."""
    time = _STEPS * FINE
    (sunk, crept), (_, slid) = _pulled(_HELD), _pulled(_TOO_MUCH)
    rests = abs(sunk * 4 * STIFFNESS / _GRAVITY - 1) < 0.2 and abs(crept) < 1e-4
    slides = abs(slid / (time * (_TOO_MUCH - _FRICTION * _GRAVITY)) - 1) < 0.1
    if not (rests and slides):
        raise SimulationError(
            f"a block does not rest and slide as it should in MuJoCo {mujoco.__version__}; "
            "install a version that Teeter asks for"
        )


def _pulled(pull: float) -> tuple[float, float]:
    """How far a flat block has sunk into the table, and how fast it moves along it."""
    block = Structure.of({0: Block((0.1, 0.1, 0.01), (0, 0, 0.005))})
    with lease(1, None) as engine:
        engine.load(bodies_of(block), block.pose, np.array([pull, 0, -_GRAVITY]), 0.0)
        engine.run(LAWS[FINE], _FRICTION, NO_GRIP, _STEPS)
        return 0.005 - float(engine.pose[0, 2]), float(engine.velocity[0, 0])
