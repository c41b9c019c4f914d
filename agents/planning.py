"""Trying plans for the mover's turn, in worlds that hold only what the mover can know.

A move is the actions up to the next one that moves a block or draws on chance: a target, a stance
and a spot, say. A plan has an entry for each move of the turn. It fixes the first, and may leave
any other to the network.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import count, repeat
from typing import NamedTuple

import numpy as np

from teeter.agents.networks.inference import Predictions
from teeter.envs.adapters.lockstep import Play, Query
from teeter.envs.arrays import Bools, Floats
from teeter.envs.core.match import Match
from teeter.envs.spaces.decoder import PLACE
from teeter.envs.spaces.layout import Choice, Layout, Observation
from teeter.envs.spaces.levels import ObservationType

# An empty move is left to the network.
Plan = tuple[tuple[int, ...], ...]


class Opinion(NamedTuple):
    """What the mover sees, and what the network makes of that."""

    observation: Observation
    log_probs: Floats
    value: float


@dataclass
class Node:
    """A decision in one world. Trials that begin alike share their nodes."""

    match: Match
    # The actions that led here, as long as nothing has moved. All worlds then look the same.
    path: tuple[int, ...] | None
    # Whether the action that led here ended a move, and whether any block fell on the way.
    ends_move: bool = False
    fell: bool = False
    opinion: Opinion | None = None
    children: dict[int, "Node"] = field(default_factory=dict)
    # What the game is worth to the planner, if the turn ends here.
    worth: float | None = None

    @cached_property
    def offers_spots(self) -> bool:
        return offers_spots(self.match)


class Trial(NamedTuple):
    plan: Plan
    worth: float
    # Whether the turn ended with nothing fallen and the game going on.
    went_on: bool
    # How much less likely the network finds the plan's actions than its own, in powers of e.
    surprise: float
    moves: int


# Given a node and the actions of the move so far: the next action, or None to give the trial up.
Chooser = Callable[[Node, Opinion, Sequence[int]], int | None]


def favourite(node: Node, opinion: Opinion, made: Sequence[int]) -> int:
    return int(opinion.log_probs.argmax())


def following(move: Sequence[int]) -> Chooser:
    """It leaves the rest to the network if chance has made one of the actions illegal."""

    def choose(node: Node, opinion: Opinion, made: Sequence[int]) -> int:
        if len(made) < len(move) and node.match.is_legal(move[len(made)]):
            return move[len(made)]
        return favourite(node, opinion, made)

    return choose if move else favourite


@cache
def choices(layout: Layout) -> Bools:
    """Which actions only lead on to the spots."""
    names = {verb.name for rows in layout.rows for verb in rows.verbs if isinstance(verb, Choice)}
    return np.array([move.verb in names for move in layout.moves])


def offers_spots(match: Match) -> bool:
    return bool(len(match.game.layout.open_rows(match.action_mask(match.mover), PLACE)))


class Worlds:
    """The worlds of one search, by their numbers. `calls` counts the uses of the simulator."""

    def __init__(
        self,
        match: Match,
        evaluator: Predictions,
        obs_type: ObservationType,
        values_score: bool,
        rng: np.random.Generator,
    ) -> None:
        self.match, self.calls = match, 0
        self._evaluator, self._obs_type, self._values_score = evaluator, obs_type, values_score
        self._seed, self._seat = int(rng.integers(2**52)), match.mover
        self._side, self._turn = match.side(match.mover), match.progress.turn
        self._roots: dict[int, Node] = {}
        # The network's opinions of the decisions before anything moves, by their paths.
        self.opinions: dict[tuple[int, ...], Opinion] = {}

    def root(self, world: int) -> Node:
        if world not in self._roots:
            self._roots[world] = Node(self.match.imagine(self._seed + world, self._seat), ())
        return self._roots[world]

    def attempt(self, world: int, choosers: Sequence[Chooser]) -> Play[Trial | None]:
        """Play the turn with a chooser for each move, and with the network's favourites after."""
        node, plan, surprise = self.root(world), list[tuple[int, ...]](), 0.0
        later: Iterator[Chooser] = repeat(favourite)
        for number in count():
            choose, made = choosers[number] if number < len(choosers) else next(later), list[int]()
            before = surprise
            while not (made and node.ends_move):
                opinion = yield from self._opinion(node)
                if (action := choose(node, opinion, made)) is None:
                    return None
                surprise += float(opinion.log_probs.max() - opinion.log_probs[action])
                made.append(action)
                node = self._child(node, action)
            # Chance comes before a later move, so the network's choice is asked for each time.
            plan.append(tuple(made) if surprise > before or not number else ())
            if self._ends_turn(node.match):
                break
        moves = len(plan)
        while not plan[-1]:
            plan.pop()
        if node.worth is None:
            node.worth = yield from self._worth(node.match.clone())
        return Trial(
            tuple(plan), node.worth, not (node.fell or node.match.is_over), surprise, moves
        )

    def _opinion(self, node: Node) -> Play[Opinion]:
        if node.opinion is None:
            known = None if node.path is None else self.opinions.get(node.path)
            node.opinion = known or (yield from self._ask(node.match))
            if node.path is not None:
                self.opinions[node.path] = node.opinion
        return node.opinion

    def _ask(self, match: Match) -> Play[Opinion]:
        observation = match.observe(match.mover, self._obs_type)
        return Opinion(observation, *(yield Query(self._evaluator, observation)))

    def _child(self, node: Node, action: int) -> Node:
        if action not in node.children:
            match = node.match.clone()
            ends_move = self._apply(match, action) or self._ends_turn(match)
            path = None if ends_move or node.path is None else (*node.path, action)
            node.children[action] = Node(match, path, ends_move, node.fell or match.fallen > 0)
        return node.children[action]

    def _apply(self, match: Match, action: int) -> bool:
        """Says whether it took the simulator or chance."""
        blocks, chance = match.table.structure, match.rng.bit_generator.state
        match.apply_action(action)
        called = match.table.structure is not blocks or match.rng.bit_generator.state != chance
        self.calls += called
        return called

    def _ends_turn(self, match: Match) -> bool:
        return match.is_over or match.mover != self._seat or match.progress.turn != self._turn

    def _worth(self, match: Match) -> Play[float]:
        """The rewards so far, and the network's value once the next player has seen their spots.

        A network knows only what a game is worth to its mover. Where that does not settle what it
        is worth to the planner, the network plays on until it does.
        """
        leads_on, to_come = choices(match.game.layout), 0.0
        while not match.is_over:
            _, log_probs, value = yield from self._ask(match)
            if sign := self._sign(match):
                log_probs = np.where(leads_on, log_probs, -np.inf)
                if log_probs.max() == -np.inf or offers_spots(match):
                    to_come = sign * value
                    break
            self._apply(match, int(log_probs.argmax()))
        return self._earned(match) - self._earned(self.match) + to_come

    def _sign(self, match: Match) -> int:
        if match.mover in self._side:
            return 1
        return -1 if 2 * len(self._side) == match.game.players and not self._values_score else 0

    def _earned(self, match: Match) -> float:
        """What the planner has been paid so far, had it been paid as the network was."""
        ending, players = match.progress.ending, match.game.players
        if self._values_score:
            return match.progress.scores[self._seat]
        if ending is None:
            return 0.0
        if players == 1:  # With no rival to pay, it can still win or lose.
            return float(len(ending.winners) - len(ending.losers))
        return ending.payoffs(players)[self._seat]
