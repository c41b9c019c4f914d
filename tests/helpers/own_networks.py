"""Networks as a user would write them, in a module that workers can import."""

import torch
from torch import nn


class Flat(nn.Module):
    """Its weights depend on the numbers of rows."""

    def __init__(self, layout):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(layout.size, 16), nn.ReLU())
        self.policy, self.value = nn.Linear(16, layout.action_count), nn.Linear(16, 1)

    def forward(self, observations):
        hidden = self.body(observations)
        return self.policy(hidden), self.value(hidden).squeeze()


class ByRow(nn.Module):
    """It has all that makes a network hard to store and repeat: dropout, counters and a buffer."""

    def __init__(self, layout):
        super().__init__()
        self.layout, self.kinds = layout, [rows for rows in layout.rows if rows.verbs]
        self.score = nn.ModuleList(nn.Linear(rows.width, len(rows.verbs)) for rows in self.kinds)
        width = layout.header_width
        self.value = nn.Sequential(nn.BatchNorm1d(width), nn.Dropout(), nn.Linear(width, 1))
        self.register_buffer("sharpness", torch.tensor(2.0), persistent=False)

    def forward(self, observations):
        parts = self.layout.split(observations)
        pairs = zip(self.kinds, self.score, strict=True)
        logits = self.layout.join({rows.name: score(parts[rows.name]) for rows, score in pairs})
        return self.sharpness * logits, self.value(parts["header"])


class Noisy(Flat):
    """It draws random numbers even as it plays, and masks an action by itself."""

    def __init__(self, layout):
        super().__init__(layout)
        self.register_buffer("never_idle", torch.zeros(layout.action_count))
        self.never_idle[-1] = -torch.inf

    def forward(self, observations):
        logits, values = super().forward(observations)
        return logits + torch.randn_like(logits) + self.never_idle, values


class Regularised(Flat):
    """Its policy goes through batch norm and dropout."""

    def __init__(self, layout):
        super().__init__(layout)
        self.body = nn.Sequential(nn.Linear(layout.size, 16), nn.BatchNorm1d(16), nn.Dropout())


class ChannelsLast(Flat):
    """Its convolution's weights are not in the order of their shape."""

    def __init__(self, layout):
        super().__init__(layout)
        mix = nn.Conv2d(4, 16, 2).to(memory_format=torch.channels_last)
        self.body.extend([nn.Unflatten(1, (4, 2, 2)), mix, nn.Flatten()])


class Lazy(Flat):
    def __init__(self, layout):
        super().__init__(layout)
        self.body = nn.LazyLinear(16)


class Sparse(Flat):
    def __init__(self, layout):
        super().__init__(layout)
        self.decisions = len(layout.decisions)
        self.by_decision = nn.Embedding(self.decisions, layout.action_count, sparse=True)

    def forward(self, observations):
        logits, values = super().forward(observations)
        return logits + self.by_decision(observations[:, : self.decisions].argmax(1)), values
