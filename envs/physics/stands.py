"""Whether a structure stands."""

from collections.abc import Iterable

import numpy as np
from pydantic import Field

from teeter.envs.errors import InputError
from teeter.envs.geometry.block import Block
from teeter.envs.geometry.clearance import refuse_overlaps
from teeter.envs.geometry.stored import MAX_BLOCKS
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics.modes import MODES
from teeter.envs.physics.mujoco_table import MujocoTable
from teeter.envs.physics.scene import World
from teeter.envs.physics.table import Physics
from teeter.envs.settings import Settings


class _Conditions(Settings):
    physics: Physics
    friction: float = Field(ge=0.01, le=10)


def stands(blocks: Iterable[Block], physics: str, friction: float = World.friction) -> bool:
    conditions = _Conditions.parse({"physics": physics, "friction": friction}, "stands", "argument")
    numbered = dict(enumerate(blocks))
    if len(numbered) > MAX_BLOCKS or not all(isinstance(b, Block) for b in numbered.values()):
        raise InputError(f"stands takes up to {MAX_BLOCKS} teeter.Block objects")
    structure = Structure.of(numbered)
    refuse_overlaps(structure)
    world = World(MODES[conditions.physics], conditions.friction, rounded=True)
    table = MujocoTable(world, 0, np.random.default_rng(0))
    table.structure = structure
    return not table.wait().fallen
