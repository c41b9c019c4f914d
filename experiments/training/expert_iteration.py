"""Expert iteration: the search plays, and the network learns to choose and to judge as it did.

For each batch from the replay buffer it minimises the mean of

    importance * the cross-entropy of the policy to the search's weights
    + value_weight * (value - target) ** 2

The target lies halfway between the search's value and the return that GAE estimates. Turns that are
not searched are drawn from the network, and PPO learns from those. They are far cheaper, so they
teach the values and polish what the search has found.

With `looks`, the targets and stances of those turns get weights too. They come from the network's
own values once it has seen the spots, which takes no physics.
"""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import softmax

from teeter.agents.planning import Worlds, choices
from teeter.agents.policy import Policy
from teeter.agents.search import Planner, Search
from teeter.configs.training import TrainingConfig
from teeter.envs.adapters.lockstep import Play
from teeter.envs.arrays import Arrays, Floats
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.errors import InputError
from teeter.envs.spaces.layout import Observation
from teeter.experiments.training.algorithm import Learned, decay
from teeter.experiments.training.episodes import OVERTIME, Chosen, Transition, joined
from teeter.experiments.training.ppo import PPO, Rollouts
from teeter.experiments.training.state import RunState

if TYPE_CHECKING:  # Workers import this file to collect, and need not load torch for that.
    from torch import Tensor

    from teeter.experiments.training.learner import Learner, Minibatch

# A decision's importance goes by what the search gained on the network, between these two.
# Small gains are mostly the noise of the values, and a rare trap must not be lost among them.
LEAST_GAIN, MOST_GAIN = 0.05, 0.25
# The weight of a way to the spots is the network's chance of it to this power, times e for each so
# much that it is worth. A power below 1 lets a way come back that the network has given up.
TRUST, LOOK_TEMPERATURE = 0.7, 0.06
_KEPT = "observation", "action_mask", "pixels", "weights"


class Searches(Rollouts):
    """For a decision that it searched or looked into, it notes weights times an importance."""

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
        if planner and observation["action_mask"].sum() > 1:
            return _taught(*planner.analyse(_unlimited(match)), planner.gain)
        drawn = yield from super().decide(match, observation, rng)
        if self.config.search.looks and choices(self.game.layout)[drawn.action]:
            return self._look(_unlimited(match), rng)
        return drawn

    def _look(self, match: Match, rng: np.random.Generator) -> Chosen:
        """Choose among the likeliest ways to the spots. Other actions keep their chances."""
        obs_type, leads_on = self.policy.architecture.obs_type, choices(self.game.layout)
        worlds = Worlds(match, self.network, obs_type, self._search.values_score, rng)
        firsts, log_chances, values = [], [], []
        for way, node in islice(worlds.ways(worlds.root(0)), self.config.search.looks):
            steps = (worlds.opinions[way[:n]].log_probs[action] for n, action in enumerate(way))
            firsts.append(way[0])
            log_chances.append(sum(steps))
            # If only one spot is open, the block is on it by now.
            is_placed = node.ends_move
            values.append(
                worlds.attempt(0, (way,)).worth if is_placed else worlds.opinion(node).value
            )
        shares = softmax(TRUST * np.array(log_chances) + np.array(values) / LOOK_TEMPERATURE)
        chances = np.exp(worlds.opinions[()].log_probs)
        looked = np.bincount(firsts, shares, len(chances)) * chances[leads_on].sum()
        weights, value = np.where(leads_on, looked, chances), float(shares @ values)
        gain = value - float(softmax(log_chances) @ values)
        return _taught(rng.choice(firsts, p=shares).item(), weights, value * worlds.unit, gain)

    def sample(self, decision: Transition, advantage: float) -> dict[str, Any]:
        weights = np.zeros(self.game.layout.action_count, np.float32)
        if np.ndim(decision.note):
            weights[:], decision = decision.note, replace(decision, note=0.0)
        return super().sample(decision, advantage) | {"weights": weights}

    @property
    def negamax(self) -> bool:
        return True


def _unlimited(match: Match) -> Match:
    """A game that is cut off is still worth something."""
    copy = match.clone()
    copy.prolong(OVERTIME)
    return copy


def _taught(action: int, weights: Floats, value: float, gain: float) -> Chosen:
    return Chosen(action, value, weights * np.clip(gain, LEAST_GAIN, MOST_GAIN))


class ExpertIteration(PPO):
    """Its memory is a replay buffer for each shape of observation that the run has played."""

    collector = Searches

    def __init__(self, config: TrainingConfig, learner: Learner) -> None:
        if config.collection.lead_weight:
            raise InputError('algorithm "search" plans for the reward alone; set lead_weight = 0')
        super().__init__(config, learner)

    def update(self, samples: Arrays, state: RunState, seed: int) -> Learned:
        is_searched = samples["weights"].any(axis=1)
        drawn = {key: a[~is_searched] for key, a in samples.items() if key != "weights"}
        searched = {key: a[is_searched] for key, a in samples.items() if key in _KEPT}
        searched["target"] = (samples["value"] + samples["advantage"] / 2)[is_searched]
        if not is_searched.any():
            return Learned(super().update(drawn, state, seed).figures, state.memory)
        figures = self._figures_before(searched) | super().update(drawn, state, seed).figures
        return Learned(figures, state.memory | self._replay(searched, state, seed))

    def _replay(self, samples: Arrays, state: RunState, seed: int) -> Arrays:
        """Learn from the buffer with these samples in it, and give its arrays."""
        import torch

        ppo, learner, settings = self.config.ppo, self.learner, self.config.search
        shape = "x".join(str(n) for key in sorted(samples) for n in samples[key].shape[1:])
        kept = {
            key: state.memory[name] for key in samples if (name := f"{shape}/{key}") in state.memory
        }
        buffer = {key: a[-settings.buffer_size :] for key, a in joined([kept, samples]).items()}
        draws = math.ceil(settings.reuse * len(samples["target"])) + 1
        order = np.random.default_rng(seed).integers(len(buffer["target"]), size=draws)
        for group in learner.optimiser.param_groups:
            group["lr"] = ppo.learning_rate * decay(ppo.half_life, state.steps)
        learner.network.train()
        for batch in learner.batches(buffer, order, ppo.batch_size):
            errors, entropy = self._losses(batch)
            loss = ppo.value_weight * errors.mean() + entropy / batch["weights"].sum()
            learner.optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            torch.nn.utils.clip_grad_norm_(learner.network.parameters(), 1)
            learner.optimiser.step()
        return {f"{shape}/{key}": a for key, a in buffer.items()}

    def _figures_before(self, samples: Arrays) -> dict[str, float]:
        """The losses on samples that the network has not learned from yet."""
        import torch

        weights = samples["weights"].sum(axis=1)
        with torch.no_grad():
            batches = self.learner.batches(samples, np.arange(len(weights)), 256)
            errors, entropies = zip(*map(self._losses, batches), strict=True)
        return {
            "search/value_loss": float(torch.cat(errors).mean()),
            "search/policy_loss": float(sum(entropies)) / float(weights.sum()),
            "search/gain": float(weights.mean()),
        }

    def _losses(self, batch: Minibatch) -> tuple[Tensor, Tensor]:
        """Each value's squared error, and the whole batch's cross-entropy to its weights."""
        log_probs, values = self.learner.evaluate(batch)
        return (values - batch["target"]).square(), -(batch["weights"] * log_probs).sum()
