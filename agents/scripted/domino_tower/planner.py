"""How the careful player of the domino tower weighs the spots for a stick."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from teeter.envs.arrays import Bools, Floats
from teeter.envs.compiled import kernel
from teeter.envs.games.domino_tower.bans import Origin
from teeter.envs.games.domino_tower.offers import ACROSS, ALONG, UPRIGHT, Offers
from teeter.envs.games.domino_tower.options import DominoTowerOptions
from teeter.envs.games.domino_tower.pieces import (
    DOMINO_LENGTH,
    STOREY_HEIGHT,
    is_post,
    sticks,
)
from teeter.envs.games.domino_tower.survey import survey
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.clearance import sweep
from teeter.envs.geometry.contacts import contacts
from teeter.envs.geometry.footprints import EYE
from teeter.envs.geometry.landing import SAME_HEIGHT
from teeter.envs.geometry.nudging import NUDGE, nudge_direction
from teeter.envs.geometry.placements import Extent, Posture, Spots, extent
from teeter.envs.geometry.structure import Structure

# m. A stick's strain grows by a factor of e for each this much of margin that it loses.
STRAIN_LENGTH = 0.0015
# Costs, in units of the strain of a stick with no margin. They were tuned on the default game.
HEIGHT_COST = 0.02  # For each metre up.
BRIDGE_BONUS = 0.01  # On two supports or more, a stick can carry many others.
POST_COST = 0.003  # Little more can stand on a post,
STACKED_POST_COST = 0.02  # and less on a post on a post,
ON_POST_COST = 0.02  # or on a stick that is balanced on one.
ROOF_COST = 0.1  # For a spot from which a miss could reach the roof.
# A spot that costs less than this is reason enough to take a stick out.
FAIR = 0.05
# The best spots of a stance are weighed again as if missed by this many hand errors each way.
SECOND_LOOKS, MISS = 8, 1.5

SQUARE = frozenset({UPRIGHT, ALONG, ACROSS})
_CORNERS = np.array([(1, 1, 0), (1, -1, 0), (-1, 1, 0), (-1, -1, 0)])
_DOUBT = np.array([EYE, EYE, 0])


class Planner:
    """Weighs the spots for one stick on the structure as it was seen."""

    def __init__(
        self, options: DominoTowerOptions, structure: Structure, origin: Origin | None
    ) -> None:
        self.structure, self.survey = structure, survey(structure)
        self.offers = Offers(options, self.survey.supports, origin)
        self.strain = float(strain(self.survey.margins).sum())
        self._posts: list[bool] = is_post(structure).tolist()
        self._misses = MISS * options.hand_error * _CORNERS
        self._roof = options.storeys * STOREY_HEIGHT
        self._roof_berth = EYE + MISS * options.hand_error

    def nudged(self, stick: BlockId, verb: str) -> "Planner | None":
        """The plan after a nudge, unless it would strike something or tear at a second support."""
        structure, supports = self.structure, self.offers.supports
        riders = {stick}
        for other in sorted(supports, key=lambda block: structure.bottom[structure.row(block)]):
            if supports[other] & riders:
                if not supports[other] <= riders:
                    return None
                riders.add(other)
        direction, rest = nudge_direction(structure, stick, verb), structure.without(riders)
        if not all(has_room(structure.only([b]), rest, direction, NUDGE + EYE) for b in riders):
            return None
        after = rest.plus(structure.only(riders).shifted(direction * NUDGE))
        return Planner(self.offers.options, after, self.offers.origin)

    def first_fair_cost(self) -> float:
        """The cost of a fair spot, looking from the top down, or else of the best."""
        structure, best = self.structure, math.inf
        for target in sorted(sticks(structure), key=lambda b: -structure.top[structure.row(b)]):
            best = min(best, self.costs_on([target]).get(target, math.inf))
            if best < FAIR:
                break
        return best

    def costs_on(self, targets: Iterable[BlockId]) -> dict[BlockId, float]:
        """The cost of the best spot on each of the targets that look best at first sight."""
        structure, looks = self.structure, []
        for target in targets:
            for stance in sorted(SQUARE.intersection(self.offers.open_stances(structure, target))):
                spots = self.offers.on(structure, target, stance)
                hopes = self.costs(spots, spots.fits)
                looks.append((min(hopes.tolist()), hopes, spots))
        costs: dict[BlockId, float] = {}
        best = math.inf
        for hope, hopes, spots in sorted(looks, key=lambda look: look[0]):
            if hope < best:  # A second look only ever finds more to fear.
                cost = self._second_look(spots, spots.fits, hopes, sure=False)[1]
                costs[spots.target] = min(cost, costs.get(spots.target, cost))
                best = min(best, cost)
        return costs

    def best(self, spots: Spots, which: Bools, sure: bool = True) -> tuple[int, float]:
        """The best of these spots, allowing for the hand, and for the eye unless `sure`."""
        return self._second_look(spots, which, self.costs(spots, which), sure)

    def _second_look(
        self, spots: Spots, which: Bools, hopes: Floats, sure: bool
    ) -> tuple[int, float]:
        order = hopes.argsort(kind="stable")[:SECOND_LOOKS]
        rows = which.nonzero()[0][order]
        aimed = spots.position[rows]
        missed = (aimed[:, None] + self._misses).reshape(-1, 3)
        rests_on = contacts(self.structure, missed, spots.heading, spots.half)[0]
        landed = replace(spots, position=missed, rests_on=rests_on)
        fears = self.costs(landed, np.ones(len(missed), bool)).reshape(len(rows), -1).mean(axis=1)
        costs = np.maximum(fears, hopes[order])
        if not sure:
            costs += ~contacts(self.structure, aimed, spots.heading, spots.half + _DOUBT)[1]
        return int(rows[costs.argmin()]), float(costs.min())

    def costs(self, spots: Spots, which: Bools) -> Floats:
        """What each chosen spot would add to the strain, and to the trouble of later turns."""
        on_post = self._posts[self.structure.row(spots.target)]
        after, position = self.survey.forecast(spots, which), spots.position.compress(which, 0)
        costs: Floats = strain(after.own) + strain(after.margins).sum(axis=1) - self.strain
        reach = extent(spots.half[0], spots.half[1], spots.heading)
        roof = self._roof + spots.half[2], self._roof_berth
        _add_trouble(costs, position, reach, roof)
        if spots.stance.posture == Posture.ON_END:
            return costs + POST_COST + STACKED_POST_COST * on_post
        return costs + np.where(after.supports > 1, -BRIDGE_BONUS, ON_POST_COST * on_post)


def has_room(piece: Structure, others: Structure, direction: Floats, distance: float) -> bool:
    enter, leave = sweep(piece, others, direction, EYE)
    return not ((enter < distance) & (leave > 0)).any()


def strain(margin: Floats) -> Floats:
    return np.exp(np.minimum(-margin / STRAIN_LENGTH, 20))


@kernel
def _add_trouble(costs: Floats, position: Floats, reach: Extent, roof: tuple[float, float]) -> None:
    """`roof` is the height of the stick's centre if it lay there, and the berth to give it."""
    for case in range(len(costs)):
        x, y, z = position[case, 0], position[case, 1], position[case, 2]
        gap = max(abs(x) - (reach[0] + DOMINO_LENGTH / 2), abs(y) - (reach[1] + DOMINO_LENGTH / 2))
        near_the_roof = abs(z - roof[0]) < 2 * SAME_HEIGHT and gap < roof[1]
        costs[case] = costs[case] + HEIGHT_COST * z + ROOF_COST * near_the_roof
