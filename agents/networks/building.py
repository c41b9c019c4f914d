"""Making a network, giving it weights, and checking that it does what Teeter asks of one."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy

from teeter.agents.networks.architecture import Architecture, MisfitError
from teeter.agents.networks.attention import AttentionNetwork
from teeter.agents.networks.rows import PixelNetwork, RowNetwork
from teeter.agents.networks.torch_calls import torch_seed, torch_threads
from teeter.envs.arrays import Arrays
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.errors import InputError
from teeter.envs.spaces.layout import Layout, Observation

_BUILT_IN = {"rows": RowNetwork, "attention": AttentionNetwork, "pixels": PixelNetwork}
# A network is tried on batches of these sizes. A stray `squeeze` shows only in the second.
_TRIAL_BATCHES = (3, 1)


def build(architecture: Architecture, layout: Layout, weights: Arrays | None = None) -> nn.Module:
    """A network for this layout, ready to play. New weights are drawn from torch's generator."""
    if weights is None:
        return _make(architecture, layout).eval()
    with torch_threads(1), torch_seed(0):  # More threads would hang a forked process.
        network = _make(architecture, layout)
        _load(network, architecture, weights)
    return network.eval()


def arrays_of(network: nn.Module) -> Arrays:
    return {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def check_storable(network: nn.Module, name: str) -> None:
    for key, tensor in network.state_dict().items():
        if is_lazy(tensor):
            raise InputError(f'the network {name} never calls the lazy layer that holds "{key}"')
        try:
            tensor.cpu().numpy()
        except (AttributeError, TypeError, RuntimeError):
            kind = getattr(tensor, "dtype", type(tensor).__name__)
            raise InputError(
                f'the network {name} holds "{key}" as {kind}, which a weights file cannot; use '
                "float32, and torch.autocast for less precise arithmetic"
            ) from None


def check_outputs(network: nn.Module, name: str, game: Game) -> None:
    """Raise `InputError` unless the network gives logits and values for a game's first decision."""
    first, actions = Match(game, 0).observe(0), game.layout.action_count
    for batch in _TRIAL_BATCHES:
        with torch.no_grad():
            output = _tried(network, name, first, batch)
        parts = output if isinstance(output, tuple | list) else [output]
        found = [tuple(p.shape) if isinstance(p, Tensor) else type(p).__name__ for p in parts]
        values = [(batch,), (batch, 1)] + [()] * (batch == 1)
        if len(found) != 2 or found[0] != (batch, actions) or found[1] not in values:
            raise InputError(
                f"the network {name} should return (logits, values) of shapes {batch, actions} and "
                f"{(batch,)} for a batch of {batch}, but gave {' and '.join(map(str, found))}"
            )
        legal = np.flatnonzero(first["action_mask"])
        for what, part, used in (("logits", parts[0], (..., legal)), ("values", parts[1], ...)):
            if not part.is_floating_point():
                raise InputError(f"the network {name} gave {what} of {part.dtype}, not of floats")
            if not np.isfinite(part.detach().cpu().float().numpy()[used]).all():
                raise InputError(f"the network {name} gave {what} that are NaN or infinite")


def check_trainable(network: nn.Module, name: str, game: Game, needs_values: bool) -> None:
    """Raise `InputError` if gradients cannot get from the outputs to the parameters."""
    if not any(parameter.requires_grad for parameter in network.parameters()):
        raise InputError(f"the network {name} has no parameters to train")
    with torch.enable_grad():
        logits, values = _tried(network, name, Match(game, 0).observe(0), _TRIAL_BATCHES[0])
    if not logits.requires_grad or (needs_values and not values.requires_grad):
        what = "values" if logits.requires_grad else "logits"
        raise InputError(
            f"the network {name} gave {what} that are detached from its parameters, so they "
            "cannot be trained"
        )


def _tried(network: nn.Module, name: str, observation: Observation, batch: int) -> Any:
    vectors = np.tile(observation["observation"], (batch, 1))
    pixels = [np.stack([observation["pixels"]] * batch)] if "pixels" in observation else []
    when = f"on observations of shape {vectors.shape}"
    when += "".join(f" and pixels of shape {each.shape}" for each in pixels)
    with _blamed_on(name, when), torch_threads(1), torch_seed(0):
        return network(*map(torch.from_numpy, (vectors, *pixels)))


def _load(network: nn.Module, architecture: Architecture, weights: Arrays) -> None:
    tensors = {name: torch.tensor(array) for name, array in weights.items()}
    dtypes = {name: tensor.dtype for name, tensor in network.state_dict().items()}
    try:
        if dtypes != {name: tensor.dtype for name, tensor in tensors.items()}:
            raise RuntimeError("their names or types differ")
        network.load_state_dict(tensors)
    except RuntimeError as error:
        why = str(error).strip().splitlines()[-1].strip()
        raise MisfitError(
            f"the weights do not fit the network {architecture}: {why:.200}"
        ) from None


def _make(architecture: Architecture, layout: Layout) -> nn.Module:
    kind = architecture.user_class
    if kind is not None and not issubclass(kind, nn.Module):
        raise InputError(f"the network {architecture} is not a torch.nn.Module")
    with _blamed_on(architecture.name, "when it was made as Net(layout)"):
        network = kind(layout) if kind else _BUILT_IN[architecture.name](layout, architecture.width)
        if any(map(is_lazy, network.state_dict(keep_vars=True).values())):
            # A lazy layer gets its weights from its first call.
            pixels = [torch.ones(2, *layout.picture, dtype=torch.uint8)] if layout.picture else []
            with torch.no_grad():
                network.eval()(torch.ones(2, layout.size), *pixels)
        return network


@contextmanager
def _blamed_on(name: str, when: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:  # A user's code can raise anything.
        raise InputError(
            f"the network {name} raised {type(error).__name__} {when}: {error!s:.300}"
        ) from error
