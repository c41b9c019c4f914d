"""A Gumbel search with chance, over copies of the match that hold only what its player can know.

At the root, sequential halving shares the budget among the network's likeliest actions. Below it,
the player's own choices follow the network as sharpened by the results so far (Danihelka et al.,
"Policy improvement by planning with Gumbel", 2022). It plays to win, so it adds no Gumbel noise.
"""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from teeter.agents.networks.inference import Predictions
from teeter.agents.policy import Policy, PolicyInEnv
from teeter.agents.protocol import Agent, Player, PlayerFactory
from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.adapters.lockstep import Play, Query, together
from teeter.envs.arrays import Floats
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.core.trials import imagined
from teeter.envs.spaces.layout import Observation

# What each trial adds to an action's log-probability, for each unit of reward by which it beats the
# others. Returns are not scaled to their range, as in the paper, since that would magnify chance.
TRUST = 4.0
# The root tries an action for every this many trials of its budget, and at least two.
TRIALS_AN_ACTION, MOST_ACTIONS = 4, 16
# It does not try one that the network finds less likely than its first by this many powers of e.
HOPELESS = 12.0


class Analysis(NamedTuple):
    action: int
    # For all actions: the network's probabilities, as improved by the trials.
    weights: Floats
    # What the action is worth to the mover, in the unit of the network's values.
    value: float


@dataclass
class _Node:
    """One of the player's decisions in this turn, as the player would see it."""

    begun: Counter[int] = field(default_factory=Counter)
    returns: defaultdict[int, list[float]] = field(default_factory=lambda: defaultdict(list))
    # By the action and by what was seen after it, so each outcome of chance has a node of its own.
    children: defaultdict[tuple[int, bytes], "_Node"] = field(
        default_factory=lambda: defaultdict(_Node)
    )

    def scores(self, log_probs: Floats, *expected: float) -> Floats:
        """An action with no result counts as an average one. `expected` joins that average."""
        scores = log_probs.copy()
        results = [*expected, *(result for each in self.returns.values() for result in each)]
        for action, returns in self.returns.items():
            scores[action] += TRUST * len(returns) * (np.mean(returns) - np.mean(results))
        return scores

    def next_to_try(self, log_probs: Floats) -> int:
        """The action that is furthest behind its share of the trials."""
        behind = np.where(log_probs > -np.inf, softmax(self.scores(log_probs)), -np.inf)
        for action, count in self.begun.items():
            behind[action] -= count / (1 + self.begun.total())
        self.begun[action := int(behind.argmax())] += 1
        return action


@dataclass(frozen=True)
class Search(PlayerFactory):
    """A trial goes on to the player's next turn, with the network's first choices for the others.

    It is worth the rewards on the way, and the network's value there. So the network is only ever
    asked what a position is worth to the one who moves, however many play.
    """

    policy: Policy
    # Trials for each decision.
    budget: int
    # Whether the network's values are of the score. Trials are paid in the unit of those values,
    # whatever the match pays.
    values_score: bool = False

    def player(self, game: Game, seed: int) -> Player:
        return _SearchingPlayer(self, np.random.default_rng(seed))

    def __call__(self, env: TeeterEnv, seed: int) -> Agent:
        return _SearchInEnv(self.player(env.game, seed), env, self.policy)

    def analyse(self, match: Match, rng: np.random.Generator) -> Analysis:
        evaluator, root, left = Predictions(self.policy.network(match.game)), _Node(), self.budget
        [(log_probs, value)] = evaluator(
            [match.observe(match.mover, self.policy.architecture.obs_type)]
        )
        actions = self._likeliest(log_probs)
        while len(actions) > 1 and left:
            rounds, tried = math.ceil(math.log2(len(actions))), actions[:left]
            # All meet the same worlds, so that luck does not tell them apart.
            worlds = list(imagined(match, max(1, left // (rounds * len(actions))), rng))
            together(self._trial(evaluator, w.clone(), root, a) for w in worlds for a in tried)
            left -= len(worlds) * len(tried)
            ranked = sorted(actions, key=(-root.scores(log_probs, value)).__getitem__)
            actions = ranked[: math.ceil(len(actions) / 2)]
        worth = np.mean(root.returns.get(actions[0], value))
        return Analysis(actions[0], softmax(root.scores(log_probs, value)), float(worth))

    def _likeliest(self, log_probs: Floats) -> list[int]:
        count = min(max(2, self.budget // TRIALS_AN_ACTION), MOST_ACTIONS)
        best = np.argsort(-log_probs, kind="stable")[:count]
        actions: list[int] = best[log_probs[best] > log_probs.max() - HOPELESS].tolist()
        return actions

    def _trial(self, evaluator: Predictions, world: Match, root: _Node, action: int) -> Play[None]:
        seat, turn = world.mover, world.progress.turn
        path, before, to_come = [(root, action)], self._earned(world, seat), 0.0
        while True:
            world.apply_action(action)
            if world.is_over:
                break
            seen = world.observe(world.mover, self.policy.architecture.obs_type)
            log_probs, value = yield Query(evaluator, seen)
            if world.mover != seat:
                action = int(log_probs.argmax())
            elif world.progress.turn == turn:
                parent, last = path[-1]
                node = parent.children[last, seen["observation"].tobytes()]
                path.append((node, action := node.next_to_try(log_probs)))
            else:
                to_come = value
                break
        for node, action in path:
            node.returns[action].append(self._earned(world, seat) - before + to_come)

    def _earned(self, world: Match, seat: int) -> float:
        """What the seat has been paid so far, had it been paid as the network was."""
        ending, players = world.progress.ending, world.game.players
        if self.values_score:
            return world.progress.scores[seat]
        if ending is None:
            return 0.0
        if players == 1:  # With no rival to pay, it can still win or lose.
            return float(len(ending.winners) - len(ending.losers))
        return ending.payoffs(players)[seat]


@dataclass(frozen=True)
class _SearchingPlayer(Player):
    search: Search
    rng: np.random.Generator

    def decide(self, match: Match) -> Play[int]:
        yield from ()  # Its trials make batches of their own, so it never waits for other games.
        return self.search.analyse(match, self.rng).action


class _SearchInEnv(PolicyInEnv):
    player: _SearchingPlayer

    def analyse(self, observation: Observation) -> Analysis:
        """What `act` would choose, with weights for all the actions, and the choice's value."""
        return self.player.search.analyse(self.match_at(observation), self.player.rng)
