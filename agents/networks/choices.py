"""What PPO asks of a policy: how likely the actions were that it took, and its entropy."""

import math
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from teeter.envs.arrays import Ints, Vector
from teeter.envs.compiled import kernel

# The logit of an illegal action, as in sb3-contrib. Unlike -inf, it can be multiplied by 0.
_MASKED = -1e8


def log_probs_and_entropies(
    logits: Tensor, masks: Tensor, actions: Tensor
) -> tuple[Tensor, Tensor]:
    """Most actions are illegal, and on a CPU a kernel can skip them."""
    if not logits.is_cpu:
        return in_torch(logits, masks, actions)
    log_probs, entropies = _Compiled.apply(logits, masks, actions)  # type: ignore[no-untyped-call]
    return log_probs, entropies


def in_torch(logits: Tensor, masks: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
    log_probs = logits.masked_fill(masks == 0, _MASKED).clamp(min=_MASKED).log_softmax(dim=1)
    entropies = -(log_probs * log_probs.softmax(dim=1)).sum(dim=1)
    return log_probs.gather(1, actions[:, None])[:, 0], entropies


def add_barrier(logits: Tensor, masks: Tensor, weight: float) -> None:
    """Make the next backward pass also raise the mean log-probability of the legal actions.

    Entropy's pull on an action vanishes with its probability. This pull does not.
    """
    legal = masks != 0
    probs = logits.detach().masked_fill(~legal, _MASKED).softmax(dim=1)
    pull = (probs - legal / legal.sum(dim=1, keepdim=True)) * (weight / len(logits))
    logits.register_hook(pull.add)  # type: ignore[no-untyped-call]


class _Compiled(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *given: Tensor) -> tuple[Tensor, Tensor]:
        logits, masks, actions = (each.detach().contiguous().numpy() for each in given)
        probs, (log_probs, entropies) = (
            np.zeros_like(logits),
            np.empty((2, len(logits)), np.float32),
        )
        _forward(logits, masks, actions, probs, log_probs, entropies)
        ctx.kept = probs, actions, entropies
        return torch.from_numpy(log_probs), torch.from_numpy(entropies)

    @staticmethod
    def backward(ctx: Any, *given: Tensor) -> tuple[Tensor, None, None]:
        probs, actions, entropies = ctx.kept
        _backward(probs, actions, entropies, *(each.contiguous().numpy() for each in given))
        return torch.from_numpy(probs), None, None


@kernel
def _forward(
    logits: Vector,
    masks: NDArray[np.int8],
    actions: Ints,
    probs: Vector,
    log_probs: Vector,
    entropies: Vector,
) -> None:
    for n in range(len(logits)):
        most, total, weighted = np.float32(_MASKED), 0.0, 0.0
        for action in range(logits.shape[1]):
            if masks[n, action] and logits[n, action] > most:
                most = logits[n, action]
        for action in range(logits.shape[1]):
            if masks[n, action] and logits[n, action] != -math.inf:
                below = logits[n, action] - most
                probs[n, action] = math.exp(below)
                total, weighted = total + probs[n, action], weighted + probs[n, action] * below
        share = np.float32(1 / total)
        for action in range(logits.shape[1]):
            probs[n, action] *= share
        log_probs[n] = logits[n, actions[n]] - most - math.log(total)
        entropies[n] = math.log(total) - weighted / total


@kernel
def _backward(
    probs: Vector, actions: Ints, entropies: Vector, d_log_probs: Vector, d_entropies: Vector
) -> None:
    """Turns `probs` into the gradient of the logits."""
    for n in range(len(probs)):
        for action in range(probs.shape[1]):
            prob = probs[n, action]
            if prob != 0:
                surprise = -math.log(prob) - entropies[n]
                probs[n, action] = prob * (d_entropies[n] * surprise - d_log_probs[n])
        probs[n, actions[n]] += d_log_probs[n]
