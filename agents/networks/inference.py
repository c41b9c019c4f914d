"""Asking a network what to play."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import nn

from teeter.envs.arrays import Floats
from teeter.envs.spaces.layout import Layout, Observation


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
    log_probs = masked - np.logaddexp.reduce(masked, axis=1, keepdims=True)
    return log_probs, values.detach().numpy().astype(float).reshape(-1)


def sample(log_probs: Floats, rng: np.random.Generator) -> int:
    """An action, with these probabilities."""
    return int((log_probs + rng.gumbel(size=len(log_probs))).argmax())


class NetworkAgent:
    """Plays the action that the network finds most likely or, given a generator, draws one."""

    def __init__(
        self, network: nn.Module, layout: Layout, rng: np.random.Generator | None = None
    ) -> None:
        self.network, self.layout, self._rng = network, layout, rng

    def act(self, observation: Observation) -> int:
        [log_probs], _ = predict(self.network, [observation])
        return int(log_probs.argmax()) if self._rng is None else sample(log_probs, self._rng)

    def probabilities(self, observation: Observation) -> dict[int, float]:
        [log_probs], _ = predict(self.network, [observation])
        return {int(a): float(np.exp(log_probs[a])) for a in np.flatnonzero(log_probs > -np.inf)}
