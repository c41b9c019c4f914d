"""Asking a network what to play."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from teeter.envs.adapters.lockstep import BatchedAgent, Play, Query
from teeter.envs.arrays import Floats
from teeter.envs.spaces.layout import Layout, Observation

# Log-probabilities that are closer than this may swap places with the rounding of another batch.
NEAR_TIE = 1e-4


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Use this many threads for a while, and then as many as the caller had."""
    before = torch.get_num_threads()
    if before == count:
        yield
        return
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def predict(network: nn.Module, observations: Sequence[Observation]) -> tuple[Floats, Floats]:
    """For each observation: each action's log-probability, -inf where it is masked, and the value.

    It takes one thread, which is quicker for so little work, and gives the same bits anywhere.
    """
    vectors = np.array([each["observation"] for each in observations], np.float32)
    masks = np.array([each["action_mask"] for each in observations])
    with torch.inference_mode(), torch_threads(1):
        logits, values = network(torch.from_numpy(vectors))
    masked = np.where(masks, logits.detach().numpy().astype(float), -np.inf)
    masked -= masked.max(axis=1, keepdims=True)
    log_probs = masked - np.log(np.exp(masked).sum(axis=1, keepdims=True))
    return log_probs, values.detach().numpy().astype(float).reshape(-1)


def sample(log_probs: Floats, rng: np.random.Generator) -> int:
    """An action, with these probabilities."""
    return int((log_probs + rng.gumbel(size=len(log_probs))).argmax())


@dataclass(frozen=True)
class Predictions:
    """A judge whose answer is an observation's log-probabilities, and its value."""

    network: nn.Module

    def __call__(self, observations: Sequence[Observation]) -> list[tuple[Floats, float]]:
        log_probs, values = predict(self.network, observations)
        return list(zip(log_probs, values.tolist(), strict=True))


@dataclass(frozen=True)
class LikeliestActions:
    """A judge whose answer is the action that the network would choose for an observation alone.

    So a game of a tournament goes the same way when it is played by itself, as for a video.
    """

    network: nn.Module

    def __call__(self, observations: Sequence[Observation]) -> list[int]:
        log_probs, _ = predict(self.network, observations)
        actions: list[int] = log_probs.argmax(axis=1).tolist()
        if len(observations) > 1:
            near_best = log_probs > log_probs.max(axis=1, keepdims=True) - NEAR_TIE
            for close in np.flatnonzero(near_best.sum(axis=1) > 1).tolist():
                [actions[close]] = self([observations[close]])
        return actions


class NetworkAgent(BatchedAgent):
    """Plays the action that the network finds most likely or, given a generator, draws one."""

    def __init__(
        self, network: nn.Module, layout: Layout, rng: np.random.Generator | None = None
    ) -> None:
        self.network, self.layout, self._rng = network, layout, rng

    def decide(self, observation: Observation) -> Play[int]:
        if self._rng is None:
            return int((yield Query(LikeliestActions(self.network), observation)))
        log_probs, _ = yield Query(Predictions(self.network), observation)
        return sample(log_probs, self._rng)

    def probabilities(self, observation: Observation) -> dict[int, float]:
        [log_probs], _ = predict(self.network, [observation])
        return {int(a): float(np.exp(log_probs[a])) for a in np.flatnonzero(log_probs > -np.inf)}
