"""Agnej, put together with its table, its spots and what its camera takes in."""

import numpy as np

from teeter.envs.core import materials
from teeter.envs.core.spec import GameSpec, styles_of
from teeter.envs.games.agnej.carry import CarryTable
from teeter.envs.games.agnej.field import LENGTH, THICKNESS
from teeter.envs.games.agnej.observer import OBSERVER
from teeter.envs.games.agnej.offers import OnBlock, aims, on_field
from teeter.envs.games.agnej.options import AgnejOptions
from teeter.envs.games.agnej.presenter import PRESENTER
from teeter.envs.games.agnej.rules import RULES, offered_spots
from teeter.envs.games.agnej.state import Decision, State
from teeter.envs.geometry import adjusting
from teeter.envs.geometry.block import TABLE, Adjust, Placement
from teeter.envs.physics.modes import MODES
from teeter.envs.physics.scene import World
from teeter.envs.render.pixels import Room
from teeter.envs.spaces.decoder import Decoder

_SCRIPTS = "teeter.agents.scripted.agnej"


def fresh_table(options: AgnejOptions, rng: np.random.Generator) -> CarryTable:
    world = World(
        MODES[options.physics],
        materials.friction(options),
        gravity=options.gravity,
        wait=options.wait,
    )
    return CarryTable(world, options.hand_error, rng)


def open_spots(state: State) -> list[int]:
    return offered_spots(state).open if state.progress.decision == Decision.SPOT else []


def placement(state: State, spot: int) -> Placement:
    return Placement(aims(offered_spots(state), spot, state.turn.hold))


def adjusted(state: State, spot: int, adjust: Adjust) -> Placement | None:
    turn, size = state.turn, state.options.field_size
    placer = on_field(size, turn.region) if turn.target == TABLE else OnBlock(turn.hold)
    moved = adjusting.adjusted(placer, state.table.structure, offered_spots(state), spot, adjust)
    return Placement(aims(moved, 0, turn.hold)) if moved else None


def room(options: AgnejOptions) -> Room:
    """The whole field, as high as half of the set lying flat with one block on end."""
    return Room(options.field_size / 2, options.blocks / 2 * THICKNESS + LENGTH)


SPEC = GameSpec(
    AgnejOptions,
    fresh_table,
    RULES,
    Decoder(open_spots, placement, adjusted),
    OBSERVER,
    PRESENTER,
    careful=f"{_SCRIPTS}.careful:Careful",
    styles=styles_of(_SCRIPTS, "EarlyVote", "OnEnd", "ThinMargin", "Trapper"),
    preset="agnej.toml",
    trained="agnej_v2.safetensors",
    room=room,
)
