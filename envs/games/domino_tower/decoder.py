"""The domino tower's spots: a grid on the target, or the depths and lanes of a tunnel."""

from teeter.envs.core.materials import wooden
from teeter.envs.games.domino_tower.offers import THROUGH
from teeter.envs.games.domino_tower.rules import Decision, State, offers, spots
from teeter.envs.geometry import adjusting
from teeter.envs.geometry.block import Adjust, Placement
from teeter.envs.spaces.decoder import Decoder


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


DECODER = Decoder(open_spots, placement, adjusted)
