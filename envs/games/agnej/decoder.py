"""Agnej's spots: a grid on the target, or in the chosen region of the field."""

from teeter.envs.games.agnej.offers import aims
from teeter.envs.games.agnej.rules import offered_spots
from teeter.envs.games.agnej.state import Decision, State
from teeter.envs.geometry.block import Placement
from teeter.envs.spaces.decoder import Decoder


def open_spots(state: State) -> list[int]:
    return offered_spots(state).open if state.progress.decision == Decision.SPOT else []


def placement(state: State, spot: int) -> Placement:
    return Placement(aims(offered_spots(state), spot, state.turn.hold))


DECODER = Decoder(open_spots, placement)
