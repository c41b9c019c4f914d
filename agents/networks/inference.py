"""Asking a network what to play. Nothing here loads torch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from teeter.agents.eyes import Eyes
from teeter.envs.adapters.lockstep import BatchedAgent, Play, Query
from teeter.envs.arrays import Floats, Pixels, Vector
from teeter.envs.compiled import kernel
from teeter.envs.errors import InputError
from teeter.envs.spaces.layout import Observation

# Log-probabilities that are closer than this may swap places with the rounding of another batch.
NEAR_TIE = 1e-4


class Network(Protocol):
    def __call__(
        self, vectors: Vector, masks: NDArray[np.int8], *pixels: Pixels
    ) -> tuple[Vector, Vector]:
        """Logits and values for a batch. An illegal action's logit may be anything."""


def pictures(observations: Sequence[Observation]) -> tuple[Pixels, ...]:
    """Their pictures as one array, if they have any: the last arguments of a network."""
    if not (observations and "pixels" in observations[0]):
        return ()
    return (np.array([each["pixels"] for each in observations], np.uint8),)


def predict(network: Network, observations: Sequence[Observation]) -> tuple[Floats, Floats]:
    """For each observation: each action's log-probability, -inf if it is masked, and the value."""
    vectors = np.array([each["observation"] for each in observations], np.float32)
    masks = np.array([each["action_mask"] for each in observations], np.int8)
    logits, values = network(vectors, masks, *pictures(observations))
    log_probs = np.empty(masks.shape)
    if logits.shape != masks.shape:
        raise InputError(f"a network gave logits of shape {logits.shape}, not {masks.shape}")
    if not _log_softmax(np.ascontiguousarray(logits), masks, log_probs):
        raise InputError("a network gave logits that are NaN or infinite for the legal actions")
    return log_probs, values.astype(float).reshape(-1)


def sample(log_probs: Floats, rng: np.random.Generator) -> int:
    """An action, with these probabilities."""
    return int((log_probs + rng.gumbel(size=len(log_probs))).argmax())


@kernel
def _log_softmax(logits: Vector, masks: NDArray[np.int8], log_probs: Floats) -> bool:
    """Writes `log_probs`, and says whether each observation has a distribution."""
    for n in range(len(logits)):
        most, total = -math.inf, 0.0
        for action in range(logits.shape[1]):
            log_probs[n, action] = logits[n, action] if masks[n, action] else -math.inf
            if log_probs[n, action] > most:
                most = log_probs[n, action]
        for action in range(logits.shape[1]):
            if masks[n, action]:
                total += math.exp(log_probs[n, action] - most)
        if not total >= 1:
            return False
        log_total = math.log(total)
        for action in range(logits.shape[1]):
            log_probs[n, action] = log_probs[n, action] - most - log_total
    return True


@dataclass(frozen=True)
class Predictions:
    """A judge whose answer is an observation's log-probabilities, and its value."""

    network: Network

    def __call__(self, observations: Sequence[Observation]) -> list[tuple[Floats, float]]:
        log_probs, values = predict(self.network, observations)
        return list(zip(log_probs, values.tolist(), strict=True))


@dataclass(frozen=True)
class LikeliestActions:
    """A judge whose answer is the action that the network would choose for an observation alone.

    So a game of a tournament goes the same way when it is played by itself, as for a video.
    """

    network: Network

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
        self, network: Network, eyes: Eyes, rng: np.random.Generator | None = None
    ) -> None:
        self.network, self.eyes, self.layout, self._rng = network, eyes, eyes.layout, rng

    def decide(self, observation: Observation) -> Play[int]:
        observation = self.eyes(observation)
        if self._rng is None:
            return int((yield Query(LikeliestActions(self.network), observation)))
        log_probs, _ = yield Query(Predictions(self.network), observation)
        return sample(log_probs, self._rng)

    def probabilities(self, observation: Observation) -> dict[int, float]:
        [log_probs], _ = predict(self.network, [self.eyes(observation)])
        return {int(a): float(np.exp(log_probs[a])) for a in np.flatnonzero(log_probs > -np.inf)}
