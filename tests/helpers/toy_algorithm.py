"""A second algorithm as one file: a toy expert iteration, with a replay buffer."""

import numpy as np
import torch

from teeter.agents.networks.inference import Predictions, sample
from teeter.envs.adapters.lockstep import Query
from teeter.experiments.training.algorithm import Algorithm, Learned
from teeter.experiments.training.episodes import Collector, joined

CAPACITY = 64


class Cautious(Collector):
    """Tries two of the network's actions in a copy of the game, and plays the better one."""

    def decide(self, match, observation, rng):
        log_probs, _ = yield Query(Predictions(self.network), observation)
        paid = {}
        for action in sorted({sample(log_probs, rng), sample(log_probs, rng)}):
            world = match.imagine(int(rng.integers(2**32)), match.mover)
            world.apply_action(action)
            paid[action] = world.rewards[match.mover]
        return max(paid, key=paid.get), None

    def samples(self, episode):
        return [
            {**d.observation, "action": d.action, "payoff": episode.result.payoff([d.seat])}
            for d in episode.transitions
            if not d.is_overtime
        ]


class Replaying(Algorithm):
    collector = Cautious

    def update(self, samples, state, seed):
        buffer = {key: a[-CAPACITY:] for key, a in joined([state.memory, samples]).items()}
        order = np.random.default_rng(seed).permutation(len(buffer["action"]))
        for batch in self.learner.batches(buffer, order, 16):
            log_probs, values = self.learner.evaluate(batch)
            loss = torch.nn.functional.nll_loss(log_probs, batch["action"])
            self.learner.optimiser.zero_grad()
            (loss + (values - batch["payoff"]).square().mean()).backward()
            self.learner.optimiser.step()
        return Learned({"train/buffer": len(order)}, buffer)
