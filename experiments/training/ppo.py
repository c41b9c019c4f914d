"""sb3-contrib's `MaskablePPO`, for any network and for games that were collected elsewhere.

Its update reads the policy through `evaluate_actions` and the data through the buffer's `get`, so
those two are all that is overridden. Neither depends on the spaces, which a curriculum may change.
"""

from collections.abc import Generator, Sequence
from typing import Any

import gymnasium
import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor, nn

from teeter.experiments.training.collector import Rollout

_FUSING = ("cpu", "cuda")
# The logit of an illegal action, as in sb3-contrib. Unlike -inf, it can be multiplied by 0.
_MASKED = -1e8


class NoEnv(gymnasium.Env[Any, Any]):
    """The library asks for an environment, and takes from it that actions are discrete."""

    observation_space = gymnasium.spaces.Box(0, 1, (1,))
    action_space = gymnasium.spaces.Discrete(1)


class NetworkPolicy(MaskableActorCriticPolicy):
    # The library's loss has no such term, so it is added to the gradient.
    barrier = 0.0

    def __init__(self, *args: Any, network: nn.Module, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.network = network
        # The fused step is one call for all the parameters. It only takes real numbers.
        fused = all(
            p.is_floating_point() and p.device.type in _FUSING for p in network.parameters()
        )
        self.optimizer = torch.optim.Adam(network.parameters(), eps=1e-5, fused=fused)

    def _build(self, lr_schedule: object) -> None:
        """The library's own layers would only be walked through at each step."""

    def evaluate_actions(
        self, obs: Any, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        logits, values = (each.float() for each in self.network(*obs))
        legal = action_masks != 0
        log_probs = logits.masked_fill(~legal, _MASKED).clamp(min=_MASKED).log_softmax(dim=1)
        probs = log_probs.softmax(dim=1)
        if self.barrier and logits.requires_grad:
            pull = probs.detach() - legal / legal.sum(dim=1, keepdim=True)
            logits.register_hook((pull * (self.barrier / len(logits))).add)
        return values, log_probs.gather(1, actions[:, None])[:, 0], -(log_probs * probs).sum(dim=1)


class GamesBuffer(MaskableRolloutBuffer):
    """Whole games, with their advantages. The seed decides how they are shuffled."""

    def load(self, rollouts: Sequence[Rollout], seed: int) -> None:
        def column(name: str) -> Any:
            return np.concatenate([getattr(each, name) for each in rollouts], dtype=np.float32)

        self.values, advantages = column("values"), column("advantages")
        self.returns = advantages + self.values
        pixels = map(np.concatenate, zip(*(each.pixels for each in rollouts), strict=True))
        self._seen = column("observations"), *pixels
        first = column("actions"), self.values, column("log_probs")
        masks = np.concatenate([each.masks for each in rollouts])
        self._columns = (*first, advantages, self.returns, masks)
        self._rng = np.random.RandomState(seed)

    def get(  # type: ignore[override]
        self, batch_size: int
    ) -> Generator[MaskableRolloutBufferSamples, None, None]:
        order = self._rng.permutation(len(self.values))
        for batch in np.split(order, range(batch_size, len(order), batch_size)):
            seen: Any = [self.to_torch(c[batch], copy=False) for c in self._seen]
            rest = (self.to_torch(c[batch], copy=False) for c in self._columns)
            yield MaskableRolloutBufferSamples(seen, *rest)
