"""A Gumbel search with chance, over copies of the match that hold only what its player can know.

At the root, sequential halving shares the budget among the network's likeliest actions. Below it,
the player's own choices follow the network as sharpened by the results so far (Danihelka et al.,
"Policy improvement by planning with Gumbel", 2022). It plays to win, so it adds no Gumbel noise.
"""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
from scipy.special import softmax

from teeter.agents.networks.inference import Predictions
from teeter.agents.policy import Policy
from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.adapters.lockstep import Play, Query, together
from teeter.envs.arrays import Floats
from teeter.envs.core.match import Match
from teeter.envs.spaces.layout import Observation

# What each trial adds to an action's log-probability, for each unit of reward by which it beats the
# others. Returns are not scaled to their range, as in the paper, since that would magnify chance.
TRUST = 4.0
# The root tries an action for every this many trials of its budget, and at least two.
TRIALS_AN_ACTION, MOST_ACTIONS = 4, 16
# It does not try one that the network finds less likely than its first by this many powers of e.
HOPELESS = 12.0


@dataclass
class _Node:
    """One of the player's decisions in this turn, as the player would see it."""

    begun: Counter[int] = field(default_factory=Counter)
    returns: defaultdict[int, list[float]] = field(default_factory=lambda: defaultdict(list))
    # By the action and by what was seen after it, so each outcome of chance has a node of its own.
    children: defaultdict[tuple[int, bytes], "_Node"] = field(
        default_factory=lambda: defaultdict(_Node)
    )

    def scores(self, log_probs: Floats) -> Floats:
        """An action that has no result yet counts as an average one."""
        scores, results = log_probs.copy(), [r for each in self.returns.values() for r in each]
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


class Search:
    """A trial goes on to the player's next turn, with the network's first choices for the others.

    It is worth the rewards on the way, and the network's value there. So the network is only ever
    asked what a position is worth to the one who moves, however many play.
    """

    def __init__(self, policy: Policy, budget: int, env: TeeterEnv, seed: int) -> None:
        self.plans_in, self._budget = env, budget
        self._judge = Predictions(policy.network(env.game))
        self._sight = policy.architecture.sight
        self._rng = np.random.default_rng(seed)

    def act(self, observation: Observation) -> int:
        match, root, left = self.plans_in.match, _Node(), self._budget
        [(log_probs, _)] = self._judge([match.observe(match.mover, self._sight)])
        actions = self._likeliest(log_probs)
        while len(actions) > 1 and left >= len(actions):
            rounds = math.ceil(math.log2(len(actions)))
            # All meet the same worlds, so that luck does not tell them apart.
            worlds = [
                match.imagine(int(self._rng.integers(2**53)), match.mover)
                for _ in range(max(1, left // (rounds * len(actions))))
            ]
            together(self._trial(w.clone(), root, action) for w in worlds for action in actions)
            left -= len(worlds) * len(actions)
            ranked = sorted(actions, key=(-root.scores(log_probs)).__getitem__)
            actions = ranked[: math.ceil(len(actions) / 2)]
        return actions[0]

    def _likeliest(self, log_probs: Floats) -> list[int]:
        count = min(max(2, self._budget // TRIALS_AN_ACTION), MOST_ACTIONS)
        best = np.argsort(-log_probs, kind="stable")[:count]
        actions: list[int] = best[log_probs[best] > log_probs.max() - HOPELESS].tolist()
        return actions

    def _trial(self, world: Match, root: _Node, action: int) -> Play[None]:
        seat, turn = world.mover, world.progress.turn
        path, earned = [(root, action)], 0.0
        while True:
            world.apply_action(action)
            earned += world.rewards[seat]
            if world.is_over:
                break
            seen = world.observe(world.mover, self._sight)
            log_probs, value = yield Query(self._judge, seen)
            if world.mover != seat:
                action = int(log_probs.argmax())
            elif world.progress.turn == turn:
                parent, last = path[-1]
                node = parent.children[last, seen["observation"].tobytes()]
                path.append((node, action := node.next_to_try(log_probs)))
            else:
                earned += value
                break
        for node, action in path:
            node.returns[action].append(earned)
