"""A careful player of the domino tower."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from teeter.agents.scripted.base import Scripted
from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.arrays import Bools, Floats
from teeter.envs.games.domino_tower.bans import Origin
from teeter.envs.games.domino_tower.offers import ACROSS, ALONG, LANES, UPRIGHT, Offers
from teeter.envs.games.domino_tower.options import DominoTowerOptions
from teeter.envs.games.domino_tower.pieces import (
    DOMINO_LENGTH,
    STICK,
    STOREY_HEIGHT,
    dominoes,
    is_post,
    is_stick,
    sticks,
)
from teeter.envs.games.domino_tower.rules import Decision
from teeter.envs.games.domino_tower.survey import survey
from teeter.envs.games.domino_tower.taking import LIFT, PULLS, path_out
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.clearance import sweep
from teeter.envs.geometry.contacts import contacts
from teeter.envs.geometry.footprints import EYE
from teeter.envs.geometry.landing import SAME_HEIGHT
from teeter.envs.geometry.nudging import NUDGE, NUDGES, nudge_direction
from teeter.envs.geometry.placements import Posture, Spots
from teeter.envs.geometry.rotations import compose
from teeter.envs.geometry.structure import Structure
from teeter.envs.spaces.layout import Features, Move, Observation, Records

Mask = NDArray[np.int8]

# m. A stick's strain grows by a factor of e for each this much of margin that it loses.
STRAIN_LENGTH = 0.0015
# Costs, in units of the strain of a stick with no margin. They were tuned on the default game.
HEIGHT_COST = 0.02  # For each metre up.
BRIDGE_BONUS = 0.01  # On two supports or more, a stick can carry many others.
POST_COST = 0.003  # Little more can stand on a post,
STACKED_POST_COST = 0.02  # and less on a post on a post,
ON_POST_COST = 0.02  # or on a stick that is balanced on one.
ROOF_COST = 0.1  # For a spot from which a miss could reach the roof.
LOADED_COST = 1.0  # For each stick's weight in the load of one that is pulled from under others.
BRUSH_COST = 1.5  # For a pull that runs into something.
# A nudge is looked for when the strain after the best placement would be above this. It must save
# more than its cost.
NUDGE_ABOVE, NUDGE_COST = 0.6, 0.15
# A spot that costs less than this is reason enough to take a stick out.
FAIR = 0.05
# The search for a stick to take ends at a move that costs less than this, or after this many.
GOOD_ENOUGH, TRIED_STICKS = 0.08, 3
# The best spots of a stance are weighed again as if missed by this many hand errors each way.
SECOND_LOOKS, MISS = 8, 1.5

_ON_END = (0.5, -0.5, -0.5, -0.5)
_SQUARE = frozenset({UPRIGHT, ALONG, ACROSS})
_CORNERS = np.array([(1, 1, 0), (1, -1, 0), (-1, 1, 0), (-1, -1, 0)])
_DOUBT = np.array([EYE, EYE, 0])


class Careful(Scripted):
    """Estimates how each stick balances, and makes the move that leaves the widest margins."""

    options: DominoTowerOptions

    def __init__(self, env: TeeterEnv, seed: int = 0) -> None:
        super().__init__(env, seed)
        self._tower = Structure.of(dominoes(self.options))

    def act(self, observation: Observation) -> int:
        features, mask = self.layout.read(observation["observation"]), observation["action_mask"]
        structure = self._tower.plus(_seen(features["stick"]))
        match self.layout.decision(features):
            case Decision.TAKE:
                move = self._take(structure, features["stick"], mask)
            case Decision.TARGET:
                move = self._target(self._planner(structure, features), mask)
            case Decision.STANCE:
                planner, target = self._planner(structure, features), _chosen(features["stick"])
                move = self._stance(planner, target, mask)
            case _:
                move = self._spot(self._planner(structure, features), features, mask)
        return self.layout.action(*move)

    def _planner(self, structure: Structure, features: Features) -> "Planner":
        header, origin = features.header, None
        if header["taken"]:
            upright = bool(header["origin_upright"])
            # What it rested on is out of sight by now, so no support counts as a new one.
            origin = Origin(header["origin"], upright, frozenset(structure.ids.tolist()))
        return Planner(self.options, structure, origin)

    def _take(self, structure: Structure, rows: Records, mask: Mask) -> Move:
        """A stick that carries nothing, can be spared, comes out cleanly and has a good place."""
        open_ways = [Move(way, stick) for way in (LIFT, *PULLS) for stick in self._open(mask, way)]
        ease = _strain(rows["without"]) + HEIGHT_COST * rows["position"][:, 2]
        ease += LOADED_COST * rows["load"] / STICK.mass * (rows["carries"] > 0)
        costs: dict[Move, float] = {}
        tried: set[BlockId] = set()
        for move in sorted(open_ways, key=lambda move: ease[move.row]):
            if move.row in tried or not _comes_out_cleanly(structure, move):
                costs.setdefault(move, BRUSH_COST + ease[move.row])
                continue
            tried.add(move.row)
            rest = structure.without([move.row])
            planner = Planner(self.options, rest, Origin.of(structure, move.row))
            place = min(planner.first_fair_cost(), BRUSH_COST)
            costs[move] = ease[move.row] + place
            if costs[move] < GOOD_ENOUGH or len(tried) == TRIED_STICKS:
                break
        return min(costs, key=costs.__getitem__)

    def _target(self, planner: "Planner", mask: Mask) -> Move:
        if storeys := self._open(mask, "through"):
            return Move("through", storeys[0])
        if targets := self._open(mask, "on"):
            costs = planner.costs_on(targets)
            best = min(costs, key=costs.__getitem__, default=targets[0])
            outlook = planner.strain + costs.get(best, math.inf)
            return self._rescue(planner, mask, outlook) or Move("on", best)
        return next(Move(verb, stick) for verb in NUDGES for stick in self._open(mask, verb))

    def _rescue(self, planner: "Planner", mask: Mask, outlook: float) -> Move | None:
        """The nudge that does most for a bad outlook, of a stick in a tunnel or the weakest."""
        if outlook < NUDGE_ABOVE:
            return None
        structure, seen = planner.structure, planner.survey
        in_tunnels = seen.rests_on[:, ~is_stick(structure)].any(axis=1)
        worth_it = structure.ids[[*np.flatnonzero(in_tunnels), seen.balance.margins.argmin()]]
        best, outlook = None, outlook - NUDGE_COST
        for verb in NUDGES:
            for stick in np.intersect1d(worth_it, self._open(mask, verb)).tolist():
                if (after := planner.nudged(stick, verb)) and after.strain < outlook:
                    place = min(after.costs_on(sticks(structure)).values(), default=math.inf)
                    if after.strain + place < outlook:
                        best, outlook = Move(verb, stick), after.strain + place
        return best

    def _stance(self, planner: "Planner", target: BlockId, mask: Mask) -> Move:
        def cost(stance: int) -> float:
            spots = planner.offers.on(planner.structure, target, stance)
            return planner.best(spots, spots.fits, sure=False)[1] if spots.fits.any() else math.inf

        stances = self._open(mask, "stance")
        return Move("stance", min(sorted(_SQUARE.intersection(stances)) or stances, key=cost))

    def _spot(self, planner: "Planner", features: Features, mask: Mask) -> Move:
        shown, rows = self._open(mask, "place"), features["spot"]
        if features.header["through"]:
            depth, lane = rows["offset"][shown].T
            # In opposite lanes, posts on the lower stick clear the upper one.
            wanted = (
                LANES[-1] if features["storey"]["top"][_chosen(features["storey"])] else LANES[0]
            )
            return Move("place", shown[(np.abs(depth) + np.abs(lane - wanted)).argmin()])
        stance = int(features.header["stance"].argmax())
        spots = planner.offers.on(planner.structure, _chosen(features["stick"]), stance)
        return Move("place", planner.best(spots, rows["present"] > 0)[0])

    def _open(self, mask: Mask, verb: str) -> list[int]:
        rows: list[int] = self.layout.open_rows(mask, verb).tolist()
        return rows


class Planner:
    """Weighs the spots for one stick on the structure as it was seen."""

    def __init__(
        self, options: DominoTowerOptions, structure: Structure, origin: Origin | None
    ) -> None:
        self.structure, self.survey = structure, survey(structure)
        self.offers = Offers(options, self.survey.supports, origin)
        self.strain = float(_strain(self.survey.balance.margins).sum())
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
            for stance in set(self.offers.worth_trying(structure, target)) & _SQUARE:
                spots = self.offers.on(structure, target, stance)
                if spots.fits.any():
                    looks.append((self._costs(spots, spots.fits).min(), spots))
        costs: dict[BlockId, float] = {}
        best = math.inf
        for hope, spots in sorted(looks, key=lambda look: look[0]):
            if hope < best:  # A second look only ever finds more to fear.
                cost = self.best(spots, spots.fits, sure=False)[1]
                costs[spots.target] = min(cost, costs.get(spots.target, cost))
                best = min(best, cost)
        return costs

    def best(self, spots: Spots, which: Bools, sure: bool = True) -> tuple[int, float]:
        """The best of these spots, allowing for the hand, and for the eye unless `sure`."""
        hopes = self._costs(spots, which)
        order = hopes.argsort(kind="stable")[:SECOND_LOOKS]
        rows = np.flatnonzero(which)[order]
        aimed = spots.position[rows]
        missed = (aimed[:, None] + self._misses).reshape(-1, 3)
        rests_on = contacts(self.structure, missed, spots.heading, spots.half)[0]
        landed = replace(spots, position=missed, rests_on=rests_on)
        fears = self._costs(landed, np.ones(len(missed), bool)).reshape(len(rows), -1).mean(axis=1)
        costs = np.maximum(fears, hopes[order])
        if not sure:
            costs += ~contacts(self.structure, aimed, spots.heading, spots.half + _DOUBT)[1]
        return int(rows[costs.argmin()]), float(costs.min())

    def _costs(self, spots: Spots, which: Bools) -> Floats:
        """What each chosen spot would add to the strain, and to the trouble of later turns."""
        structure, rests_on = self.structure, spots.rests_on[which]
        after = self.survey.forecast(spots, which)
        cost: Floats = _strain(after.own) + _strain(after.margins).sum(axis=1) - self.strain
        cost += HEIGHT_COST * spots.position[which, 2]
        cost += ROOF_COST * self._near_the_roof(spots)[which]
        on_post = bool(is_post(structure)[structure.row(spots.target)])
        if spots.stance.posture == Posture.ON_END:
            return cost + POST_COST + STACKED_POST_COST * on_post
        return cost + np.where(rests_on.sum(axis=1) > 1, -BRIDGE_BONUS, ON_POST_COST * on_post)

    def _near_the_roof(self, spots: Spots) -> Bools:
        """Where a miss could bring the stick down on the edge of the roof."""
        level: Bools = np.abs(spots.position[:, 2] - spots.half[2] - self._roof) < 2 * SAME_HEIGHT
        if not level.any():
            return level
        cos, sin = abs(math.cos(spots.heading)), abs(math.sin(spots.heading))
        reach = np.array([[cos, sin], [sin, cos]]) @ spots.half[:2] + DOMINO_LENGTH / 2
        gap = (np.abs(spots.position[:, :2]) - reach).max(axis=1)
        return np.asarray(level & (gap < self._roof_berth))


def _comes_out_cleanly(structure: Structure, move: Move) -> bool:
    """Whether the stick would run into nothing. The mask has seen to that for a lift."""
    if move.verb == LIFT:
        return True
    path = path_out(structure, move.row, move.verb)
    return has_room(structure.only([move.row]), structure.without([move.row]), *path)


def has_room(piece: Structure, others: Structure, direction: Floats, distance: float) -> bool:
    enter, leave = sweep(piece, others, direction, EYE)
    return not ((enter < distance) & (leave > 0)).any()


def _strain(margin: Floats) -> Floats:
    return np.exp(np.minimum(-margin / STRAIN_LENGTH, 20))


def _chosen(rows: Records) -> int:
    return int(rows["target"].argmax())


def _seen(rows: Records) -> Structure:
    """The sticks, where the eye puts them."""
    ids = np.flatnonzero(rows["present"])
    rows = rows[ids]
    half_turn = np.arctan2(rows["heading"][:, 1], rows["heading"][:, 0], dtype=float) / 2
    turn = np.zeros((len(ids), 4))
    turn[:, 0], turn[:, 3] = np.cos(half_turn), np.sin(half_turn)
    posts = rows["upright"] > 0
    turn[posts] = compose(turn[posts], _ON_END)
    lean_x, lean_y = rows["tilt"].T / 2
    turn = compose(np.column_stack([np.ones(len(ids)), -lean_y, lean_x, np.zeros(len(ids))]), turn)
    turn /= np.linalg.norm(turn, axis=1, keepdims=True)
    size, mass = np.tile(STICK.size, (len(ids), 1)), np.full(len(ids), STICK.mass)
    return Structure(ids, size, np.hstack([rows["position"], turn]), mass, np.zeros(len(ids), bool))
