"""Agnej's spots: a grid on the target, or in the chosen region of the field."""

from teeter.envs.games.agnej.offers import OnBlock, aims, on_field
from teeter.envs.games.agnej.rules import offered_spots
from teeter.envs.games.agnej.state import Decision, State
from teeter.envs.geometry import adjusting
from teeter.envs.geometry.block import TABLE, Adjust, Placement
from teeter.envs.spaces.decoder import Decoder


def open_spots(state: State) -> list[int]:
    return offered_spots(state).open if state.progress.decision == Decision.SPOT else []


def placement(state: State, spot: int) -> Placement:
    return Placement(aims(offered_spots(state), spot, state.turn.hold))


def adjusted(state: State, spot: int, adjust: Adjust) -> Placement | None:
    turn, size = state.turn, state.options.field_size
    placer = on_field(size, turn.region) if turn.target == TABLE else OnBlock(turn.hold)
    moved = adjusting.adjusted(placer, state.table.structure, offered_spots(state), spot, adjust)
    return Placement(aims(moved, 0, turn.hold)) if moved else None


DECODER = Decoder(open_spots, placement, adjusted)
