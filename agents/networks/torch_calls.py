"""Calling torch without leaving a trace in the caller's threads or generators."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import nn

from teeter.envs import forks
from teeter.envs.arrays import Pixels, Vector
from teeter.envs.errors import InputError
from teeter.envs.user_code import Blame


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


class AsItIs(nn.Module):
    """Calls a module in evaluation mode and on its own device, and leaves it as it was."""

    def __init__(self, module: object) -> None:
        if not isinstance(module, nn.Module):
            raise InputError(f"a network is a torch.nn.Module, not {module!r:.60}")
        super().__init__()
        self.module = module

    def forward(self, *inputs: torch.Tensor) -> object:
        modes = [(part, part.training) for part in self.module.modules()]
        device = next((parameter.device for parameter in self.module.parameters()), "cpu")
        try:
            return self.module.eval()(*(each.to(device) for each in inputs))
        finally:
            for part, training in modes:
                part.training = training


@dataclass(frozen=True)
class TorchNetwork:
    """A module, as games call it.

    It takes one thread. That is quicker for so little work, gives the same bits anywhere, and works
    in a forked process, which has lost its parent's threads.
    """

    module: nn.Module
    name: str = ""  # For errors, if it is not that of the module's class.

    def __call__(self, vectors: Vector, *pixels: Pixels) -> tuple[Vector, Vector]:
        name = f"the network {self.name or type(self.module).__name__}"
        with torch.inference_mode(), torch_threads(1), Blame(name):
            logits, values = self.module(*map(torch.from_numpy, (vectors, *pixels)))
            return logits.detach().float().cpu().numpy(), values.detach().float().cpu().numpy()
