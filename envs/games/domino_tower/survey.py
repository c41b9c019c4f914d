"""What a player can work out about the sticks from what they see.

Sticks often rest on several others, so loads are shared out by pressure, and a footing is the
outline around all that a stick rests on.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from teeter.envs.arrays import Bools, Floats
from teeter.envs.games.domino_tower.pieces import STICK, is_stick
from teeter.envs.geometry.balance import Balance
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.footings import shared_areas
from teeter.envs.geometry.footprints import footprints
from teeter.envs.geometry.loads import MIN_AREA, by_pressure, passed_down, unit_loads
from teeter.envs.geometry.placements import Spots
from teeter.envs.geometry.structure import Structure, Supports

# m. Faces this near in height are seen to touch. It is half the narrowest gap between layers.
SEEN_TOUCHING = 7.5e-4


@dataclass(frozen=True)
class Forecast:
    """The balance after a stick is added, for each spot (k)."""

    own: Floats  # (k). The margin of the added stick.
    margins: Floats  # (k, s). Those of the standing sticks.
    shares: Floats  # (k, s). How much of the added weight each would come to carry.


@dataclass(frozen=True)
class Survey:
    """The sticks (s), which are the first rows of a structure (n)."""

    structure: Structure
    footprints: Floats
    rests_on: Bools  # (s, n)
    balance: Balance
    influence: Floats  # From `loads.by_pressure`.

    @property
    def supports(self) -> Supports:
        ids: list[BlockId] = self.structure.ids.tolist()
        below = (frozenset(self.structure.ids[row].tolist()) for row in self.rests_on)
        return dict(zip(ids, below, strict=False))

    @property
    def weights_passed(self) -> Floats:
        """The load (s, s, 3) that each kilogram of one stick (row) puts on each stick (column)."""
        count = len(self.rests_on)
        units = unit_loads(self.structure.position[:count])
        passed: Floats = np.einsum(
            "iajb,jb->jia", self.influence.reshape(count, 3, count, 3), units
        )
        return passed

    def forecast(self, spots: Spots, which: Bools) -> Forecast:
        """The balance with a stick on each of the chosen spots."""
        position, rests_on = spots.position[which], spots.rests_on[which]
        prints = np.empty((len(position), 5))
        prints[:, :2], prints[:, 2], prints[:, 3:] = position[:, :2], spots.heading, spots.half[:2]
        moments, footings = shared_areas(prints, self.footprints, rests_on)
        added = passed_down(position, moments, rests_on, self.influence)
        own = Balance(STICK.mass * unit_loads(position), footings).margins
        return Forecast(own, self.balance.margins_with(STICK.mass * added), added[..., 0])


@lru_cache(maxsize=4)  # A turn's decisions all see the same structure, which never changes.
def survey(structure: Structure) -> Survey:
    count = int(is_stick(structure).sum())
    doubt = structure.bottom - structure.lowest
    step = np.abs(structure.bottom[:count, None] - structure.top)
    level = step < SEEN_TOUCHING + doubt[:count, None] + doubt
    level &= structure.bottom[:count, None] > structure.position[:, 2]
    prints = footprints(structure)
    moments, footings = shared_areas(prints[:count], prints, level)
    influence = by_pressure(moments)
    own = structure.mass[:count, None] * unit_loads(structure.position[:count])
    balance = Balance((influence @ own.ravel()).reshape(count, 3), footings, STICK.mass / 10)
    return Survey(structure, prints, moments[..., 0, 0] > MIN_AREA, balance, influence)
