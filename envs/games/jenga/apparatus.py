"""A fresh tower on a real table."""

import math

import numpy as np

from teeter.envs.arrays import Floats, Ints
from teeter.envs.core import materials
from teeter.envs.errors import SimulationError
from teeter.envs.games.jenga.options import JengaOptions
from teeter.envs.games.jenga.tower import LENGTH, PITCH, SLOTS, THICKNESS, WIDTH
from teeter.envs.geometry.block import Block, BlockId
from teeter.envs.geometry.rotations import yaw
from teeter.envs.physics.grouped import FREE
from teeter.envs.physics.modes import MODES
from teeter.envs.physics.mujoco_table import MujocoTable
from teeter.envs.physics.scene import World

# kg.
MASS = 0.019
# A straightened tower is still off by up to this much (m and radians) at each block.
JITTER, HEADING_JITTER = 1e-4, 0.002
# Thickness is Gaussian, cut off at this many standard deviations.
_OUTLIER = 3
# A tall tower of very uneven blocks can lean until it falls. It is then built anew.
_ATTEMPTS = 100
# In `quick`, this many levels move as one body during a drag. With 3, it misses one fall in twenty.
SLAB = 2
# Grouping fewer blocks than this saves less than it costs.
FEWEST = 6


def thicknesses(spread: float, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    return THICKNESS + spread * np.clip(rng.normal(size=shape), -_OUTLIER, _OUTLIER)


def fresh_blocks(options: JengaOptions, rng: np.random.Generator) -> dict[BlockId, Block]:
    blocks, floor = {}, 0.0
    for level, three in enumerate(thicknesses(options.thickness_sd, (options.levels, 3), rng)):
        for slot, thickness in zip(SLOTS, three, strict=True):
            x, y, turn = rng.uniform(-1, 1, 3) * (JITTER, JITTER, HEADING_JITTER)
            x, y = (x - slot * PITCH, y) if level % 2 else (x, y + slot * PITCH)
            heading = yaw(level % 2 * math.pi / 2 + turn)
            centre = x, y, floor + thickness / 2
            block = Block((LENGTH, WIDTH, thickness), centre, heading, MASS)
            blocks[3 * level + slot + 1] = materials.wooden(block, options)
        floor += three.max()
    return blocks


class TowerTable(MujocoTable):
    def groups(self, held: BlockId) -> Ints | None:
        """The held block's level, the two beside it and the top one stay loose."""
        height, upward = self.structure.position[:, 2], self.structure.position[:, 2].argsort()
        level = np.zeros(len(height), np.intp)
        level[upward[1:]] = (np.diff(height[upward]) > THICKNESS / 2).cumsum()
        apart = level - level[self.structure.row(held)]
        far = (np.abs(apart) > 1) & (level < level.max())
        if far.sum() < FEWEST:
            return None
        groups, slab = np.full(len(level), FREE), np.where(apart > 0, apart - 2, apart + 1) // SLAB
        groups[far] = np.unique(slab[far], return_inverse=True)[1]
        return groups


def fresh_table(options: JengaOptions, rng: np.random.Generator) -> MujocoTable:
    table = TowerTable(
        World(MODES[options.physics], materials.friction(options)), options.hand_error, rng
    )
    for _ in range(_ATTEMPTS):
        if not table.build(fresh_blocks(options, rng)).fallen:
            return table
    raise SimulationError(f"{_ATTEMPTS} fresh towers in a row fell by themselves")
