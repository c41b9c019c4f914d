"""A fresh tower on a real table."""

import math

import numpy as np

from teeter.envs.core.block import Block, BlockId
from teeter.envs.core.errors import SimulationError
from teeter.envs.core.rotations import yaw
from teeter.envs.jenga.options import JengaOptions
from teeter.envs.jenga.tower import LENGTH, PITCH, SLOTS, THICKNESS, WIDTH
from teeter.envs.physics.scene import World
from teeter.envs.physics.table import MujocoTable

# kg.
MASS = 0.019
# A straightened tower is still off by up to this much (m and radians) at each block.
JITTER, HEADING_JITTER = 1e-4, 0.002
# Thickness is Gaussian, cut off at this many standard deviations.
_OUTLIER = 3
# A tall tower of very uneven blocks can lean until it falls. It is then built anew.
_ATTEMPTS = 100


def fresh_blocks(options: JengaOptions, chance: np.random.Generator) -> dict[BlockId, Block]:
    spread = np.clip(chance.normal(size=(options.levels, 3)), -_OUTLIER, _OUTLIER)
    blocks, floor = {}, 0.0
    for level, thicknesses in enumerate(THICKNESS + options.thickness_sd * spread):
        for slot, thickness in zip(SLOTS, thicknesses, strict=True):
            x, y, turn = chance.uniform(-1, 1, 3) * (JITTER, JITTER, HEADING_JITTER)
            x, y = (x - slot * PITCH, y) if level % 2 else (x, y + slot * PITCH)
            heading = yaw(level % 2 * math.pi / 2 + turn)
            centre = x, y, floor + thickness / 2
            blocks[3 * level + slot + 1] = Block((LENGTH, WIDTH, thickness), centre, heading, MASS)
        floor += thicknesses.max()
    return blocks


def fresh_table(options: JengaOptions, chance: np.random.Generator) -> MujocoTable:
    table = MujocoTable(World(options.physics), options.hand_error, chance)
    for _ in range(_ATTEMPTS):
        if not table.build(fresh_blocks(options, chance)).fallen:
            return table
    raise SimulationError(f"{_ATTEMPTS} fresh towers in a row fell by themselves")
