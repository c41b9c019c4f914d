"""The domino tower's spots: a grid on the target, or the depths and lanes of a tunnel."""

from teeter.envs.games.domino_tower.rules import Decision, State, spots
from teeter.envs.geometry.block import Placement
from teeter.envs.spaces.decoder import Decoder


def open_spots(state: State) -> list[int]:
    return spots(state).open if state.progress.decision == Decision.SPOT else []


def placement(state: State, spot: int) -> Placement:
    return Placement([spots(state).block(spot)])


DECODER = Decoder(open_spots, placement)
