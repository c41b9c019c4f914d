"""Jenga's spots: three along each free slot of the top level."""

from teeter.envs.games.jenga.rules import Decision, State
from teeter.envs.games.jenga.tower import SPOTS, Site
from teeter.envs.geometry.block import Placement
from teeter.envs.spaces.decoder import Decoder


def open_spots(state: State) -> list[int]:
    free = state.tower.free_slots if state.progress.decision == Decision.PLACE else []
    return [spot for spot, (slot, _) in enumerate(SPOTS) if slot in free]


def placement(state: State, spot: int) -> Placement:
    assert state.in_hand is not None
    site = Site.of(state.tower, state.table.structure)
    return Placement([site.laid(state.in_hand, *SPOTS[spot])])


DECODER = Decoder(open_spots, placement)
