"""Asking a network what to play. Nothing here loads torch."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from teeter.envs.adapters.lockstep import BatchedAgent, Play, Query
from teeter.envs.arrays import Floats, Pixels, Vector
from teeter.envs.errors import InputError
from teeter.envs.spaces.layout import Layout, Observation

# Log-probabilities that are closer than this may swap places with the rounding of another batch.
NEAR_TIE = 1e-4
# A longer list of observations is split, which bounds the network's memory.
LARGEST_BATCH = 256
_PARTS = frozenset({"observation", "action_mask"})


class Network(Protocol):
    def __call__(self, vectors: Vector, *pixels: Pixels) -> tuple[Vector, Vector]:
        """Logits and values for a batch. An illegal action's logit may be anything."""


def predict(network: Network, observations: Sequence[Observation]) -> tuple[Floats, Floats]:
    """For each observation: each action's log-probability, -inf if it is masked, and the value."""
    vectors = np.array([each["observation"] for each in observations], np.float32)
    masks = np.array([each["action_mask"] for each in observations], bool)
    pictures = [each["pixels"] for each in observations if "pixels" in each]
    logits, values = (
        network(vectors, np.array(pictures, np.uint8)) if pictures else network(vectors)
    )
    if logits.shape != masks.shape:
        raise InputError(f"a network gave logits of shape {logits.shape}, not {masks.shape}")
    legal = np.where(masks, logits.astype(float), -np.inf)
    most = legal.max(axis=1, keepdims=True)
    if not np.isfinite(most).all():
        raise InputError("a network gave logits that are NaN or infinite for the legal actions")
    legal -= most
    return legal - np.log(np.exp(legal).sum(axis=1, keepdims=True)), values.astype(float).ravel()


def listed(observations: object) -> list[Observation]:
    """What a user gave to an agent's `predict`."""
    given: list[Any] = list(observations) if isinstance(observations, Iterable) else [None]
    if not all(isinstance(each, Mapping) and each.keys() >= _PARTS for each in given):
        raise InputError(
            'predict takes a list of observations, each with an "observation" and an "action_mask"'
        )
    return given


def sample(log_probs: Floats, rng: np.random.Generator) -> int:
    """An action, with these probabilities."""
    return int((log_probs + rng.gumbel(size=len(log_probs))).argmax())


@dataclass(frozen=True)
class Predictions:
    """An evaluator whose answer is an observation's log-probabilities, and its value."""

    network: Network

    def __call__(self, observations: Sequence[Observation]) -> list[tuple[Floats, float]]:
        log_probs, values = predict(self.network, observations)
        return list(zip(log_probs, values.tolist(), strict=True))


@dataclass(frozen=True)
class LikeliestActions:
    """Its answer is the action that the network would choose for an observation alone.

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
        self, network: Network, layout: Layout, rng: np.random.Generator | None = None
    ) -> None:
        self.network, self.layout, self._rng = network, layout, rng

    def decide(self, observation: Observation) -> Play[int]:
        observation = self._checked(observation)
        if self._rng is None:
            return int((yield Query(LikeliestActions(self.network), observation)))
        log_probs, _ = yield Query(Predictions(self.network), observation)
        return sample(log_probs, self._rng)

    def predict(self, observations: Sequence[Observation]) -> tuple[Floats, Floats]:
        """The probabilities (n, actions), and the values (n,) for whoever is to move."""
        checked = [self._checked(each) for each in listed(observations)]
        probabilities = np.empty((len(checked), self.layout.action_count))
        values = np.empty(len(checked))
        for first in range(0, len(checked), LARGEST_BATCH):
            batch = slice(first, first + LARGEST_BATCH)
            log_probs, values[batch] = predict(self.network, checked[batch])
            probabilities[batch] = np.exp(log_probs)
        return probabilities, values

    def probabilities(self, observation: Observation) -> dict[int, float]:
        [chances], _ = self.predict([observation])
        return {int(a): float(chances[a]) for a in np.flatnonzero(observation["action_mask"])}

    def _checked(self, seen: Observation) -> Observation:
        if (shape := self.layout.picture) and np.shape(seen.get("pixels", ())) != shape:
            raise InputError("this agent needs pixels of {1} x {0}".format(*shape))
        sizes = self.layout.size, self.layout.action_count
        if (found := (*np.shape(seen["observation"]), *np.shape(seen["action_mask"]))) != sizes:
            raise InputError(
                f"an observation and its mask here have the sizes {sizes}, not {found}"
            )
        return seen
