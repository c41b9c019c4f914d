"""A warm start, in which the network learns to choose as a teacher does."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import nn

from teeter.configs.training import TrainingConfig
from teeter.envs.arrays import Arrays
from teeter.experiments.execution.seeds import Purpose, derive_seed
from teeter.experiments.training.learner import Learner

# The step size falls to 0 by the end.
BATCH_SIZE, LEARNING_RATE = 64, 3e-3


def imitate(learner: Learner, samples: Arrays, config: TrainingConfig) -> Iterator[float]:
    """After each pass, give the share of the teacher's choices that the network agreed with."""
    rng, count = np.random.default_rng(config.seed), len(samples["action"])
    epochs, layout = config.warm_start.imitation_epochs, config.game_at().layout
    steps = epochs * (1 + len(range(BATCH_SIZE, count - 1, BATCH_SIZE)))
    optimiser = torch.optim.Adam(learner.network.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    for epoch in range(epochs):
        agreed = 0
        with learner.learning(layout, derive_seed(Purpose.IMITATION, config.seed, epoch)):
            learner.network.train(count > 1)
            for batch in learner.batches(samples, rng.permutation(count), BATCH_SIZE):
                log_probs, _ = learner.evaluate(batch)
                optimiser.zero_grad()
                nn.functional.nll_loss(log_probs, batch["action"]).backward()  # type: ignore[no-untyped-call]
                nn.utils.clip_grad_norm_(learner.network.parameters(), 1)
                optimiser.step()
                schedule.step()
                agreed += int((log_probs.argmax(dim=1) == batch["action"]).sum())
        yield agreed / count
