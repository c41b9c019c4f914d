"""An empty field on a real table."""

import numpy as np

from teeter.envs.agnej.options import AgnejOptions
from teeter.envs.physics.carry import CarryTable
from teeter.envs.physics.scene import World


def fresh_table(options: AgnejOptions, chance: np.random.Generator) -> CarryTable:
    world = World(options.physics, gravity=options.gravity, wait=options.wait)
    return CarryTable(world, options.hand_error, chance)
