"""The domino tower, put together with its spots and what its camera takes in."""

from teeter.envs.core.materials import wooden
from teeter.envs.core.spec import GameSpec
from teeter.envs.games.domino_tower.apparatus import fresh_table
from teeter.envs.games.domino_tower.observer import OBSERVER
from teeter.envs.games.domino_tower.offers import THROUGH
from teeter.envs.games.domino_tower.options import DominoTowerOptions
from teeter.envs.games.domino_tower.pieces import STICK_LENGTH, STICK_WIDTH, STOREY_HEIGHT
from teeter.envs.games.domino_tower.presenter import PRESENTER
from teeter.envs.games.domino_tower.rules import RULES, Decision, State, offers, spots
from teeter.envs.geometry import adjusting
from teeter.envs.geometry.block import Adjust, Placement
from teeter.envs.render.pixels import Room
from teeter.envs.spaces.decoder import Decoder

_SCRIPTS = "teeter.agents.scripted.domino_tower"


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
    styles={
        "nudger": f"{_SCRIPTS}.styles:Nudger",
        "on_end": f"{_SCRIPTS}.styles:OnEnd",
        "high": f"{_SCRIPTS}.styles:High",
        "thin_margin": f"{_SCRIPTS}.styles:ThinMargin",
        "trapper": f"{_SCRIPTS}.styles:Trapper",
    },
    preset="domino_tower.toml",
    trained="domino_tower_v1.safetensors",
    room=room,
)
