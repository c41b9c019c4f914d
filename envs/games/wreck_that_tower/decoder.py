"""Wreck That Tower's spots: a grid on the top block."""

from teeter.envs.games.wreck_that_tower.pieces import PLACER
from teeter.envs.games.wreck_that_tower.rules import State
from teeter.envs.geometry import adjusting
from teeter.envs.geometry.block import Adjust, Placement
from teeter.envs.spaces.decoder import Decoder


def open_spots(state: State) -> list[int]:
    return [] if (spots := state.spots) is None else spots.open


def placement(state: State, spot: int) -> Placement:
    assert state.spots is not None
    return Placement([state.spots.block(spot)])


def adjusted(state: State, spot: int, adjust: Adjust) -> Placement | None:
    assert state.spots is not None
    moved = adjusting.adjusted(PLACER, state.table.structure, state.spots, spot, adjust)
    return Placement([moved.block(0)]) if moved else None


DECODER = Decoder(open_spots, placement, adjusted)
