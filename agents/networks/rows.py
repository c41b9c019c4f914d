"""The default network, `rows`, which serves every game.

Each row of an observation is embedded with its kind's weights, the rows are pooled into a summary,
and each row's verbs are scored given that summary. No weight depends on the number of rows.
"""

import torch
from torch import Tensor, nn

from teeter.envs.spaces.layout import Layout, Rows


class _RowKind(nn.Module):
    def __init__(self, rows: Rows, width: int) -> None:
        super().__init__()
        self.rows = rows
        self.read = nn.Linear(rows.width, width)
        self.embed = nn.Linear(width, width)
        if rows.verbs:
            self.judge = nn.Linear(width, width)
            self.score = nn.Linear(width, len(rows.verbs))


class RowNetwork(nn.Module):
    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__()
        self._layout, self._width = layout, width
        self._kinds = [_RowKind(rows, width) for rows in layout.rows]
        self.kinds = nn.ModuleDict({f"{kind.rows.name}_rows": kind for kind in self._kinds})
        self.header = nn.Linear(layout.header_width, width)
        self.summary = nn.Linear((1 + 2 * len(layout.rows)) * width, width)
        self.context = nn.Linear(width, width)
        self.value = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))
        for name, layer in self.named_modules():
            if isinstance(layer, nn.Linear):
                # A new policy is near uniform, and its values are near 0.
                last = name.endswith(("score", "value.2"))
                nn.init.orthogonal_(layer.weight, 0.01 if last else 2**0.5)
                nn.init.zeros_(layer.bias)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """A logit for each action, and a value, for each observation."""
        batch, parts = len(observations), self._layout.split(observations)
        header = self.header(parts["header"])
        pooled, embedded = [header.relu()], []
        for kind in self._kinds:
            rows = parts[kind.rows.name]
            sample, row = rows[..., 0].nonzero(as_tuple=True)  # Only rows that are present.
            hidden = kind.embed((kind.read(rows[sample, row]) + header[sample]).relu()).relu()
            blank = hidden.new_zeros(batch, self._width)
            count = rows[..., :1].sum(dim=1).clamp(min=1)
            pooled.append(blank.index_add(0, sample, hidden) / count)
            pooled.append(
                blank.scatter_reduce(0, sample[:, None].expand_as(hidden), hidden, "amax")
            )
            embedded.append((sample, row, hidden))
        summary = self.summary(torch.cat(pooled, dim=1)).relu()
        context = self.context(summary)
        logits = {}
        for kind, (sample, row, hidden) in zip(self._kinds, embedded, strict=True):
            scores = hidden.new_zeros(batch, kind.rows.count, len(kind.rows.verbs))
            if kind.rows.verbs and len(sample):
                scores[sample, row] = kind.score((kind.judge(hidden) + context[sample]).relu())
            logits[kind.rows.name] = scores
        return self._layout.join(logits), self.value(summary)
