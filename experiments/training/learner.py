"""The learner: one network and one optimiser for the whole run, for any algorithm to train."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from teeter.agents.networks.architecture import MisfitError
from teeter.agents.networks.building import arrays_of, build, check_trainable
from teeter.agents.networks.torch_calls import torch_seed, torch_threads
from teeter.agents.policy import Policy
from teeter.configs.training import TrainingConfig
from teeter.envs.arrays import Arrays, Ints
from teeter.envs.errors import InputError
from teeter.envs.spaces.layout import Layout
from teeter.experiments.training.state import RunState

# Some samples on the learner's device: their observations' arrays, and the algorithm's own.
Minibatch = dict[str, Tensor]

# The logit of an illegal action, as in sb3-contrib. Unlike -inf, it can be multiplied by 0.
_MASKED = -1e8
# What Adam keeps for each parameter.
_STEP, _AVERAGES = "step", ("exp_avg", "exp_avg_sq")


class Learner:
    """Its network rests in evaluation mode, and its parameters stay the same objects."""

    def __init__(self, config: TrainingConfig, state: RunState) -> None:
        game, self._architecture = config.game_at(), state.policy.architecture
        self._layout, self._threads = game.layout, config.network.threads
        self.device = checked_device(config.network.device)
        self.network = build(self._architecture, self._layout, state.policy.weights)
        check_trainable(self.network, self._architecture.name, game, config.ppo.value_weight > 0)
        parameters = list(self.network.to(self.device).parameters())
        for parameter in parameters:
            if self._architecture.user_class and parameter.requires_grad:
                parameter.register_post_accumulate_grad_hook(_make_dense)  # type: ignore[no-untyped-call]
        # The fused step is one call for all the parameters. It only takes real numbers, in order.
        fused = self.device.type in ("cpu", "cuda") and all(
            each.is_floating_point() and each.is_contiguous() for each in parameters
        )
        self.optimiser = torch.optim.Adam(parameters, eps=1e-5, fused=fused)
        self._restore_moments(state.optimiser)

    @contextmanager
    def learning(self, layout: Layout, seed: int) -> Iterator[None]:
        """Learn in this block. It leaves the caller's generators and threads as they were."""
        with torch_threads(self._threads), torch_seed(seed, self.device):
            if layout is not self._layout:
                self._layout, own = layout, self.network.state_dict(keep_vars=True)
                self.network = self._copy()
                self.network.load_state_dict(own, assign=True)
            for layer in self.network.modules():
                if isinstance(layer, nn.RNNBase) and self.device.type == "cuda":
                    layer.train().dropout = 0  # cuDNN has no gradient for one in evaluation mode.
            yield
            self.network.eval()

    def batches(self, samples: Arrays, order: Ints, size: int) -> Iterator[Minibatch]:
        """The samples in this order. A last batch of one joins the one before, for batch norm."""
        for rows in np.split(order, range(size, len(order) - 1, size)):
            yield {key: torch.from_numpy(a[rows]).to(self.device) for key, a in samples.items()}

    def evaluate(self, batch: Minibatch, network: nn.Module | None = None) -> tuple[Tensor, Tensor]:
        """Each action's log-probability, which is far below 0 if it is illegal, and the values."""
        seen = (batch[key] for key in ("observation", "pixels") if key in batch)
        logits, values = (self.network if network is None else network)(*seen)
        logits = logits.float().masked_fill(batch["action_mask"] == 0, _MASKED).clamp(min=_MASKED)
        return logits.log_softmax(dim=1), values.float().flatten()

    def evaluate_beside(self, old: nn.Module, batch: Minibatch) -> tuple[Tensor, Tensor, Tensor]:
        """The old network's log-probabilities, and then `evaluate` under the same random draws."""
        with torch.random.fork_rng([self.device] * (self.device.type == "cuda")), torch.no_grad():
            before, _ = self.evaluate(batch, old)
        return before, *self.evaluate(batch)

    def update_statistics(self, batch: Minibatch) -> None:
        """Let batch norm and the like take in a batch, after steps in evaluation mode."""
        if self._architecture.user_class:
            with torch.no_grad():
                self.evaluate(batch, self.network.train())

    def copy_if_it_draws(self, samples: Arrays) -> nn.Module | None:
        """The network as it is now, if it draws random numbers even in evaluation mode."""
        if not self._architecture.user_class:
            return None
        batch = next(self.batches(samples, np.arange(len(samples["observation"]))[:64], 64))
        with torch.no_grad():
            first, second = (self.evaluate(batch)[0] for _ in range(2))
        return None if torch.equal(first, second) else self._copy()

    def snapshot(self) -> Policy:
        weights = arrays_of(self.network)
        # What is not trained may be infinite, as a mask of the network's own is.
        trained = {name for name, each in self.network.named_parameters() if each.requires_grad}
        if any(
            (~np.isfinite(a) if k in trained else np.isnan(a)).any() for k, a in weights.items()
        ):
            raise InputError("training diverged; try a lower learning_rate")
        return Policy(self._architecture, weights)

    def moments(self) -> Arrays:
        """Adam's state, by the name of the weights that it is for."""
        return {
            f"{name}:{key}": tensor.cpu().numpy().copy()
            for name, parameter in self.network.named_parameters()
            for key, tensor in self.optimiser.state.get(parameter, {}).items()
        }

    def _copy(self) -> nn.Module:
        return build(self._architecture, self._layout, arrays_of(self.network)).to(self.device)

    def _restore_moments(self, stored: Arrays) -> None:
        shapes = {name: tuple(each.shape) for name, each in self.network.named_parameters()}
        names = {key.rpartition(":")[0] for key in stored}
        wanted = {f"{name}:{key}": shapes.get(name) for name in names for key in _AVERAGES}
        wanted |= {f"{name}:{_STEP}": () for name in names}
        if wanted != {key: array.shape for key, array in stored.items()}:
            raise MisfitError("the optimiser's state does not fit the network")
        moments = {}
        for number, (name, parameter) in enumerate(self.network.named_parameters()):
            if name in names:
                moments[number] = {_STEP: torch.tensor(stored[f"{name}:{_STEP}"])}
                for key in _AVERAGES:  # They are laid out in memory as their parameter is.
                    average = torch.tensor(stored[f"{name}:{key}"])
                    moments[number][key] = torch.empty_like(parameter).copy_(average)
        self.optimiser.load_state_dict({**self.optimiser.state_dict(), "state": moments})


def checked_device(name: str) -> torch.device:
    try:
        torch.zeros(1, device=name).cpu()
    except Exception as error:  # Each missing back end fails in its own way.
        reason = str(error).partition("\n")[0]
        raise InputError(f'cannot train on the device "{name}": {reason:.150}') from None
    return torch.device(name)


def _make_dense(parameter: Tensor) -> None:
    """Neither Adam nor the clipping of gradients takes a sparse embedding's."""
    if parameter.grad is not None and parameter.grad.is_sparse:
        parameter.grad = parameter.grad.to_dense()
