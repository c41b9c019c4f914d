"""Wreck That Tower, put together with its table, its spots and what its camera takes in."""

import numpy as np

from teeter.envs.core import materials
from teeter.envs.core.spec import GameSpec, styles_of
from teeter.envs.games.wreck_that_tower.observer import OBSERVER
from teeter.envs.games.wreck_that_tower.options import WreckOptions
from teeter.envs.games.wreck_that_tower.pendulum import PendulumTable
from teeter.envs.games.wreck_that_tower.pieces import BASE, BASE_SIZE, PLACER, base
from teeter.envs.games.wreck_that_tower.presenter import PRESENTER
from teeter.envs.games.wreck_that_tower.rules import RULES, State
from teeter.envs.geometry import adjusting
from teeter.envs.geometry.block import Adjust, Placement
from teeter.envs.physics.modes import MODES
from teeter.envs.physics.scene import World
from teeter.envs.render.pixels import Room
from teeter.envs.spaces.decoder import Decoder

_SCRIPTS = "teeter.agents.scripted.wreck_that_tower"
# m. What the camera takes in beside the base, for overhangs and for its corners once it has turned.
_MARGIN = 0.035


def fresh_table(options: WreckOptions, rng: np.random.Generator) -> PendulumTable:
    world = World(MODES[options.physics], materials.friction(options), plays_on=True)
    table = PendulumTable(world, options.hand_error, rng, options.ball_mass)
    table.build({BASE: base(options)})
    return table


def open_spots(state: State) -> list[int]:
    return [] if (spots := state.spots) is None else spots.open


def placement(state: State, spot: int) -> Placement:
    assert state.spots is not None
    return Placement([state.spots.block(spot)])


def adjusted(state: State, spot: int, adjust: Adjust) -> Placement | None:
    assert state.spots is not None
    moved = adjusting.adjusted(PLACER, state.table.structure, state.spots, spot, adjust)
    return Placement([moved.block(0)]) if moved else None


def room(options: WreckOptions) -> Room:
    """As high as both sets lying flat on the base."""
    one_set = sum(piece.count * min(piece.size) for piece in options.blocks)
    return Room(BASE_SIZE[0] / 2 + _MARGIN, BASE_SIZE[2] + 2 * one_set, follows=BASE)


SPEC = GameSpec(
    WreckOptions,
    fresh_table,
    RULES,
    Decoder(open_spots, placement, adjusted),
    OBSERVER,
    PRESENTER,
    careful=f"{_SCRIPTS}.careful:Careful",
    styles=styles_of(_SCRIPTS, "OnEnd", "ThinMargin", "TallFirst", "Trapper"),
    preset="wreck_that_tower.toml",
    trained="wreck_that_tower_v3.safetensors",
    room=room,
)
