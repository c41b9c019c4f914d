"""Trying plans for the mover's turn, in worlds that hold only what the mover can know.

A move is the actions up to the next one that moves a block or draws on chance: a target, a stance
and a spot, say. A plan has an entry for each move of the turn. What an entry leaves open, the
network chooses.
"""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from teeter.agents.networks.inference import Network, predict
from teeter.envs.arrays import Bools, Floats
from teeter.envs.core.match import Match
from teeter.envs.spaces.decoder import PLACE
from teeter.envs.spaces.layout import Choice, Layout, Observation
from teeter.envs.spaces.levels import ObservationType

Move = tuple[int, ...]
Plan = tuple[Move, ...]

# Each ring of misses has so many, this many standard deviations out, and each stands for this share
# of the hand's errors. A few draws would overlook a risk of one in ten, and the far ring does not.
RINGS = (1, 0.0, 0.39), (4, 2.8, 0.01), (6, 1.7, 0.095)
# In each world, the first move misses in one of those ways: x, y and the turn.
MISSES = [
    (radius * math.cos(angle), radius * math.sin(angle), (-1) ** n * min(radius, 1))
    for count, radius, _ in RINGS
    for n, angle in enumerate(2 * math.pi * np.arange(count) / count)
]
SHARES = [share for count, _, share in RINGS for _ in range(count)]
# The next player looks at so many targets and stances at most, or until one is about as good as
# the position promised.
REPLIES, ABOUT_AS_GOOD = 10, 0.1


class Opinion(NamedTuple):
    """What the mover sees, and what the network makes of that."""

    observation: Observation
    log_probs: Floats
    value: float


@dataclass(eq=False)
class Node:
    """A decision in one world. Trials that begin alike share their nodes."""

    match: Match
    # The actions that led here, as long as nothing has moved. All worlds then look the same, but
    # for what the hand feels, which can open or close an action.
    path: Move | None
    ends_move: bool = False
    opinion: Opinion | None = None
    children: dict[int, "Node"] = field(default_factory=dict)
    # If the turn ends here: what the game is worth to the planner, and a trial's `saw_spots`.
    verdict: tuple[float, bool] | None = None

    @cached_property
    def offers_spots(self) -> bool:
        match = self.match
        return bool(len(match.game.layout.open_rows(match.action_mask(match.mover), PLACE)))


class Trial(NamedTuple):
    plan: Plan
    worth: float
    # Whether the next player saw their spots, on the blocks as the plan left them.
    saw_spots: bool
    # The move in which something fell or the game ended, if there was one.
    upset: int | None
    # How much less likely the network finds the plan's actions than its own, in powers of e.
    surprise: float
    moves: int
    # Whether the first move was a placement, and a hash of where the turn left the blocks.
    places: bool
    blocks: int
    # If the turn went on after the first move, the `key` of what the mover saw then.
    sight: bytes | None = None


@cache
def choices(layout: Layout) -> Bools:
    """Which actions only lead on to the spots."""
    names = {verb.name for rows in layout.rows for verb in rows.verbs if isinstance(verb, Choice)}
    return np.array([move.verb in names for move in layout.moves])


class Worlds:
    """The worlds of one search, by their numbers. `calls` counts the uses of the simulator."""

    def __init__(
        self,
        match: Match,
        network: Network,
        obs_type: ObservationType,
        values_score: bool,
        rng: np.random.Generator,
    ) -> None:
        self.match, self.calls = match, 0
        self._network, self._obs_type, self._values_score = network, obs_type, values_score
        self._seed, self._seat = int(rng.integers(2**52)), match.mover
        self._side, self._turn = match.side(match.mover), match.progress.turn
        self._roots: dict[int, Node] = {}
        # The network's opinions of the decisions before anything moves, by their paths.
        self.opinions: dict[Move, Opinion] = {}
        # Values and rewards are counted in this, so that 1 is about what is at stake: a win, or
        # the points that are still to come.
        self.unit = 1.0
        if values_score:
            self.unit = max(abs(self._ask(match).value), 1.0)

    @cached_property
    def are_guesses(self) -> bool:
        """Whether the mover cannot see just how the blocks lie, so that worlds differ in that."""
        imagined, real = self.root(0).match.table.structure, self.match.table.structure
        return not np.array_equal(imagined.pose, real.pose)

    def root(self, world: int) -> Node:
        if world not in self._roots:
            self.deal(world, world)
        return self._roots[world]

    def deal(self, world: int, like: int) -> None:
        """Give a world its own miss, and all other chance as another world has it."""
        match = self.match.imagine(self._seed + like, self._seat)
        match.table.fixed_miss = MISSES[world]
        self._roots[world] = Node(match, ())

    def attempt(self, world: int, plan: Plan) -> Trial:
        """The trial's plan has the first move, and each later one that is not the network's."""
        node, played, surprises, upset = self.root(world), list[Move](), list[float](), None
        planned, sight = iter(plan), None
        while not self._ends_turn(node.match):
            if len(played) == 1:
                sight = key(self.opinion(node).observation)
            node, move, surprise = self._follow(node, next(planned, ()))
            if upset is None and (node.match.fallen or node.match.is_over):
                upset = len(played)
            played.append(move if surprise or not played else ())
            surprises.append(surprise)
        while not played[-1]:
            played.pop()
        places = self.match.game.layout.moves[played[0][-1]].verb == PLACE
        if world and places and upset and any(plan[upset:]):
            # The mover will see where the earlier blocks have landed, and can think again.
            return self.attempt(world, plan[:upset])
        node.verdict = node.verdict or self._verdict(Node(node.match, None))
        left = node.match.table.structure
        # What is left does not show by what luck a load was carried off, so no two worlds agree.
        is_carried_off = len(left) < len(self.match.table.structure) and not node.match.fallen
        blocks = hash((left.pose.tobytes(), world * is_carried_off))
        moves = len(surprises)
        return Trial(
            tuple(played), *node.verdict, upset, sum(surprises), moves, places, blocks, sight
        )

    def after(self, moves: Plan) -> Node:
        """Where these moves lead in the first world."""
        node = self.root(0)
        for move in moves:
            node = self._follow(node, move)[0]
        return node

    def goes_on(self, moves: Plan) -> bool:
        """Whether the turn is still under way after these moves, in the first world."""
        return not self._ends_turn(self.after(moves).match)

    def moves_nothing(self, moves: Plan) -> bool:
        return self.after(moves).match.table.structure is self.root(0).match.table.structure

    def ways(self, start: Node) -> Iterator[tuple[Move, Node]]:
        """Each way from here to the spots, such as a target and a stance, the network's first.

        They go by the product of their actions' ranks, so a sure network's do not all begin alike.
        """
        leads_on = choices(start.match.game.layout)
        waiting: list[tuple[int, Move, Node]] = [(1, (), start)]
        while waiting:
            rank, way, node = heapq.heappop(waiting)
            node, onward = self._child(node, way[-1]) if way else node, []
            if not ((way and node.ends_move) or node.offers_spots):
                onward = ranked(np.where(leads_on, self.opinion(node).log_probs, -np.inf))
            if not onward:
                yield way, node
            for place, action in enumerate(onward, 1):
                heapq.heappush(waiting, (rank * place, (*way, action), node))

    def opinion(self, node: Node) -> Opinion:
        if node.opinion is None:
            known = None if node.path is None else self.opinions.get(node.path)
            match = node.match
            if known and (known.observation["action_mask"] != match.action_mask(match.mover)).any():
                known = None
            node.opinion = known or self._ask(match)
            if node.path is not None:
                self.opinions.setdefault(node.path, node.opinion)
        return node.opinion

    def _ask(self, match: Match) -> Opinion:
        observation = match.observe(match.mover, self._obs_type)
        [log_probs], [value] = predict(self._network, [observation])
        # No position is worth more than a win, whatever the network makes of a strange one.
        most = math.inf if self._values_score else 1.0
        return Opinion(observation, log_probs, min(max(float(value) / self.unit, -most), most))

    def _follow(self, node: Node, move: Move) -> tuple[Node, Move, float]:
        """The network chooses where the move has no action, or chance has made it illegal."""
        made, surprise = list[int](), 0.0
        while not (made and node.ends_move):
            log_probs = self.opinion(node).log_probs
            is_given = len(made) < len(move) and node.match.is_legal(move[len(made)])
            made.append(move[len(made)] if is_given else int(log_probs.argmax()))
            surprise += float(log_probs.max() - log_probs[made[-1]])
            node = self._child(node, made[-1])
        return node, tuple(made), surprise

    def _child(self, node: Node, action: int) -> Node:
        if action not in node.children:
            was, match = node.match, node.match.clone()
            match.apply_action(action)
            is_call = match.table.structure is not was.table.structure
            is_call |= match.rng.bit_generator.state != was.rng.bit_generator.state
            self.calls += is_call
            goes_on = (match.mover, match.progress.turn) == (was.mover, was.progress.turn)
            ends_move = is_call or match.is_over or not goes_on
            places = was.game.layout.moves[action].verb == PLACE
            # Where a placement has not missed, none of the turn's later ones does.
            stays_true = goes_on and places and match.table.fixed_miss == MISSES[0]
            if ends_move and not stays_true:
                match.table.fixed_miss = None
            path = None if ends_move or node.path is None else (*node.path, action)
            node.children[action] = Node(match, path, ends_move)
        return node.children[action]

    def _ends_turn(self, match: Match) -> bool:
        return match.is_over or match.mover != self._seat or match.progress.turn != self._turn

    def _verdict(self, node: Node) -> tuple[float, bool]:
        """The rewards so far, and the network's value once the next player has seen their spots.

        A network knows only what a game is worth to its mover. Where that does not settle what it
        is worth to the planner, the network plays on until it does.
        """
        left = node.match.table.structure
        while not node.match.is_over:
            if not (sign := self._sign(node.match)):
                node = self._follow(node, ())[0]
                continue
            ways = self.ways(node)
            way, seen = next(ways)
            if way and seen.ends_move:
                node = seen
                continue
            promised = max(self.opinion(node).value, sign * self.opinions[()].value)
            best, others = self.opinion(seen).value, islice(ways, REPLIES - 1)
            while best < promised - ABOUT_AS_GOOD and (other := next(others, None)):
                if not other[1].ends_move:
                    best = max(best, self.opinion(other[1]).value)
            builds_on_it = seen.offers_spots and seen.match.table.structure is left
            return self._earned(seen.match) + sign * best, builds_on_it
        return self._earned(node.match), False

    def _sign(self, match: Match) -> int:
        if match.mover in self._side:
            return 1
        return -1 if 2 * len(self._side) == match.game.players and not self._values_score else 0

    def _earned(self, match: Match) -> float:
        """What the planner has been paid in a trial, had it been paid as the network was."""
        ending, players = match.progress.ending, match.game.players
        if self._values_score:
            gained = match.progress.scores[self._seat] - self.match.progress.scores[self._seat]
            return gained / self.unit
        if ending is None:
            return 0.0
        if players == 1:  # With no rival to pay, it can still win or lose.
            return float(len(ending.winners) - len(ending.losers))
        return ending.payoffs(players)[self._seat]


def key(observation: Observation) -> bytes:
    return b"".join(np.asarray(part).tobytes() for part in observation.values())


def ranked(scores: Floats) -> list[int]:
    """The actions whose score is finite, from the highest."""
    actions = np.flatnonzero(scores > -np.inf)
    order: list[int] = actions[np.argsort(-scores[actions], kind="stable")].tolist()
    return order
