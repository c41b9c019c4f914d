"""Expert iteration: the search plays, and the network learns to choose and to judge as it did.

For each batch from the replay buffer it minimises the mean of

    importance * the cross-entropy of the policy to the search's weights
    + value_weight * (value - target) ** 2

The target lies halfway between the search's value and the return from the later searches' values.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from teeter.agents.networks.inference import Predictions, sample
from teeter.agents.policy import Policy
from teeter.agents.search import Planner, Search
from teeter.configs.training import TrainingConfig
from teeter.envs.adapters.lockstep import Play, Query
from teeter.envs.arrays import Arrays
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.errors import InputError
from teeter.envs.spaces.layout import Observation
from teeter.experiments.training.algorithm import Algorithm, Learned, decay
from teeter.experiments.training.credit import credited
from teeter.experiments.training.episodes import OVERTIME, Chosen, Collector, Episode, joined
from teeter.experiments.training.state import RunState

if TYPE_CHECKING:  # Workers import this file to collect, and need not load torch for that.
    from teeter.experiments.training.learner import Learner

# A decision counts once more for each step of this size by which the search beat the network, so
# that a rare trap is not lost among the moves where little is at stake.
GAIN, MOST_IMPORTANCE = 0.05, 6.0


class Searches(Collector):
    """Notes the search's weights for each decision, times its importance."""

    def __init__(self, config: TrainingConfig, game: Game, policy: Policy) -> None:
        super().__init__(config, game, policy)
        values_score = game.options.reward == "score" or game.players == 1
        self._search = Search(policy, config.search.budget, values_score)
        # For each game under way: its turn, and that turn's planner if it is searched.
        self._turns = WeakKeyDictionary[Match, tuple[int, Planner | None]]()

    def decide(
        self, match: Match, observation: Observation, rng: np.random.Generator
    ) -> Play[Chosen]:
        turn, planner = self._turns.get(match, (None, None))
        if turn != match.progress.turn:
            is_searched = rng.random() < self.config.search.searched_share
            planner = Planner(self._search, rng, explores=True) if is_searched else None
            self._turns[match] = match.progress.turn, planner
        if planner is None or observation["action_mask"].sum() == 1:
            log_probs, value = yield Query(Predictions(self.network), observation)
            return Chosen(sample(log_probs, rng), value, np.zeros(len(log_probs)))
        unlimited = match.clone()  # A game that is cut off is still worth something.
        unlimited.prolong(OVERTIME)
        action, weights, value = planner.analyse(unlimited)
        return Chosen(action, value, weights * min(1 + planner.gain / GAIN, MOST_IMPORTANCE))

    def samples(self, episode: Episode) -> list[dict[str, Any]]:
        return [
            {
                **decision.observation,
                "weights": decision.note.astype(np.float32),
                # An unsearched decision's own value is the network's, which teaches nothing.
                "target": np.float32(decision.value + advantage / (1 + decision.note.any())),
            }
            for decision, advantage in credited(episode, self.game, self.config.ppo, negamax=True)
        ]


class ExpertIteration(Algorithm):
    """Its memory is a replay buffer for each shape of observation that the run has played."""

    collector = Searches

    def __init__(self, config: TrainingConfig, learner: Learner) -> None:
        if config.collection.lead_weight:
            raise InputError('algorithm "search" plans for the reward alone; set lead_weight = 0')
        super().__init__(config, learner)

    def update(self, samples: Arrays, state: RunState, seed: int) -> Learned:
        import torch

        ppo, learner, settings = self.config.ppo, self.learner, self.config.search
        shape = "x".join(str(n) for key in sorted(samples) for n in samples[key].shape[1:])
        kept = {
            key: state.memory[name] for key in samples if (name := f"{shape}/{key}") in state.memory
        }
        buffer = {key: a[-settings.buffer_size :] for key, a in joined([kept, samples]).items()}
        count, new = len(buffer["target"]), len(samples["target"])
        order = np.random.default_rng(seed).integers(
            count, size=math.ceil(settings.reuse * new) + 1
        )
        figures = self._figures_before(samples)
        for group in learner.optimiser.param_groups:
            group["lr"] = ppo.learning_rate * decay(ppo.half_life, state.steps)
        learner.network.train()
        for batch in learner.batches(buffer, order, ppo.batch_size):
            log_probs, values = learner.evaluate(batch)
            loss = ppo.value_weight * (values - batch["target"]).square().mean()
            loss = loss - (batch["weights"] * log_probs).sum() / batch["weights"].sum().clamp(min=1)
            learner.optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            torch.nn.utils.clip_grad_norm_(learner.network.parameters(), 1)
            learner.optimiser.step()
        return Learned(figures, state.memory | {f"{shape}/{key}": a for key, a in buffer.items()})

    def _figures_before(self, samples: Arrays) -> dict[str, float]:
        """The losses on samples that the network has not learned from yet."""
        import torch

        weights, errors, entropy = samples["weights"].sum(axis=1), 0.0, 0.0
        with torch.no_grad():
            for batch in self.learner.batches(samples, np.arange(len(weights)), 256):
                log_probs, values = self.learner.evaluate(batch)
                errors += float((values - batch["target"]).square().sum())
                entropy -= float((batch["weights"] * log_probs).sum())
        return {
            "train/value_loss": errors / len(weights),
            "train/policy_loss": entropy / max(float(weights.sum()), 1),
            "train/importance": float(weights.sum() / max(np.count_nonzero(weights), 1)),
        }
