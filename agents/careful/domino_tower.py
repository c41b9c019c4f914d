"""A careful player of the domino tower."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from teeter.agents.protocol import Scripted
from teeter.envs.aec import Observation, TeeterEnv
from teeter.envs.core.arrays import Bools, Floats
from teeter.envs.core.block import BlockId
from teeter.envs.core.geometry import EYE
from teeter.envs.core.layout import Move, Records, Sheet
from teeter.envs.core.nudging import NUDGES
from teeter.envs.core.placing import Posture, Spots, contacts
from teeter.envs.core.rotations import compose
from teeter.envs.core.structure import Structure
from teeter.envs.domino_tower.balance import balance
from teeter.envs.domino_tower.bans import Origin
from teeter.envs.domino_tower.offers import ACROSS, ALONG, UPRIGHT, Offers
from teeter.envs.domino_tower.options import DominoTowerOptions
from teeter.envs.domino_tower.pieces import STICK, dominoes, is_post, is_stick, sticks
from teeter.envs.domino_tower.rules import Decision
from teeter.envs.domino_tower.taking import LIFT, PULLS

Mask = NDArray[np.int8]

# m. A stick's strain grows by a factor of e for each this much of margin that it loses.
STRAIN_LENGTH = 0.0015
# Costs, in units of the strain of a stick with no margin.
HEIGHT_COST = 0.02  # For each metre up.
BRIDGE_BONUS = 0.01  # For a stick on two supports or more, which can carry many others.
POST_COST = 0.003
STACKED_POST_COST = 0.02
ON_POST_COST = 0.02
LANE_BONUS = 0.01  # For the outer lanes, where posts on one stick clear the other.
WHIM = 0.0005  # At most this is added by chance, so that no two games are alike.
TRIED_STICKS = 3
SECOND_LOOKS = 8
MISS = 1.5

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
        sheet, mask = self.layout.read(observation["observation"]), observation["action_mask"]
        structure = self._tower.plus(_seen(sheet["stick"]))
        match self.layout.decision(sheet):
            case Decision.TAKE:
                move = self._take(structure, sheet["stick"], mask)
            case Decision.TARGET:
                move = self._target(self._planner(structure, sheet), mask)
            case Decision.STANCE:
                planner, target = self._planner(structure, sheet), _chosen(sheet["stick"])
                move = self._stance(planner, target, mask)
            case _:
                move = self._spot(self._planner(structure, sheet), sheet, mask)
        return self.layout.action(*move)

    def _planner(self, structure: Structure, sheet: Sheet) -> "_Planner":
        header, origin = sheet.header, None
        if header["taken"]:
            upright = bool(header["origin_upright"])
            # What it rested on is out of sight by now, so no support counts as a new one.
            origin = Origin(header["origin"], upright, frozenset(structure.ids.tolist()))
        return _Planner(self.options, structure, origin)

    def _take(self, structure: Structure, rows: Records, mask: Mask) -> Move:
        ways = {s: way for way in (*PULLS, LIFT) for s in self._open(mask, way)}

        def first_look(stick: BlockId) -> tuple[float, bool, float]:
            row = rows[stick]
            ease = _strain(row["without"]) + HEIGHT_COST * row["position"][2]
            return round(float(row["carries"])), ways[stick] != LIFT, float(ease)

        def cost(stick: BlockId) -> float:
            rest = structure.without([stick])
            planner = _Planner(self.options, rest, Origin.of(structure, stick))
            best = min(planner.costs_on(sticks(rest)).values(), default=math.inf)
            return best + 2 * planner.strain + (rows["carries"][stick] > 0)

        stick = min(sorted(ways, key=first_look)[:TRIED_STICKS], key=cost)
        if ways[stick] == LIFT:
            return Move(LIFT, stick)
        outward = rows["position"][stick, :2] @ rows["heading"][stick] > 0
        return Move("pull_forward" if outward else "pull_back", stick)

    def _target(self, planner: "_Planner", mask: Mask) -> Move:
        if storeys := self._open(mask, "through"):
            return Move("through", storeys[0])
        if targets := self._open(mask, "on"):
            costs = planner.costs_on(targets)
            return Move("on", min(costs, key=costs.__getitem__, default=targets[0]))
        return next(Move(verb, stick) for verb in NUDGES for stick in self._open(mask, verb))

    def _stance(self, planner: "_Planner", target: BlockId, mask: Mask) -> Move:
        def cost(stance: int) -> float:
            spots = planner.offers.on(planner.structure, target, stance)
            return planner.best(spots, spots.fits, sure=False)[1] if spots.fits.any() else math.inf

        stances = self._open(mask, "stance")
        return Move("stance", min(sorted(_SQUARE.intersection(stances)) or stances, key=cost))

    def _spot(self, planner: "_Planner", sheet: Sheet, mask: Mask) -> Move:
        shown, rows = self._open(mask, "place"), sheet["spot"]
        if sheet.header["through"]:
            depth, lane = rows["offset"][shown].T
            wanted = 0.0085 if sheet["storey"]["top"][_chosen(sheet["storey"])] else -0.0085
            return Move("place", shown[(np.abs(depth) + np.abs(lane - wanted)).argmin()])
        stance = int(sheet.header["stance"].argmax())
        spots = planner.offers.on(planner.structure, _chosen(sheet["stick"]), stance)
        return Move("place", planner.best(spots, rows["present"] > 0)[0])

    def _open(self, mask: Mask, verb: str) -> list[int]:
        rows: list[int] = self.layout.open_rows(mask, verb).tolist()
        return rows


class _Planner:
    """Weighs the spots for one stick on the structure as it was seen."""

    def __init__(
        self, options: DominoTowerOptions, structure: Structure, origin: Origin | None
    ) -> None:
        self.structure, self.balance = structure, balance(structure)
        self.offers = Offers(options, self.balance.supports, origin)
        self.strain = float(_strain(self.balance.margins).sum())
        self._misses = MISS * options.hand_error * _CORNERS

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
        """The best of these spots, allowing for the hand, and for the eye unless they surely fit."""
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
        after = self.balance.forecast(spots, which)
        cost = _strain(after.own) + _strain(after.margins).sum(axis=1) - self.strain
        cost += HEIGHT_COST * spots.position[which, 2] + rests_on[:, ~is_stick(structure)].any(1)
        on_post = is_post(structure)[structure.row(spots.target)]
        if spots.stance.posture == Posture.ON_END:
            return cost + POST_COST + STACKED_POST_COST * on_post
        return cost + np.where(rests_on.sum(axis=1) > 1, -BRIDGE_BONUS, ON_POST_COST * on_post)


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
