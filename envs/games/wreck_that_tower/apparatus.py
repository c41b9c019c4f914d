"""The bare base on a real table."""

import numpy as np

from teeter.envs.core import materials
from teeter.envs.games.wreck_that_tower.options import WreckOptions
from teeter.envs.games.wreck_that_tower.pendulum import PendulumTable
from teeter.envs.games.wreck_that_tower.pieces import BASE, base
from teeter.envs.physics.modes import MODES
from teeter.envs.physics.scene import World


def fresh_table(options: WreckOptions, rng: np.random.Generator) -> PendulumTable:
    world = World(MODES[options.physics], materials.friction(options), plays_on=True)
    table = PendulumTable(world, options.hand_error, rng, options.ball_mass)
    table.build({BASE: base(options)})
    return table
