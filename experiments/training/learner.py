"""The learner: one network and one optimiser for the whole run."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import cast

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from torch import nn

from teeter.agents.networks.architecture import MisfitError
from teeter.agents.networks.building import arrays_of, build, check_trainable
from teeter.agents.networks.inference import torch_seed, torch_threads
from teeter.agents.policy import Policy
from teeter.configs.training import TrainingConfig
from teeter.envs.arrays import Arrays
from teeter.envs.errors import InputError
from teeter.envs.spaces.layout import Layout
from teeter.experiments.execution.seeds import Purpose, derive_seed
from teeter.experiments.training.collector import Rollout
from teeter.experiments.training.imitation import Examples
from teeter.experiments.training.ppo import GamesBuffer, NetworkPolicy, NoEnv
from teeter.experiments.training.state import RunState

# Imitation's batches, and its step size, which falls to 0 by the end.
IMITATION_BATCH, IMITATION_RATE = 64, 3e-3
# What Adam keeps for each parameter.
_STEP, _AVERAGES = "step", ("exp_avg", "exp_avg_sq")


class Learner:
    """It leaves the caller's random generators and number of threads as they were."""

    def __init__(self, config: TrainingConfig, state: RunState) -> None:
        self._config, self._architecture = config, state.policy.architecture
        self._layout, self._device = config.game_at().layout, checked_device(config.network.device)
        self._learning_rate = config.ppo.learning_rate
        weights, game = state.policy.weights, config.game_at()
        self._network = build(self._architecture, self._layout, weights)
        check_trainable(self._network, self._architecture.name, game, config.ppo.value_weight > 0)
        self._network.to(self._device)
        with torch_seed(0):
            self._ppo = MaskablePPO(
                NetworkPolicy,
                NoEnv(),
                learning_rate=lambda remaining: self._learning_rate,
                n_steps=config.ppo.batch_size,
                n_epochs=config.ppo.epochs,
                clip_range=config.ppo.clip_range,
                vf_coef=config.ppo.value_weight,
                rollout_buffer_class=GamesBuffer,
                policy_kwargs={"network": self._network},
                device=self._device,
            )
        self._ppo.set_logger(Logger(None, []))
        self._optimiser = self._ppo.policy.optimizer
        self._restore_moments(state.optimiser)

    def snapshot(self) -> Policy:
        weights = arrays_of(self._network)
        # What is not trained may be infinite, as a mask of the network's own is.
        trained = {name for name, each in self._network.named_parameters() if each.requires_grad}
        if any(
            (~np.isfinite(a) if k in trained else np.isnan(a)).any() for k, a in weights.items()
        ):
            raise InputError("training diverged; try a lower learning_rate")
        return Policy(self._architecture, weights)

    def moments(self) -> Arrays:
        """Adam's state, by the name of the weights that it is for."""
        return {
            f"{name}:{key}": tensor.cpu().numpy().copy()
            for name, parameter in self._network.named_parameters()
            for key, tensor in self._optimiser.state.get(parameter, {}).items()
        }

    def update(
        self, rollouts: Sequence[Rollout], layout: Layout, state: RunState
    ) -> dict[str, float]:
        """Learn from the games that were played in this state, and give the losses."""
        config, ppo = self._config, self._ppo
        rollouts = [rollout for rollout in rollouts if len(rollout.actions)]
        count = sum(len(rollout.actions) for rollout in rollouts)
        if count < 2:  # One advantage cannot be normalised.
            return {}
        if layout is not self._layout:
            network = build(self._architecture, layout, arrays_of(self._network)).to(self._device)
            network.load_state_dict(self._network.state_dict(keep_vars=True), assign=True)
            self._network = cast(NetworkPolicy, ppo.policy).network = network
            self._layout = layout
        seed = derive_seed(Purpose.TRAINING, config.seed, state.updates) % 2**32
        cast(GamesBuffer, ppo.rollout_buffer).load(rollouts, seed)
        ppo.batch_size = even_batch(count, config.ppo.batch_size)
        self._learning_rate = config.ppo.learning_rate_at(state.steps)
        ppo.ent_coef = config.ppo.entropy_bonus_at(state.steps)
        cast(NetworkPolicy, ppo.policy).barrier = config.ppo.barrier_at(state.steps)
        with self._learning(seed):
            ppo.train()
        # The library counts its passes from when it was made, which a resumed run would show.
        passes = {"train/n_updates": float(config.ppo.epochs * (state.updates + 1))}
        return {name: float(value) for name, value in ppo.logger.name_to_value.items()} | passes

    def imitate(self, examples: Sequence[Examples]) -> Iterator[float]:
        """Learn the teacher's choices. After each pass, give the share that it agreed with."""
        config, network = self._config, self._network
        columns = [
            torch.from_numpy(np.concatenate([getattr(game, name) for game in examples]))
            for name in ("observations", "masks", "actions")
        ]
        pictures = zip(*(game.pixels for game in examples), strict=True)
        columns += [torch.from_numpy(np.concatenate(each)) for each in pictures]
        rng, count = np.random.default_rng(config.seed), len(columns[0])
        # BatchNorm cannot learn from one example, so a last batch of one joins the one before.
        cuts = list(range(IMITATION_BATCH, count - 1, IMITATION_BATCH))
        network.train(count > 1)
        epochs = config.warm_start.imitation_epochs
        optimiser = torch.optim.Adam(network.parameters(), IMITATION_RATE)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, epochs * (len(cuts) + 1))
        for epoch in range(epochs):
            agreed = 0
            with self._learning(derive_seed(Purpose.IMITATION, config.seed, epoch)):
                for batch in map(torch.from_numpy, np.split(rng.permutation(count), cuts)):
                    vectors, masks, actions, *pixels = (c[batch].to(self._device) for c in columns)
                    logits = network(vectors, *pixels)[0].float().masked_fill(masks == 0, -math.inf)
                    optimiser.zero_grad()
                    nn.functional.cross_entropy(logits, actions).backward()  # type: ignore[no-untyped-call]
                    nn.utils.clip_grad_norm_(network.parameters(), 1)
                    optimiser.step()
                    schedule.step()
                    agreed += int((logits.argmax(dim=1) == actions).sum())
            yield agreed / count

    @contextmanager
    def _learning(self, seed: int) -> Iterator[None]:
        """The seed serves a network that draws, as dropout does."""
        with torch_threads(self._config.network.threads), torch_seed(seed, self._device):
            yield

    def _restore_moments(self, stored: Arrays) -> None:
        shapes = {name: each.shape for name, each in self._network.named_parameters()}
        names = {key.rpartition(":")[0] for key in stored}
        wanted = {f"{name}:{key}": shapes.get(name) for name in names for key in _AVERAGES}
        wanted |= {f"{name}:{_STEP}": () for name in names}
        if wanted != {key: array.shape for key, array in stored.items()}:
            raise MisfitError("the optimiser's state does not fit the network")
        moments = {
            number: {key: torch.tensor(stored[f"{name}:{key}"]) for key in (_STEP, *_AVERAGES)}
            for number, name in enumerate(shapes)
            if name in names
        }
        self._optimiser.load_state_dict({**self._optimiser.state_dict(), "state": moments})


def checked_device(name: str) -> torch.device:
    try:
        torch.zeros(1, device=name).cpu()
    except Exception as error:  # Each missing back end fails in its own way.
        reason = str(error).partition("\n")[0]
        raise InputError(f'cannot train on the device "{name}": {reason:.150}') from None
    return torch.device(name)


def even_batch(count: int, most: int) -> int:
    """A batch size that splits `count` evenly, and never leaves a last batch of one."""
    size = math.ceil(count / math.ceil(count / most))
    while count % size == 1:
        size += 1
    return size
