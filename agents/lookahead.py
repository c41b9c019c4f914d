"""A planner that tries its turn out in imagined copies of the game."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from teeter.agents.network import RowNetwork
from teeter.agents.weights import Policy
from teeter.envs.aec import Observation, TeeterEnv
from teeter.envs.core.arrays import Floats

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
        self._env, self._budget = env, budget
        self._network = RowNetwork.of(env.layout, policy.arrays)
        self._chance = np.random.default_rng(seed)
        self._node = _Node()
        # The game, turn and seat that `_node` was grown for.
        self._grown_for: tuple[object, ...] = ()

    def act(self, observation: Observation) -> int:
        game = self._env.game
        if self._grown_for != (now := (game, game.progress.turn, game.progress.mover)):
            self._node, self._grown_for = _Node(), now
        log_probs, value = self._network.judge(observation)
        while observation["action_mask"].sum() > 1 and self._node.trials < self._budget:
            self._try()
        action = self._node.best(log_probs, value, curiosity=0)
        self._node = self._node.next[action]
        return action

    def _try(self) -> None:
        twin = self._env.imagine(int(self._chance.integers(2**53)))
        progress, path = twin.game.progress, [self._node]
        seat, turn = progress.mover, progress.turn
        lead, value = twin.game.lead(seat), 0.0
        while progress.ending is None and (progress.mover, progress.turn) == (seat, turn):
            log_probs, value = self._network.judge(twin.observe(twin.agent_selection))
            action = path[-1].best(log_probs, value, CURIOSITY)
            twin.step(action)
            path.append(path[-1].next[action])
        # The next player's value is no use: a best response expects to win from either seat.
        worth = value + POINT * (twin.game.lead(seat) - lead)
        if ending := progress.ending:
            worth = float(seat in ending.winners) - (seat in ending.losers)
        for node in path:
            node.trials, node.total = node.trials + 1, node.total + worth
