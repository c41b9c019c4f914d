"""All that a game of your own is built from. docs/adding_a_game.md has a whole one."""

from collections.abc import Mapping

import numpy as np

from teeter.envs.core.materials import friction, wooden
from teeter.envs.core.options import GameOptions
from teeter.envs.core.progress import Progress
from teeter.envs.core.spec import GameSpec, Rules
from teeter.envs.geometry.block import Block, Placement
from teeter.envs.physics.modes import MODES
from teeter.envs.physics.mujoco_table import MujocoTable
from teeter.envs.physics.scene import World
from teeter.envs.physics.table import Table
from teeter.envs.render.guide import Guide
from teeter.envs.render.presenter import Presenter
from teeter.envs.spaces.decoder import Decoder
from teeter.envs.spaces.layout import Field, Hint, Layout, Move, Rows, Verb
from teeter.envs.spaces.observer import Observer

__all__ = [
    "Block",
    "Decoder",
    "Field",
    "GameOptions",
    "GameSpec",
    "Guide",
    "Hint",
    "Layout",
    "Move",
    "Observer",
    "Placement",
    "Presenter",
    "Progress",
    "Rows",
    "Rules",
    "Table",
    "Verb",
    "new_table",
]


def new_table(options: GameOptions, rng: np.random.Generator, blocks: Mapping[int, Block]) -> Table:
    """A table with these blocks at rest on it, by their ids.

    It has the options' physics, friction and error of the hand, and the blocks have their density.
    """
    table = MujocoTable(World(MODES[options.physics], friction(options)), options.hand_error, rng)
    if blocks:
        table.build({number: wooden(block, options) for number, block in blocks.items()})
    return table
