"""PPO: what it collects, and its loss.

sb3-contrib's `MaskablePPO` takes the steps. For each batch it minimises the mean of

    - min(ratio * advantage, clip(ratio, 1 - clip_range, 1 + clip_range) * advantage)
    + value_weight * (value - return) ** 2
    - entropy_bonus * entropy
    - barrier * the mean log-probability of the legal actions

where `ratio` is the action's probability over the one with which it was drawn, and the advantages
are standardised within the batch. `PPO._terms` gives it all that depends on the network.
"""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from teeter.agents.networks.inference import Predictions, sample
from teeter.configs.training import TrainingConfig
from teeter.envs.adapters.lockstep import Play, Query
from teeter.envs.arrays import Arrays
from teeter.envs.core.match import Match
from teeter.envs.spaces.layout import Observation
from teeter.experiments.training.algorithm import Algorithm, Learned, decay
from teeter.experiments.training.credit import credited
from teeter.experiments.training.episodes import Chosen, Collector, Episode, Transition
from teeter.experiments.training.state import RunState

if TYPE_CHECKING:  # Workers import this file to collect, and need not load torch for that.
    from torch import Tensor, nn

    from teeter.experiments.training.learner import Learner, Minibatch


class Rollouts(Collector):
    """Draws its actions from the network, and notes their log-probabilities and the values."""

    def decide(
        self, match: Match, observation: Observation, rng: np.random.Generator
    ) -> Play[Chosen]:
        log_probs, value = yield Query(Predictions(self.network), observation)
        action = sample(log_probs, rng)
        return Chosen(action, value, log_probs[action])

    def samples(self, episode: Episode) -> list[dict[str, Any]]:
        found = credited(episode, self.game, self.config.ppo, self.negamax)
        return [self.sample(decision, advantage) for decision, advantage in found]

    def sample(self, decision: Transition, advantage: float) -> dict[str, Any]:
        return {
            **decision.observation,
            "action": decision.action,
            "log_prob": np.float32(decision.note),
            "value": np.float32(decision.value),
            "advantage": np.float32(advantage),
        }

    @property
    def negamax(self) -> bool:
        return self.config.ppo.negamax


class PPO(Algorithm):
    """The network learns in evaluation mode, as it played. Or else dropout and batch norm would
    move the ratio from 1 before any weight had changed."""

    collector = Rollouts

    def __init__(self, config: TrainingConfig, learner: Learner) -> None:
        from teeter.experiments.training.maskable import GradientSteps

        super().__init__(config, learner)
        self._steps, self._entropies = GradientSteps(config.ppo, learner), list[float]()

    def update(self, samples: Arrays, state: RunState, seed: int) -> Learned:
        ppo, learner, count = self.config.ppo, self.learner, len(samples["action"])
        if count < 2:  # One advantage cannot be normalised.
            return Learned({}, {})
        size, rng = even_batch(count, ppo.batch_size), np.random.RandomState(seed)
        self._entropies = []
        figures = self._steps.take(
            samples,
            lambda: learner.batches(samples, rng.permutation(count), size),
            partial(self._terms, state.steps, learner.copy_if_it_draws(samples)),
            ppo.learning_rate * decay(ppo.half_life, state.steps),
        )
        learner.update_statistics(next(learner.batches(samples, rng.permutation(count), size)))
        figures["train/entropy_loss"] = -float(np.mean(self._entropies))
        # The library counts its passes from when it was made, which a resumed run would show.
        figures["train/n_updates"] = float(ppo.epochs * (state.updates + 1))
        return Learned(figures, {})

    def _terms(
        self, steps: int, old: nn.Module | None, batch: Minibatch
    ) -> tuple[Tensor, Tensor, Tensor]:
        """For each sample: the value, its action's log-probability, and the two bonuses."""
        ppo, actions = self.config.ppo, batch["action"].unsqueeze(1)
        if old is None:
            log_probs, values = self.learner.evaluate(batch)
            chosen = log_probs.gather(1, actions)[:, 0]
        else:
            # What the network drew as it played is gone, so the ratio is taken under new draws.
            before, log_probs, values = self.learner.evaluate_beside(old, batch)
            chosen = (log_probs - before).gather(1, actions)[:, 0] + batch["log_prob"]
        entropy = -(log_probs * log_probs.softmax(dim=1)).sum(dim=1)
        self._entropies.append(entropy.mean().item())
        faded = decay(ppo.entropy_half_life, steps)
        bonus = ppo.entropy_bonus * faded * entropy
        if barrier := ppo.barrier * faded:
            # Entropy's pull on an action vanishes with its probability. This pull does not.
            legal = batch["action_mask"]
            bonus = bonus + barrier * (log_probs * legal).sum(dim=1) / legal.sum(dim=1)
        return values, chosen, bonus


def even_batch(count: int, most: int) -> int:
    """A batch size that splits `count` evenly, and never leaves a last batch of one."""
    size = math.ceil(count / math.ceil(count / most))
    while count % size == 1:
        size += 1
    return size
