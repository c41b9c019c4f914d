"""The domino tower, put together with its table, its spots and what its camera takes in."""

import numpy as np

from teeter.envs.core.materials import friction, wooden
from teeter.envs.core.spec import GameSpec, styles_of
from teeter.envs.errors import SimulationError
from teeter.envs.games.domino_tower.observer import OBSERVER
from teeter.envs.games.domino_tower.offers import THROUGH
from teeter.envs.games.domino_tower.options import DominoTowerOptions
from teeter.envs.games.domino_tower.pieces import (
    STICK_LENGTH,
    STICK_WIDTH,
    STOREY_HEIGHT,
    dominoes,
    roof,
)
from teeter.envs.games.domino_tower.presenter import PRESENTER
from teeter.envs.games.domino_tower.rules import RULES, Decision, State, offers, spots
from teeter.envs.games.domino_tower.tunnel import MujocoTunnelTable
from teeter.envs.geometry import adjusting
from teeter.envs.geometry.block import Adjust, Block, BlockId, Placement
from teeter.envs.geometry.rotations import compose, yaw
from teeter.envs.physics.modes import MODES
from teeter.envs.physics.scene import World
from teeter.envs.render.pixels import Room
from teeter.envs.spaces.decoder import Decoder

_SCRIPTS = "teeter.agents.scripted.domino_tower"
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
        World(MODES[options.physics], friction(options)), options.hand_error, rng
    )
    if table.build(fresh_dominoes(options, rng)).fallen:
        raise SimulationError("a fresh tower fell by itself")
    return table


def open_spots(state: State) -> list[int]:
    return spots(state).open if state.progress.decision == Decision.SPOT else []


def placement(state: State, spot: int) -> Placement:
    return Placement([wooden(spots(state).block(spot), state.options)])


def adjusted(state: State, spot: int, adjust: Adjust) -> Placement | None:
    """In a tunnel the walls give the stick its heading, so it cannot be turned."""
    structure, storey = state.table.structure, state.turn.storey
    if storey is None:
        moved = adjusting.adjusted(offers(state), structure, spots(state), spot, adjust)
    else:
        offsets = adjusting.offsets_near(THROUGH, spot, adjust)
        moved = offers(state).through(structure, storey, offsets)
    return Placement([wooden(moved.block(0), state.options)]) if moved and moved.fits[0] else None


def room(options: DominoTowerOptions) -> Room:
    """As high as all the sticks lying on the tower, and two more standing on end."""
    sticks = options.sticks * STICK_WIDTH + 2 * STICK_LENGTH
    return Room(0.75 * STICK_LENGTH, options.storeys * STOREY_HEIGHT + sticks)


SPEC = GameSpec(
    DominoTowerOptions,
    fresh_table,
    RULES,
    Decoder(open_spots, placement, adjusted),
    OBSERVER,
    PRESENTER,
    careful=f"{_SCRIPTS}.careful:Careful",
    styles=styles_of(_SCRIPTS, "Nudger", "OnEnd", "High", "ThinMargin", "Trapper"),
    preset="domino_tower.toml",
    trained="domino_tower_v2.safetensors",
    room=room,
)
