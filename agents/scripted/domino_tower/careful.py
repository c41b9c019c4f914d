"""A careful player of the domino tower."""

import math

import numpy as np

from teeter.agents.scripted.base import Mask, Scripted
from teeter.agents.scripted.domino_tower.planner import (
    HEIGHT_COST,
    SQUARE,
    Planner,
    has_room,
    strain,
)
from teeter.envs.arrays import Bools, Records
from teeter.envs.core.game import Game
from teeter.envs.games.domino_tower.bans import Origin
from teeter.envs.games.domino_tower.offers import LANES
from teeter.envs.games.domino_tower.options import DominoTowerOptions
from teeter.envs.games.domino_tower.pieces import STICK, dominoes
from teeter.envs.games.domino_tower.rules import Decision
from teeter.envs.games.domino_tower.taking import LIFT, PULLS, path_out
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.nudging import NUDGES
from teeter.envs.geometry.placements import Spots
from teeter.envs.geometry.rotations import compose
from teeter.envs.geometry.structure import Structure
from teeter.envs.spaces.layout import Features, Move, Observation

# Costs, in the units of `planner`'s.
LOADED_COST = 1.0  # For each stick's weight in the load of one that is pulled from under others.
BRUSH_COST = 1.5  # For a pull that runs into something.
# The search for a stick to take ends at a move that costs less than this, or after this many.
GOOD_ENOUGH, TRIED_STICKS = 0.08, 3

_POSE_FIELDS = ("present", "position", "heading", "upright", "tilt")
_ON_END = (0.5, -0.5, -0.5, -0.5)


class Careful(Scripted):
    """Estimates how each stick balances, and makes the move that leaves the widest margins."""

    options: DominoTowerOptions

    def __init__(self, game: Game, seed: int = 0) -> None:
        super().__init__(game, seed)
        self._tower = self._in_view = Structure.of(dominoes(self.options))
        self._seen = b""

    def act(self, observation: Observation) -> int:
        features, mask = self.layout.read(observation["observation"]), observation["action_mask"]
        structure = self._structure(features["stick"])
        match self.layout.decision(features):
            case Decision.TAKE:
                move = self._take(structure, features["stick"], mask)
            case Decision.TARGET:
                move = self.choose_target(self._planner(structure, features), mask)
            case Decision.STANCE:
                planner, target = self._planner(structure, features), _chosen(features["stick"])
                move = self.choose_stance(planner, target, mask)
            case _:
                move = self._spot(self._planner(structure, features), features, mask)
        return self.layout.action(*move)

    def _structure(self, rows: Records) -> Structure:
        """While nothing has moved it is the same object, which keeps all that was worked out."""
        seen = b"".join(rows[name].tobytes() for name in _POSE_FIELDS)
        if seen != self._seen:
            self._seen, self._in_view = seen, self._tower.plus(_seen(rows))
        return self._in_view

    def _planner(self, structure: Structure, features: Features) -> Planner:
        header, origin = features.header, None
        if header["taken"]:
            upright = bool(header["origin_upright"])
            # What it rested on is out of sight by now, so no support counts as a new one.
            origin = Origin(
                tuple(header["origin"].tolist()), upright, frozenset(structure.ids.tolist())
            )
        return Planner(self.options, structure, origin)

    def _take(self, structure: Structure, rows: Records, mask: Mask) -> Move:
        """A stick that carries nothing, can be spared, comes out cleanly and has a good place."""
        open_ways = [
            Move(way, stick) for way in (LIFT, *PULLS) for stick in self.open_rows(mask, way)
        ]
        ease = strain(rows["without"]) + HEIGHT_COST * rows["position"][:, 2]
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

    def choose_target(self, planner: Planner, mask: Mask) -> Move:
        if storeys := self.open_rows(mask, "through"):
            return Move("through", storeys[0])
        if targets := self.open_rows(mask, "on"):
            costs = planner.costs_on(targets)
            best = min(costs, key=costs.__getitem__, default=targets[0])
            outlook = planner.strain + costs.get(best, math.inf)
            return self.rescue(planner, mask, outlook) or Move("on", best)
        return next(Move(verb, stick) for verb in NUDGES for stick in self.open_rows(mask, verb))

    def rescue(self, planner: Planner, mask: Mask, outlook: float) -> Move | None:
        """A nudge in place of a move with this outlook. It makes none, since most do harm."""
        return None

    def choose_stance(self, planner: Planner, target: BlockId, mask: Mask) -> Move:
        def cost(stance: int) -> float:
            spots = planner.offers.on(planner.structure, target, stance)
            return planner.best(spots, spots.fits, sure=False)[1] if spots.fits.any() else math.inf

        stances = self.open_rows(mask, "stance")
        return Move("stance", min(sorted(SQUARE.intersection(stances)) or stances, key=cost))

    def _spot(self, planner: Planner, features: Features, mask: Mask) -> Move:
        shown, rows = self.open_rows(mask, "place"), features["spot"]
        if features.header["through"]:
            depth, lane = rows["offset"][shown].T
            # In opposite lanes, posts on the lower stick clear the upper one.
            wanted = (
                LANES[-1] if features["storey"]["top"][_chosen(features["storey"])] else LANES[0]
            )
            return Move("place", shown[(np.abs(depth) + np.abs(lane - wanted)).argmin()])
        stance = int(features.header["stance"].argmax())
        spots = planner.offers.on(planner.structure, _chosen(features["stick"]), stance)
        is_open = np.zeros(len(rows), bool)
        is_open[shown] = True
        return Move("place", self.choose_spot(planner, spots, is_open))

    def choose_spot(self, planner: Planner, spots: Spots, is_open: Bools) -> int:
        return planner.best(spots, is_open)[0]

    def open_rows(self, mask: Mask, verb: str) -> list[int]:
        rows: list[int] = self.layout.open_rows(mask, verb).tolist()
        return rows


def _comes_out_cleanly(structure: Structure, move: Move) -> bool:
    """Whether the stick would run into nothing. The mask has seen to that for a lift."""
    if move.verb == LIFT:
        return True
    path = path_out(structure, move.row, move.verb)
    return has_room(structure.only([move.row]), structure.without([move.row]), *path)


def _chosen(rows: Records) -> int:
    return int(rows["target"].argmax())


def _seen(rows: Records) -> Structure:
    """The sticks, where the eye puts them."""
    ids = np.flatnonzero(rows["present"])
    heading, tilt = rows["heading"][ids], rows["tilt"][ids]
    half_turn = np.arctan2(heading[:, 1], heading[:, 0], dtype=float) / 2
    turn = np.zeros((len(ids), 4))
    turn[:, 0], turn[:, 3] = np.cos(half_turn), np.sin(half_turn)
    posts = rows["upright"][ids] > 0
    turn[posts] = compose(turn[posts], _ON_END)
    lean_x, lean_y = tilt.T / 2
    turn = compose(np.column_stack([np.ones(len(ids)), -lean_y, lean_x, np.zeros(len(ids))]), turn)
    turn /= np.linalg.norm(turn, axis=1, keepdims=True)
    size, mass = np.tile(STICK.size, (len(ids), 1)), np.full(len(ids), STICK.mass)
    return Structure(
        ids, size, np.hstack([rows["position"][ids], turn]), mass, np.zeros(len(ids), bool)
    )
