"""The default network, `rows`, which serves every game, and `pixels`, which adds a picture to it.

Each row of an observation is embedded with its kind's weights, the rows are pooled into a summary,
and each row's verbs are scored given that summary. No weight depends on the number of rows.

Most rows are unused, so those in use are packed together, kind after kind. The layers are small,
and a call of torch costs about as much as its arithmetic. That is why they are applied as functions
and in place, and why the rows of all kinds are found and pooled at once.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from teeter.envs.spaces.layout import Layout, Rows

# A picture is pooled to this many cells each way, so no weight depends on its size.
CELLS = 5


class _RowKind(nn.Module):
    """The layers for one kind of row. `sample` says which observation each packed row is from."""

    verb_offsets: Tensor

    def __init__(self, rows: Rows, width: int) -> None:
        super().__init__()
        self.fields, self.verbs = rows.width, len(rows.verbs)
        self.read = nn.Linear(self.fields, width)
        self.embed = nn.Linear(width, width)
        if self.verbs:
            self.judge = nn.Linear(width, width)
            self.score = nn.Linear(width, self.verbs)
        offsets = torch.arange(self.verbs) * rows.count
        self.register_buffer("verb_offsets", offsets, persistent=False)

    def embedded(self, numbers: Tensor, starts: Tensor, header: Tensor, sample: Tensor) -> Tensor:
        """Each row begins at its place in `starts` among the `numbers` of the whole batch."""
        rows = numbers.unfold(0, self.fields, 1).index_select(0, starts)
        return _layer(self.embed, _layer_given(self.read, rows, header, sample)).relu_()

    def scores(self, embedded: Tensor, context: Tensor, sample: Tensor) -> Tensor:
        return _layer(self.score, _layer_given(self.judge, embedded, context, sample))


class RowNetwork(nn.Module):
    # For each row of an observation: where it starts, its kind, and its first verb's action.
    places: Tensor

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__()
        self._layout = layout
        self._kinds = {f"{rows.name}_rows": _RowKind(rows, width) for rows in layout.rows}
        self.kinds = nn.ModuleDict(self._kinds)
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
        self.register_buffer("places", _places(layout), persistent=False)

    def forward(self, observations: Tensor, seen: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """A logit for each action, and a value. What is `seen` besides is added to the header."""
        layout, batch, kinds = self._layout, observations.shape[0], len(self._kinds)
        header = _layer(self.header, observations[:, : layout.header_width])
        header = header if seen is None else header + seen

        # A row's first number says whether it is in use.
        row, sample = observations.index_select(1, self.places[0]).T.nonzero().unbind(1)
        start, kind, action = self.places.index_select(1, row).unbind()
        counts = kind.bincount(minlength=kinds).tolist()
        samples = sample.split_with_sizes(counts)
        starts = start.add(sample, alpha=layout.size).split_with_sizes(counts)
        actions = action.add(sample, alpha=layout.action_count).split_with_sizes(counts)

        numbers, embedded = observations.reshape(-1), {}
        for n, layers in enumerate(self._kinds.values()):
            # While it learns, a kind with no rows still gets gradients of 0, on which Adam coasts.
            if counts[n] or torch.is_grad_enabled():
                embedded[n] = layers.embedded(numbers, starts[n], header, samples[n])
        rows = torch.cat([header[:0], *embedded.values()])
        pooled = _mean_and_max(rows, kind.add(sample, alpha=kinds), batch * kinds).view(batch, -1)
        summary = _layer(self.summary, torch.cat([header.relu(), pooled], dim=1)).relu_()

        context = _layer(self.context, summary)
        logits = header.new_zeros(batch, layout.action_count)
        for n, layers in enumerate(self._kinds.values()):
            if counts[n] and layers.verbs:
                scores = layers.scores(embedded[n], context, samples[n])
                logits.put_(actions[n].unsqueeze(1) + layers.verb_offsets, scores)
        return logits, self.value(summary)


class PixelNetwork(nn.Module):
    """`rows`, with a picture that is read by two convolutions and added to the header."""

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__()
        self.rows = RowNetwork(layout, width)
        self.look = nn.Sequential(
            nn.Conv2d(3, 16, 8, stride=4, padding=2),
            nn.ReLU(),
            nn.Conv2d(16, 32, 4, stride=2, padding=1),
            nn.ReLU(),
            nn.AdaptiveAvgPool2d(CELLS),
            nn.Flatten(),
            nn.Linear(32 * CELLS**2, width),
        )

    def forward(self, observations: Tensor, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """`pixels` is (batch, height, width, 3), as bytes."""
        picture = pixels.permute(0, 3, 1, 2) / 127.5 - 1
        return self.rows.forward(observations, self.look(picture))


def _places(layout: Layout) -> Tensor:
    columns = layout.split(torch.arange(layout.size))
    places = [
        (start, kind, layout.action(rows.verbs[0].name, row) if rows.verbs else 0)
        for kind, rows in enumerate(layout.rows)
        for row, start in enumerate(columns[rows.name][:, 0].tolist())
    ]
    return torch.tensor(places).T.contiguous()


def _layer(layer: nn.Linear, inputs: Tensor) -> Tensor:
    return linear(inputs, layer.weight, layer.bias)


def _layer_given(layer: nn.Linear, rows: Tensor, shared: Tensor, sample: Tensor) -> Tensor:
    """`relu(layer(rows) + shared[sample])`, with fewer passes over the rows."""
    return (shared + layer.bias).index_select(0, sample).addmm_(rows, layer.weight.T).relu_()


def _mean_and_max(rows: Tensor, group: Tensor, groups: int) -> Tensor:
    """Over the rows of each group, side by side. Both are 0 for a group that has none."""
    blank, spread = rows.new_zeros(groups, rows.shape[1]), group.unsqueeze(1).expand_as(rows)
    counts = group.bincount(minlength=groups).unsqueeze(1)
    mean = blank.index_add(0, group, rows) / counts.clamp(min=1)
    most = blank.scatter_reduce(0, spread, rows.detach(), "amax")
    if rows.requires_grad and len(rows):
        # Picking the rows that hold the maxima has a far cheaper gradient than `amax` has.
        numbers = torch.arange(len(rows), dtype=rows.dtype, device=rows.device).unsqueeze(1)
        holding = most.index_select(0, group).eq_(rows.detach()).mul_(numbers)
        holders = blank.scatter_reduce(0, spread, holding, "amax").long()
        most = rows.gather(0, holders) * (counts > 0)
    return torch.cat([mean, most], dim=1)
