"""sb3-contrib's `MaskablePPO`, for any network and for games that were played elsewhere.

Its update reads the policy through `evaluate_actions` and the data through the buffer's `get`, so
those two are all that is overridden. Neither depends on the spaces, which a curriculum may change.
"""

from collections.abc import Callable, Iterator
from typing import Any

import gymnasium
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.logger import Logger
from torch import Tensor, nn

from teeter.agents.networks.torch_calls import torch_seed
from teeter.configs.training import PpoSettings
from teeter.envs.arrays import Arrays
from teeter.experiments.training.learner import Learner, Minibatch

Epoch = Callable[[], Iterator[Minibatch]]
# From a batch to its values, its actions' log-probabilities, and what the loss subtracts.
Terms = Callable[[Minibatch], tuple[Tensor, Tensor, Tensor]]


class GradientSteps:
    """The library's gradient steps, on the learner's weights and with its optimiser."""

    def __init__(self, settings: PpoSettings, learner: Learner) -> None:
        self._learning_rate = settings.learning_rate
        with torch_seed(0):
            self._ppo: Any = MaskablePPO(
                _Policy,
                _NoEnv(),
                learning_rate=lambda remaining: self._learning_rate,
                n_epochs=settings.epochs,
                clip_range=settings.clip_range,
                vf_coef=settings.value_weight,
                ent_coef=1,
                rollout_buffer_class=_Buffer,
                policy_kwargs={"net_arch": []},
                device=learner.device,
            )
        self._ppo.set_logger(Logger(None, []))
        # The library clips the gradient of these. It cannot reach the network, or change its mode.
        self._ppo.policy.weights = nn.ParameterList(learner.network.parameters())
        self._ppo.policy.optimizer = learner.optimiser

    def take(
        self, samples: Arrays, epoch: Epoch, terms: Terms, learning_rate: float
    ) -> dict[str, float]:
        """Make one update, and give the library's figures."""
        ppo, buffer, self._learning_rate = self._ppo, self._ppo.rollout_buffer, learning_rate
        ppo.policy.terms, buffer.epoch = terms, epoch
        buffer.values, buffer.returns = samples["value"], samples["value"] + samples["advantage"]
        ppo.train()
        return {name: float(value) for name, value in ppo.logger.name_to_value.items()}


class _NoEnv(gymnasium.Env[Any, Any]):
    """The library asks for an environment, and takes from it that actions are discrete."""

    observation_space = gymnasium.spaces.Box(0, 1, (1,))
    action_space = gymnasium.spaces.Discrete(1)


class _Policy(MaskableActorCriticPolicy):
    terms: Terms

    def evaluate_actions(
        self, obs: Any, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        return self.terms(obs)


class _Buffer(MaskableRolloutBuffer):
    epoch: Epoch

    def get(self, batch_size: int | None = None) -> Any:
        for batch in self.epoch():
            yield MaskableRolloutBufferSamples(
                observations=batch,  # type: ignore[arg-type]
                actions=batch["action"],
                old_values=batch["value"],
                old_log_prob=batch["log_prob"],
                advantages=batch["advantage"],
                returns=batch["value"] + batch["advantage"],
                action_masks=batch["action_mask"],
            )
