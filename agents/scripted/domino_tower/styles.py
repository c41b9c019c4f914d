"""The styles of the domino tower's gauntlet."""

import math

import numpy as np

from teeter.agents.scripted.base import Mask
from teeter.agents.scripted.domino_tower.careful import Careful
from teeter.agents.scripted.domino_tower.planner import Planner
from teeter.envs.arrays import Bools
from teeter.envs.games.domino_tower.offers import UPRIGHT
from teeter.envs.games.domino_tower.pieces import is_stick, sticks
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.nudging import NUDGES
from teeter.envs.geometry.placements import Spots
from teeter.envs.geometry.structure import Structure
from teeter.envs.spaces.layout import Move

# In the planner's units. A style keeps to its idea while the move costs less than this.
DARING = 0.25
# The trapper looks at the reply to this many spots.
TRAPS = 5
# A nudge is looked for when the strain after the best placement would be above this. It must save
# more than its cost.
NUDGE_ABOVE, NUDGE_COST = 0.6, 0.15


class Nudger(Careful):
    """Nudges a stick when its best placement would leave the structure strained."""

    def rescue(self, planner: Planner, mask: Mask, outlook: float) -> Move | None:
        """The nudge that does most for a bad outlook, of a stick in a tunnel or the weakest."""
        if outlook < NUDGE_ABOVE:
            return None
        structure, seen = planner.structure, planner.survey
        in_tunnels = seen.rests_on[:, ~is_stick(structure)].any(axis=1)
        worth_it = structure.ids[[*np.flatnonzero(in_tunnels), seen.margins.argmin()]]
        best, outlook = None, outlook - NUDGE_COST
        for verb in NUDGES:
            for stick in np.intersect1d(worth_it, self.open_rows(mask, verb)).tolist():
                if (after := planner.nudged(stick, verb)) and after.strain < outlook:
                    place = min(after.costs_on(sticks(structure)).values(), default=math.inf)
                    if after.strain + place < outlook:
                        best, outlook = Move(verb, stick), after.strain + place
        return best


class OnEnd(Careful):
    """Stands its stick on end wherever it dares, since little can be built on a post."""

    def choose_stance(self, planner: Planner, target: BlockId, mask: Mask) -> Move:
        if mask[self.layout.action("stance", UPRIGHT)]:
            spots = planner.offers.on(planner.structure, target, UPRIGHT)
            if spots.fits.any() and planner.best(spots, spots.fits, sure=False)[1] < DARING:
                return Move("stance", UPRIGHT)
        return super().choose_stance(planner, target, mask)


class High(Careful):
    """Builds on the highest stick that it dares to."""

    def choose_target(self, planner: Planner, mask: Mask) -> Move:
        structure = planner.structure
        targets = [] if self.open_rows(mask, "through") else self.open_rows(mask, "on")
        for target in sorted(targets, key=lambda stick: -structure.top[structure.row(stick)]):
            if planner.costs_on([target]).get(target, math.inf) < DARING:
                return Move("on", target)
        return super().choose_target(planner, mask)


class ThinMargin(Careful):
    """Takes the spot that strains the structure most, of those that it dares to."""

    def choose_spot(self, planner: Planner, spots: Spots, is_open: Bools) -> int:
        daring = _daring(planner, spots, is_open)
        return daring[0] if daring else super().choose_spot(planner, spots, is_open)


class Trapper(Careful):
    """Of the spots that it dares to take, takes the one after which the best reply costs most."""

    def choose_spot(self, planner: Planner, spots: Spots, is_open: Bools) -> int:
        def reply(spot: int) -> float:
            standing = sticks(planner.structure)
            new = min(set(range(self.options.sticks)).difference(standing))
            after = planner.structure.plus(Structure.of({new: spots.block(spot)}))
            rival = Planner(self.options, after, None)
            return rival.strain + min(rival.costs_on(sticks(after)).values(), default=math.inf)

        safest = super().choose_spot(planner, spots, is_open)
        return max([safest, *_daring(planner, spots, is_open)[:TRAPS]], key=reply)


def _daring(planner: Planner, spots: Spots, is_open: Bools) -> list[int]:
    """The open spots that cost less than `DARING` even with a miss, from the costliest down."""
    rows, costs = np.flatnonzero(is_open), planner.costs(spots, is_open)
    hopeful = rows[np.argsort(-costs)][np.sort(-costs) > -DARING].tolist()
    every = np.arange(len(is_open))
    return [spot for spot in hopeful if planner.best(spots, every == spot)[1] < DARING]
