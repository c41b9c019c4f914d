"""A network as the learner holds it. Its parameters stay the same objects for the whole run."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from teeter.agents.networks.architecture import Architecture
from teeter.agents.networks.building import arrays_of, build
from teeter.agents.networks.compiled_rows import CompiledRows, is_compiled
from teeter.agents.networks.lines import WIDTH
from teeter.envs.arrays import Arrays, Ints
from teeter.envs.spaces.layout import Layout


class Trainee(nn.Module, ABC):
    @abstractmethod
    def forward(
        self, observations: Tensor, masks: Tensor, *pixels: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Logits, of which those of illegal actions may be anything, and values."""

    @abstractmethod
    def weights(self) -> Arrays:
        """A copy, as a weights file holds them."""

    @abstractmethod
    def fit_to(self, layout: Layout) -> None:
        """Take observations of another layout of the same game from now on."""

    @abstractmethod
    def places(self) -> list[dict[str, Ints]]:
        """For each parameter, the named weights that it holds, as places among its numbers."""


def trainee(
    architecture: Architecture, layout: Layout, weights: Arrays, device: torch.device, threads: int
) -> Trainee:
    if is_compiled(architecture) and device.type == "cpu" and threads == 1:
        return _Compiled(architecture.width, layout, weights)
    return _InTorch(architecture, layout, weights, device)


class _InTorch(Trainee):
    def __init__(
        self, architecture: Architecture, layout: Layout, weights: Arrays, device: torch.device
    ) -> None:
        super().__init__()
        self._architecture, self._device = architecture, device
        self.module = build(architecture, layout, weights).to(device)

    def forward(
        self, observations: Tensor, masks: Tensor, *pixels: Tensor
    ) -> tuple[Tensor, Tensor]:
        logits, values = self.module(observations, *pixels)
        return logits.float(), values.float()

    def weights(self) -> Arrays:
        return arrays_of(self.module)

    def fit_to(self, layout: Layout) -> None:
        module = build(self._architecture, layout, self.weights()).to(self._device)
        module.load_state_dict(self.module.state_dict(keep_vars=True), assign=True)
        self.module = module

    def places(self) -> list[dict[str, Ints]]:
        named = self.module.named_parameters()
        return [{name: np.arange(each.numel()).reshape(each.shape)} for name, each in named]


class _Compiled(Trainee):
    """`rows`, whose parameters are a few parts of the kernels' matrix.

    Each kind's scoring layers are a part of their own. Then, as in torch, they get no gradient from
    a batch without such rows, and Adam leaves them alone.
    """

    def __init__(self, width: int, layout: Layout, weights: Arrays) -> None:
        super().__init__()
        self._width, self.network = width, CompiledRows(layout, width, weights)
        scoring = self.network.packing.scoring
        self.spans = [slice(0, scoring[0].start), *scoring]
        parts = (torch.from_numpy(self.network.matrix[span]) for span in self.spans)
        self._parts = [nn.Parameter(part) for part in parts]
        for number, part in enumerate(self._parts):
            self.register_parameter(f"part{number}", part)

    def forward(
        self, observations: Tensor, masks: Tensor, *pixels: Tensor
    ) -> tuple[Tensor, Tensor]:
        given = observations.numpy(), masks.numpy().astype(np.int8, copy=False)
        logits, values = _Rows.apply(self, *given, *self._parts)  # type: ignore[no-untyped-call]
        return logits, values

    def weights(self) -> Arrays:
        return {k: self.network.matrix.take(at) for k, at in self.network.packing.places.items()}

    def fit_to(self, layout: Layout) -> None:
        matrix, self.network = (
            self.network.matrix,
            CompiledRows(layout, self._width, self.weights()),
        )
        self.network.matrix = matrix

    def places(self) -> list[dict[str, Ints]]:
        places = self.network.packing.places.items()
        bounds = ((WIDTH * span.start, WIDTH * span.stop) for span in self.spans)
        return [{k: at - a for k, at in places if a <= at.flat[0] < b} for a, b in bounds]


class _Rows(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, owner: _Compiled, vectors: NDArray[Any], masks: NDArray[Any], *parts: Tensor
    ) -> tuple[Tensor, Tensor]:
        logits, values, tape = owner.network.forward(vectors, masks)
        ctx.kept = owner, vectors, tape
        return torch.from_numpy(logits), torch.from_numpy(values)

    @staticmethod
    def backward(ctx: Any, *d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        owner, vectors, tape = ctx.kept
        d_logits, d_values = (each.contiguous().numpy() for each in d_outputs)
        d_matrix = owner.network.backward(vectors, tape, d_logits, d_values)
        rows = [1, *np.diff(tape[2])]
        parts = [d_matrix[span] for span in owner.spans]
        found = (
            torch.from_numpy(d) if n and len(d) else None for d, n in zip(parts, rows, strict=True)
        )
        return None, None, None, *found
