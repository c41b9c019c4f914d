"""The bare base on a real table."""

import numpy as np

from teeter.envs.physics.pendulum import PendulumTable
from teeter.envs.physics.scene import World
from teeter.envs.wreck_that_tower.options import WreckOptions
from teeter.envs.wreck_that_tower.pieces import BASE, base


def fresh_table(options: WreckOptions, chance: np.random.Generator) -> PendulumTable:
    world = World(options.physics, plays_on=True)
    table = PendulumTable(world, options.hand_error, chance, options.ball_mass)
    table.build({BASE: base(options)})
    return table
