"""An empty field on a real table."""

import numpy as np

from teeter.envs.core import materials
from teeter.envs.games.agnej.carry import CarryTable
from teeter.envs.games.agnej.options import AgnejOptions
from teeter.envs.physics.modes import MODES
from teeter.envs.physics.scene import World


def fresh_table(options: AgnejOptions, rng: np.random.Generator) -> CarryTable:
    world = World(
        MODES[options.physics],
        materials.friction(options),
        gravity=options.gravity,
        wait=options.wait,
    )
    return CarryTable(world, options.hand_error, rng)
