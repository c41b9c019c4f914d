"""A planner that tries its turn out in imagined copies of the game."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from teeter.agents.networks.inference import predict
from teeter.agents.policy import Policy
from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.arrays import Floats
from teeter.envs.spaces.layout import Observation

# Both in wins. What an action loses if the network finds it e times less likely,
PRIOR_WEIGHT = 0.03
# and what an action that has not been tried is hoped to gain.
CURIOSITY = 0.25
# In wins. What each point of lead that a turn gains is worth.
POINT = 0.05


@dataclass
class _Node:
    """What has come of the trials that began with some run of actions."""

    trials: int = 0
    total: float = 0.0
    next: defaultdict[int, "_Node"] = field(default_factory=lambda: defaultdict(_Node))

    def best(self, log_probs: Floats, value: float, curiosity: float) -> int:
        """The network's value counts as one trial of every action."""
        scores = PRIOR_WEIGHT * log_probs + value + curiosity
        for action, node in self.next.items():
            mean = (node.total + value) / (node.trials + 1)
            hope = curiosity / math.sqrt(node.trials + 1)
            scores[action] = PRIOR_WEIGHT * log_probs[action] + mean + hope
        return int(scores.argmax())


class Lookahead:
    """It keeps the environment, and so knows what no player could, such as true thicknesses.

    A trial plays the rest of the turn, and the network says which actions are worth trying. If the
    game goes on, the trial is worth the network's value at its last decision, and the lead gained.
    """

    def __init__(self, policy: Policy, budget: int, env: TeeterEnv, seed: int) -> None:
        self.plans_in, self._budget = env, budget
        self._network = policy.network(env.game)
        self._sight = policy.architecture.sight
        self._rng = np.random.default_rng(seed)
        self._node = _Node()
        # The match, turn and seat that `_node` was grown for.
        self._grown_for: tuple[object, ...] = ()

    def act(self, observation: Observation) -> int:
        match = self.plans_in.match
        if self._grown_for != (now := (match, match.progress.turn, match.mover)):
            self._node, self._grown_for = _Node(), now
        [log_probs], [value] = predict(self._network, [match.observe(match.mover, self._sight)])
        while observation["action_mask"].sum() > 1 and self._node.trials < self._budget:
            self._try()
        action = self._node.best(log_probs, value, curiosity=0)
        self._node = self._node.next[action]
        return action

    def _try(self) -> None:
        twin = self.plans_in.match.imagine(int(self._rng.integers(2**53)))
        progress, path = twin.progress, [self._node]
        seat, turn = progress.mover, progress.turn
        lead, value = twin.lead(seat), 0.0
        while progress.ending is None and (progress.mover, progress.turn) == (seat, turn):
            [log_probs], [value] = predict(self._network, [twin.observe(seat, self._sight)])
            action = path[-1].best(log_probs, value, CURIOSITY)
            twin.apply_action(action)
            path.append(path[-1].next[action])
        # The next player's value is no use: a best response expects to win from either seat.
        worth = value + POINT * (twin.lead(seat) - lead)
        if ending := progress.ending:
            worth = float(seat in ending.winners) - (seat in ending.losers)
        for node in path:
            node.trials, node.total = node.trials + 1, node.total + worth
