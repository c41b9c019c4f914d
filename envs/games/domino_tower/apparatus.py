"""A fresh tower of dominoes on a real table."""

import numpy as np

from teeter.envs.core import materials
from teeter.envs.errors import SimulationError
from teeter.envs.games.domino_tower.options import DominoTowerOptions
from teeter.envs.games.domino_tower.pieces import dominoes, roof
from teeter.envs.games.domino_tower.tunnel import MujocoTunnelTable
from teeter.envs.geometry.block import Block, BlockId
from teeter.envs.geometry.rotations import compose, yaw
from teeter.envs.physics.modes import MODES
from teeter.envs.physics.scene import World

# A straightened tower is still off by up to this much (m and radians) at each domino.
JITTER, HEADING_JITTER = 1e-4, 0.002
# The halves of a roof are set this share further from the axis, so that jitter cannot push them
# into each other. It leaves half a millimetre between them.
_ROOF_SPREAD = 0.02


def fresh_dominoes(options: DominoTowerOptions, rng: np.random.Generator) -> dict[BlockId, Block]:
    blocks = dominoes(options)
    spread = {slab for storey in range(options.storeys) for slab in roof(storey)}
    for block, domino in blocks.items():
        x, y, turn = rng.uniform(-1, 1, 3) * (JITTER, JITTER, HEADING_JITTER)
        outward = 1 + _ROOF_SPREAD * (block in spread)
        position = np.multiply(domino.position, (outward, outward, 1)) + np.array([x, y, 0])
        blocks[block] = domino.at(position, compose(yaw(turn), domino.quaternion))
    return blocks


def fresh_table(options: DominoTowerOptions, rng: np.random.Generator) -> MujocoTunnelTable:
    table = MujocoTunnelTable(
        World(MODES[options.physics], materials.friction(options)), options.hand_error, rng
    )
    if table.build(fresh_dominoes(options, rng)).fallen:
        raise SimulationError("a fresh tower fell by itself")
    return table
