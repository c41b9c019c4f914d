"""The default network, `rows`, which serves every game.

Each row of an observation is embedded with its kind's weights, the rows are pooled into a summary,
and each row's verbs are scored given that summary. No weight depends on the number of rows.

Most rows are unused, so those in use are packed together, one observation's after another's. The
layers are small, and each call of torch costs about as much as its arithmetic. That is why they are
applied as functions, and in place.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from teeter.envs.spaces.layout import Layout, Rows


class _Packed(NamedTuple):
    """The rows of one kind that are in use: whose each is, its number there, and its embedding."""

    sample: Tensor
    row: Tensor
    hidden: Tensor


class _RowKind(nn.Module):
    def __init__(self, rows: Rows, width: int) -> None:
        super().__init__()
        self.rows = rows
        self.read = nn.Linear(rows.width, width)
        self.embed = nn.Linear(width, width)
        if rows.verbs:
            self.judge = nn.Linear(width, width)
            self.score = nn.Linear(width, len(rows.verbs))

    def pack(self, rows: Tensor, header: Tensor) -> _Packed | None:
        sample, row = rows[..., 0].nonzero(as_tuple=True)
        # While it learns, a kind with no rows still gets gradients of 0, on which Adam coasts.
        if not (sample.numel() or torch.is_grad_enabled()):
            return None
        hidden = _layer_given(self.read, rows[sample, row], header, sample)
        return _Packed(sample, row, linear(hidden, self.embed.weight, self.embed.bias).relu_())

    def scores(self, packed: _Packed, context: Tensor) -> Tensor:
        hidden = _layer_given(self.judge, packed.hidden, context, packed.sample)
        return linear(hidden, self.score.weight, self.score.bias)


class RowNetwork(nn.Module):
    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__()
        self._layout = layout
        self._kinds = [_RowKind(rows, width) for rows in layout.rows]
        self.kinds = nn.ModuleDict({f"{kind.rows.name}_rows": kind for kind in self._kinds})
        self.header = nn.Linear(layout.header_width, width)
        self.summary = nn.Linear((1 + 2 * len(layout.rows)) * width, width)
        self.context = nn.Linear(width, width)
        self.value = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))
        for name, layer in self.named_modules():
            if isinstance(layer, nn.Linear) and not layer.weight.is_meta:
                # A new policy is near uniform, and its values are near 0.
                last = name.endswith(("score", "value.2"))
                nn.init.orthogonal_(layer.weight, 0.01 if last else 2**0.5)
                nn.init.zeros_(layer.bias)

    def forward(self, observations: Tensor, seen: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """A logit for each action, and a value. What is `seen` besides is added to the header."""
        layout, batch = self._layout, observations.shape[0]
        parts = layout.split(observations)
        header = self.header(parts["header"])
        header = header if seen is None else header + seen
        embedded = [kind.pack(parts[kind.rows.name], header) for kind in self._kinds]
        pooled, blank = [header.relu()], torch.zeros_like(header)
        for packed in embedded:
            pooled += (blank, blank) if packed is None else _mean_and_max(packed, blank)
        summary = self.summary(torch.cat(pooled, dim=1)).relu_()
        context = self.context(summary)
        logits = header.new_zeros(batch, layout.action_count)
        for kind, packed in zip(self._kinds, embedded, strict=True):
            if (verbs := kind.rows.verbs) and packed is not None and packed.row.numel():
                first, count = layout.action(verbs[0].name), kind.rows.count
                by_verb = logits[:, first : first + len(verbs) * count].unflatten(1, (-1, count))
                by_verb[packed.sample, :, packed.row] = kind.scores(packed, context)
        return logits, self.value(summary)


def _layer_given(layer: nn.Linear, rows: Tensor, shared: Tensor, sample: Tensor) -> Tensor:
    """`relu(layer(rows) + shared[sample])`, with fewer passes over the rows."""
    return (shared + layer.bias).index_select(0, sample).addmm_(rows, layer.weight.T).relu_()


def _mean_and_max(packed: _Packed, blank: Tensor) -> tuple[Tensor, Tensor]:
    """Over each observation's rows. Both are 0 for one that has none."""
    sample, _, hidden = packed
    counts = sample.bincount(minlength=blank.shape[0])
    mean = blank.index_add(0, sample, hidden) / counts.clamp(min=1)[:, None]
    return mean, blank.scatter_reduce(0, sample[:, None].expand_as(hidden), hidden, "amax")
