"""Jenga's spots: three along each free slot of the top level."""

import math

from teeter.envs.games.jenga.rules import Decision, State, keep_clear
from teeter.envs.games.jenga.tower import OFFSETS, PITCH, SPOTS, Site
from teeter.envs.geometry.block import Adjust, Placement
from teeter.envs.geometry.clearance import gaps
from teeter.envs.geometry.structure import Structure
from teeter.envs.spaces.decoder import Decoder

# m and radians. An adjustment reaches the next spot of a slot. It goes as far sideways, and turns
# only a little, since a level is three blocks that lie side by side across the one below.
SHIFT, TURN = OFFSETS[-1], math.radians(5)


def open_spots(state: State) -> list[int]:
    free = state.tower.free_slots if state.progress.decision == Decision.PLACE else []
    return [spot for spot, (slot, _) in enumerate(SPOTS) if slot in free]


def placement(state: State, spot: int) -> Placement:
    assert state.in_hand is not None
    site = Site.of(state.tower, state.table.structure)
    return Placement([site.laid(state.in_hand, *SPOTS[spot])])


def adjusted(state: State, spot: int, adjust: Adjust) -> Placement | None:
    assert state.in_hand is not None
    tower, structure, (slot, offset) = state.tower, state.table.structure, SPOTS[spot]
    across, along = slot + adjust.across * SHIFT / PITCH, offset + adjust.along * SHIFT
    aim = Site.of(tower, structure).laid(state.in_hand, across, along, adjust.turn * TURN)
    beside = [*map(structure.block, tower.level(tower.open_level)), *keep_clear(state, slot)]
    if beside and gaps(Structure.of({0: aim}), Structure.of(dict(enumerate(beside))))[0].min() < 0:
        return None
    return Placement([aim])


DECODER = Decoder(open_spots, placement, adjusted)
