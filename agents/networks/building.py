"""Making a network, giving it weights, and checking that it does what Teeter asks of one."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from teeter.agents.networks.architecture import Architecture
from teeter.agents.networks.attention import AttentionNetwork
from teeter.agents.networks.inference import torch_threads
from teeter.agents.networks.rows import RowNetwork
from teeter.envs.arrays import Arrays
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.errors import InputError
from teeter.envs.spaces.layout import Layout

_BUILT_IN = {"rows": RowNetwork, "attention": AttentionNetwork}
# A network is tried on batches of these sizes. A stray `squeeze` shows only in the second.
_TRIAL_BATCHES = (3, 1)


class MisfitError(InputError):
    """Some weights are not those of the network that they were given to."""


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


def build(architecture: Architecture, layout: Layout, weights: Arrays | None = None) -> nn.Module:
    """A network for this layout, ready to play. New weights are drawn from torch's generator."""
    if weights is None:
        return _make(architecture, layout).eval()
    # First weights need not be drawn where they are known to be all that a network holds.
    with torch_seed(0), torch.device("cpu" if architecture.user_class else "meta"):
        network = _make(architecture, layout)
    tensors = {name: torch.tensor(array) for name, array in weights.items()}
    dtypes = {name: tensor.dtype for name, tensor in network.state_dict().items()}
    try:
        if dtypes != {name: tensor.dtype for name, tensor in tensors.items()}:
            raise RuntimeError("their names or types differ")
        network.load_state_dict(tensors, assign=architecture.user_class is None)
    except RuntimeError as error:
        why = str(error).strip().splitlines()[-1].strip()
        raise MisfitError(
            f"the weights do not fit the network {architecture}: {why:.200}"
        ) from None
    return network.eval()


def arrays_of(network: nn.Module) -> Arrays:
    return {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def check_outputs(network: nn.Module, name: str, game: Game) -> None:
    """Raise `InputError` unless the network gives logits and values for a game's first decision."""
    first, actions = Match(game, 0).observe(0)["observation"], game.layout.action_count
    for batch in _TRIAL_BATCHES:
        when = f"on observations of shape {batch, len(first)}"
        with _blamed_on(name, when), torch.no_grad(), torch_threads(1), torch_seed(0):
            output = network(torch.from_numpy(np.tile(first, (batch, 1))))
        parts = output if isinstance(output, tuple | list) else [output]
        found = [tuple(p.shape) if isinstance(p, Tensor) else type(p).__name__ for p in parts]
        values = [(batch,), (batch, 1)] + [()] * (batch == 1)
        if len(found) != 2 or found[0] != (batch, actions) or found[1] not in values:
            raise InputError(
                f"the network {name} should return (logits, values) of shapes {batch, actions} and "
                f"{(batch,)} for a batch of {batch}, but gave {' and '.join(map(str, found))}"
            )


def _make(architecture: Architecture, layout: Layout) -> nn.Module:
    kind = architecture.user_class
    if kind is not None and not issubclass(kind, nn.Module):
        raise InputError(f"the network {architecture} is not a torch.nn.Module")
    with _blamed_on(architecture.name, "when it was made as Net(layout)"):
        return kind(layout) if kind else _BUILT_IN[architecture.name](layout, architecture.width)


@contextmanager
def _blamed_on(name: str, when: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # A user's code can raise anything.
        raise InputError(
            f"the network {name} raised {type(error).__name__} {when}: {error!s:.300}"
        ) from error
