"""PPO: what it collects, how it credits the decisions, and its loss.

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
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from teeter.agents.networks.inference import Predictions, sample
from teeter.configs.training import TrainingConfig
from teeter.envs.adapters.lockstep import Play, Query
from teeter.envs.arrays import Arrays, Floats
from teeter.envs.core.match import Match
from teeter.envs.spaces.layout import Observation
from teeter.experiments.training.algorithm import Algorithm, Learned
from teeter.experiments.training.episodes import Collector, Episode, Transition
from teeter.experiments.training.state import RunState

if TYPE_CHECKING:  # Workers import this file to collect, and need not load torch for that.
    from torch import Tensor, nn

    from teeter.experiments.training.learner import Learner, Minibatch


class Rollouts(Collector):
    """Draws its actions from the network, and notes their log-probabilities and the values."""

    def decide(
        self, match: Match, observation: Observation, rng: np.random.Generator
    ) -> Play[tuple[int, tuple[float, float]]]:
        log_probs, value = yield Query(Predictions(self.network), observation)
        action = sample(log_probs, rng)
        return action, (log_probs[action], value)

    def samples(self, episode: Episode) -> list[dict[str, Any]]:
        """Each seat's decisions are credited as one chain. Under negamax, all seats share one."""
        made, side, seats = episode.transitions, episode.first_side, range(self.game.players)
        is_zero_sum = self.game.options.reward == "outcome" and 2 * len(side or ()) == len(seats)
        if self.config.ppo.negamax and side and is_zero_sum:
            return self._credited(made, {seat: 1 if seat in side else -1 for seat in seats})
        return [each for seat in seats for each in self._credited(made, {seat: 1})]

    def _credited(self, made: Sequence[Transition], signs: dict[int, int]) -> list[dict[str, Any]]:
        """The samples of the seats that have a sign, which puts them all on one side's scale."""
        chain, rewards, final_value = list[Transition](), list[float](), 0.0
        for decision in made:
            if decision.seat in signs:
                if decision.is_overtime:
                    final_value = signs[decision.seat] * decision.note[1]
                    break
                chain.append(decision)
                rewards.append(0.0)
            if chain:
                rewards[-1] += signs[chain[-1].seat] * decision.rewards[chain[-1].seat]
        values, ppo = [signs[d.seat] * d.note[1] for d in chain], self.config.ppo
        turns = [decision.turn for decision in chain]
        found = advantages(rewards, values, turns, final_value, ppo.gamma, ppo.gae_lambda)
        return [
            {
                **decision.observation,
                "action": decision.action,
                "log_prob": np.float32(decision.note[0]),
                "value": np.float32(decision.note[1]),
                "advantage": np.float32(signs[decision.seat] * advantage),
            }
            for decision, advantage in zip(chain, found, strict=True)
        ]


def advantages(
    rewards: Sequence[float],
    values: Sequence[float],
    turns: Sequence[int],
    final_value: float,
    gamma: float,
    gae_lambda: float,
) -> Floats:
    """GAE over a chain of decisions. Inside a turn both factors are 1, so none is taxed."""
    result = np.zeros(len(rewards))
    next_value, next_advantage = final_value, 0.0
    for n in reversed(range(len(rewards))):
        same_turn = n + 1 < len(turns) and turns[n + 1] == turns[n]
        discount, trace = (1.0, 1.0) if same_turn else (gamma, gae_lambda)
        surprise = rewards[n] + discount * next_value - values[n]
        result[n] = next_advantage = surprise + discount * trace * next_advantage
        next_value = values[n]
    return result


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
            ppo.learning_rate * _decay(ppo.half_life, state.steps),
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
        decay = _decay(ppo.entropy_half_life, steps)
        bonus = ppo.entropy_bonus * decay * entropy
        if barrier := ppo.barrier * decay:
            # Entropy's pull on an action vanishes with its probability. This pull does not.
            legal = batch["action_mask"]
            bonus = bonus + barrier * (log_probs * legal).sum(dim=1) / legal.sum(dim=1)
        return values, chosen, bonus


def _decay(half_life: int | None, steps: int) -> float:
    return float(0.5 ** (steps / half_life)) if half_life else 1.0


def even_batch(count: int, most: int) -> int:
    """A batch size that splits `count` evenly, and never leaves a last batch of one."""
    size = math.ceil(count / math.ceil(count / most))
    while count % size == 1:
        size += 1
    return size
