"""Asking a network what to play, without leaving a trace in the caller's threads or generators."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from teeter.agents.user_code import Blame
from teeter.envs import forks
from teeter.envs.adapters.lockstep import BatchedAgent, Play, Query
from teeter.envs.arrays import Floats, Pixels
from teeter.envs.errors import InputError
from teeter.envs.spaces.layout import Layout, Observation

# Log-probabilities that are closer than this may swap places with the rounding of another batch.
NEAR_TIE = 1e-4


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Use this many threads for a while, and then as many as the caller had."""
    if count > 1 and forks.is_inherited(forks.TORCH):
        raise InputError(
            f"torch's threads would hang in this forked process; set threads = 1, or {forks.ADVICE}"
        )
    before = torch.get_num_threads()
    if before == count:
        yield
        return
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def torch_seed(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Seed torch for a while, and leave the caller's generators as they were."""
    on_gpu = device is not None and device.type == "cuda"
    with torch.random.fork_rng(devices=[device] if on_gpu else []):
        torch.default_generator.manual_seed(seed)
        if on_gpu:
            with torch.cuda.device(device):
                torch.cuda.manual_seed(seed)
        yield


def pictures(observations: Sequence[Observation]) -> tuple[Pixels, ...]:
    """Their pictures as one array, if they have any: the last arguments of a network."""
    if not (observations and "pixels" in observations[0]):
        return ()
    return (np.array([each["pixels"] for each in observations], np.uint8),)


def predict(network: nn.Module, observations: Sequence[Observation]) -> tuple[Floats, Floats]:
    """For each observation: each action's log-probability, -inf if it is masked, and the value.

    It takes one thread. That is quicker for so little work, gives the same bits anywhere, and works
    in a forked process, which has lost its parent's threads.
    """
    vectors = np.array([each["observation"] for each in observations], np.float32)
    masks = np.array([each["action_mask"] for each in observations], bool)
    with torch.inference_mode(), torch_threads(1), Blame(f"the network {type(network).__name__}"):
        outputs = network(*map(torch.from_numpy, (vectors, *pictures(observations))))
        logits, values = (each.detach().double().numpy() for each in outputs)
    if logits.shape != masks.shape:
        raise InputError(f"a network gave logits of shape {logits.shape}, not {masks.shape}")
    logits = np.where(masks, logits, -np.inf)
    most = logits.max(axis=1, keepdims=True)
    if not np.isfinite(most).all():
        raise InputError("a network gave logits that are NaN or infinite for the legal actions")
    logits -= most
    return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True)), values.flatten()


def sample(log_probs: Floats, rng: np.random.Generator) -> int:
    """An action, with these probabilities."""
    return int((log_probs + rng.gumbel(size=len(log_probs))).argmax())


@dataclass(frozen=True)
class Predictions:
    """An evaluator whose answer is an observation's log-probabilities, and its value."""

    network: nn.Module

    def __call__(self, observations: Sequence[Observation]) -> list[tuple[Floats, float]]:
        log_probs, values = predict(self.network, observations)
        return list(zip(log_probs, values.tolist(), strict=True))


@dataclass(frozen=True)
class LikeliestActions:
    """Its answer is the action that the network would choose for an observation alone.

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
        observation = self._checked(observation)
        if self._rng is None:
            return int((yield Query(LikeliestActions(self.network), observation)))
        log_probs, _ = yield Query(Predictions(self.network), observation)
        return sample(log_probs, self._rng)

    def probabilities(self, observation: Observation) -> dict[int, float]:
        [log_probs], _ = predict(self.network, [self._checked(observation)])
        return {int(a): float(np.exp(log_probs[a])) for a in np.flatnonzero(log_probs > -np.inf)}

    def _checked(self, seen: Observation) -> Observation:
        if (shape := self.layout.picture) and np.shape(seen.get("pixels", ())) != shape:
            raise InputError("this agent needs pixels of {1} x {0}".format(*shape))
        sizes = self.layout.size, self.layout.action_count
        if (found := (*np.shape(seen["observation"]), *np.shape(seen["action_mask"]))) != sizes:
            raise InputError(
                f"an observation and its mask here have the sizes {sizes}, not {found}"
            )
        return seen
