"""sb3-contrib's `MaskablePPO`, with the row network, fed whole games."""

import math
from collections.abc import Iterator, Sequence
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
from teeter.agents.weights import Arrays
from teeter.configs.training import TrainingConfig
from teeter.envs.aec import TeeterEnv
from teeter.envs.core.errors import InputError
from teeter.envs.core.layout import Layout
from teeter.experiments.matches import Purpose, derive_seed
from teeter.experiments.training.imitation import Examples
from teeter.experiments.training.rollouts import Rollout
from teeter.experiments.training.state import RunState

# Imitation's batches, and its step size, which falls to 0 by the end.
IMITATION_BATCH, IMITATION_RATE = 64, 3e-3
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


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
    """PPO for one game's spaces. It is made anew for each update, so a curriculum can vary them."""

    def __init__(
        self, config: TrainingConfig, env: TeeterEnv, state: RunState | None = None
    ) -> None:
        """With no state, the weights are drawn from the config's seed."""
        torch.set_num_threads(config.threads)
        # Rounding in a softmax over hundreds of actions can fail torch's check that it sums to 1.
        torch.distributions.Distribution.set_default_validate_args(False)
        self._config = config
        self._ppo = ppo = MaskablePPO(
            RowPolicy,
            None,  # type: ignore[arg-type]
            learning_rate=config.learning_rate_at(state.steps if state else 0),
            n_steps=config.batch_size,
            n_epochs=config.epochs,
            clip_range=config.clip_range,
            ent_coef=config.entropy_bonus,
            vf_coef=config.value_weight,
            policy_kwargs={"layout": env.layout, "width": config.width},
            seed=config.seed,
            device="cpu",
            _init_setup_model=False,
        )
        ppo.observation_space = env.observation_space("player_0")["observation"]
        ppo.action_space, ppo.n_envs = env.action_space("player_0"), 1
        ppo._setup_model()
        ppo.set_logger(Logger(None, []))
        self._network: RowNetwork = ppo.policy.mlp_extractor  # type: ignore[assignment]
        if state is not None:
            self._restore(state)

    def weights(self) -> Arrays:
        return self._network.arrays()

    def moments(self) -> Arrays:
        """Adam's state, by parameter."""
        state = self._ppo.policy.optimizer.state
        return {
            f"{name}:{key}": tensor.numpy().copy()
            for name, parameter in self._network.named_parameters()
            for key, tensor in state.get(parameter, {}).items()
        }

    def update(self, rollouts: Sequence[Rollout], number: int) -> dict[str, float]:
        """Learn from these games, and give the losses."""
        ppo, rollouts = self._ppo, [rollout for rollout in rollouts if len(rollout.actions)]
        count = sum(len(rollout.actions) for rollout in rollouts)
        if count < 2:  # One advantage cannot be normalised.
            return {}
        buffer = MaskableRolloutBuffer(count, ppo.observation_space, ppo.action_space, "cpu")
        for name in ("observations", "actions", "log_probs", "values", "advantages", "masks"):
            column = getattr(buffer, "action_masks" if name == "masks" else name)
            column[:] = np.concatenate([getattr(r, name) for r in rollouts]).reshape(column.shape)
        buffer.returns[:] = buffer.advantages + buffer.values
        buffer.full = True
        ppo.rollout_buffer, ppo.batch_size = buffer, even_batch(count, self._config.batch_size)
        # The library shuffles with numpy's global generator.
        np.random.seed(derive_seed(Purpose.TRAINING, self._config.seed, number) % 2**32)
        ppo.train()
        if not all(np.isfinite(array).all() for array in self.weights().values()):
            raise InputError("training diverged; try a lower learning_rate")
        return {name: float(value) for name, value in ppo.logger.name_to_value.items()}

    def imitate(self, examples: Sequence[Examples]) -> Iterator[float]:
        """Learn the teacher's choices. After each pass, give the share that it agreed with."""
        config, network = self._config, self._network
        observations, masks, actions = (
            torch.from_numpy(np.concatenate([getattr(game, name) for game in examples]))
            for name in ("observations", "masks", "actions")
        )
        chance, size = np.random.default_rng(config.seed), IMITATION_BATCH
        optimiser = torch.optim.Adam(network.parameters(), IMITATION_RATE)
        batches = config.imitation_epochs * math.ceil(len(actions) / size)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, batches)
        for _ in range(config.imitation_epochs):
            agreed = 0
            for batch in torch.split(torch.from_numpy(chance.permutation(len(actions))), size):
                logits = network(observations[batch])[0].masked_fill(masks[batch] == 0, -math.inf)
                optimiser.zero_grad()
                nn.functional.cross_entropy(logits, actions[batch]).backward()  # type: ignore[no-untyped-call]
                nn.utils.clip_grad_norm_(network.parameters(), 1)
                optimiser.step()
                schedule.step()
                agreed += int((logits.argmax(dim=1) == actions[batch]).sum())
            yield agreed / len(actions)

    def _restore(self, state: RunState) -> None:
        self._network.load_state_dict({k: torch.tensor(a) for k, a in state.weights.items()})
        parameters = dict(self._network.named_parameters())
        for name in dict.fromkeys(key.partition(":")[0] for key in state.optimiser):
            moments = {key: torch.tensor(state.optimiser[f"{name}:{key}"]) for key in _MOMENTS}
            if [m.shape for m in moments.values()] != [(), *[parameters[name].shape] * 2]:
                raise RuntimeError(f"the optimiser's state does not fit {name}")
            self._ppo.policy.optimizer.state[parameters[name]] = moments


def even_batch(count: int, most: int) -> int:
    """A batch size that splits `count` evenly, and never leaves a last batch of one."""
    size = math.ceil(count / math.ceil(count / most))
    while count % size == 1:
        size += 1
    return size
