"""Wreck That Tower's spots: a grid on the top block."""

from teeter.envs.games.wreck_that_tower.rules import State
from teeter.envs.geometry.block import Placement
from teeter.envs.spaces.decoder import Decoder


def open_spots(state: State) -> list[int]:
    return [] if state.spots is None else state.spots.open


def placement(state: State, spot: int) -> Placement:
    assert state.spots is not None
    return Placement([state.spots.block(spot)])


DECODER = Decoder(open_spots, placement)
