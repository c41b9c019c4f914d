"""sb3-contrib's `MaskablePPO`, with the row network, fed whole games."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from teeter.agents.network import RowNetwork
from teeter.configs.training import TrainingConfig
from teeter.envs.aec import TeeterEnv
from teeter.envs.core.arrays import Vector
from teeter.envs.core.layout import Layout
from teeter.experiments.rollouts import Rollout


class _Heads(RowNetwork):
    """The network in the place of the library's extractor. Its latents are logits and values."""

    def forward_actor(self, observations: Tensor) -> Tensor:
        return self.forward(observations)[0]

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self.forward(observations)[1]


class RowPolicy(MaskableActorCriticPolicy):
    def __init__(self, *args: Any, layout: Layout, width: int, **kwargs: Any) -> None:
        self._shape = {"layout": layout, "width": width}
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        self.mlp_extractor = _Heads(**self._shape)  # type: ignore[arg-type,assignment]
        self.action_net = self.value_net = nn.Identity()  # type: ignore[assignment]
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {**super()._get_constructor_parameters(), **self._shape}


class Learner:
    def __init__(self, config: TrainingConfig, env: TeeterEnv, logger: Logger) -> None:
        torch.set_num_threads(config.threads)
        # Rounding in a softmax over hundreds of actions can fail torch's check that it sums to 1.
        torch.distributions.Distribution.set_default_validate_args(False)
        self._batch_size = config.batch_size
        self._ppo = ppo = MaskablePPO(
            RowPolicy,
            None,  # type: ignore[arg-type]
            learning_rate=config.learning_rate,
            n_steps=config.batch_size,
            n_epochs=config.epochs,
            clip_range=config.clip_range,
            ent_coef=config.entropy_bonus,
            policy_kwargs={"layout": env.layout, "width": config.width},
            seed=config.seed,
            device="cpu",
            _init_setup_model=False,
        )
        ppo.observation_space = env.observation_space("player_0")["observation"]
        ppo.action_space, ppo.n_envs = env.action_space("player_0"), 1
        ppo._setup_model()
        ppo.set_logger(logger)

    def weights(self) -> dict[str, Vector]:
        network: RowNetwork = self._ppo.policy.mlp_extractor  # type: ignore[assignment]
        return network.arrays()

    def update(self, rollouts: Sequence[Rollout]) -> None:
        ppo, count = self._ppo, sum(len(rollout.actions) for rollout in rollouts)
        if count < 2:  # One advantage cannot be normalised.
            return
        buffer = MaskableRolloutBuffer(count, ppo.observation_space, ppo.action_space, "cpu")
        for name in ("observations", "actions", "log_probs", "values", "advantages", "masks"):
            column = getattr(buffer, "action_masks" if name == "masks" else name)
            column[:] = np.concatenate([getattr(r, name) for r in rollouts]).reshape(column.shape)
        buffer.returns[:] = buffer.advantages + buffer.values
        buffer.full = True
        ppo.rollout_buffer, ppo.batch_size = buffer, even_batch(count, self._batch_size)
        ppo.train()


def even_batch(count: int, most: int) -> int:
    """A batch size that splits `count` evenly, and never leaves a last batch of one."""
    size = math.ceil(count / math.ceil(count / most))
    while count % size == 1:
        size += 1
    return size
