"""The row-scoring network, which serves every game.

Each row of an observation is embedded with its kind's weights, the rows are pooled into a summary,
and each row's verbs are scored given that summary. No weight depends on the number of rows.
"""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from teeter.envs.aec import Observation
from teeter.envs.core.arrays import Floats, Vector
from teeter.envs.core.layout import Layout, Rows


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
        self._spans, self._width = layout.spans, width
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
        batch = len(observations)
        header = self.header(observations[:, self._spans[0]])
        pooled, embedded = [header.relu()], []
        for kind, span in zip(self._kinds, self._spans[1:], strict=True):
            rows = observations[:, span].reshape(batch, kind.rows.count, kind.rows.width)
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
        logits = []
        for kind, (sample, row, hidden) in zip(self._kinds, embedded, strict=True):
            scores = hidden.new_zeros(batch, len(kind.rows.verbs), kind.rows.count)
            if kind.rows.verbs and len(sample):
                scores[sample, :, row] = kind.score((kind.judge(hidden) + context[sample]).relu())
            logits.append(scores.flatten(1))
        idle = observations.new_zeros(batch, 1)
        return torch.cat([*logits, idle], dim=1), self.value(summary)

    @staticmethod
    def of(layout: Layout, arrays: Mapping[str, Vector]) -> "RowNetwork":
        """A network with these weights. Raises `RuntimeError` if they do not fit."""
        with torch.device("meta"):
            network = RowNetwork(layout, len(arrays["header.bias"]))
        network.load_state_dict({k: torch.tensor(v) for k, v in arrays.items()}, assign=True)
        return network

    def arrays(self) -> dict[str, Vector]:
        return {name: tensor.numpy().copy() for name, tensor in self.state_dict().items()}

    def judge(self, observation: Observation) -> tuple[Floats, float]:
        """The log-probability of each action, -inf where it is masked, and the value."""
        with torch.inference_mode():
            logits, value = self(torch.tensor(observation["observation"])[None])
        masked = np.where(observation["action_mask"], logits[0].numpy().astype(float), -np.inf)
        return masked - np.logaddexp.reduce(masked), float(value)


def draw(log_probs: Floats, chance: np.random.Generator) -> int:
    """An action, with these probabilities."""
    return int((log_probs + chance.gumbel(size=len(log_probs))).argmax())


class NetworkAgent:
    """Plays the action that the network finds most likely or, given a generator, draws one."""

    def __init__(self, network: RowNetwork, chance: np.random.Generator | None = None) -> None:
        self.network, self._chance = network, chance

    def act(self, observation: Observation) -> int:
        log_probs = self.network.judge(observation)[0]
        return int(log_probs.argmax()) if self._chance is None else draw(log_probs, self._chance)

    def probabilities(self, observation: Observation) -> dict[int, float]:
        shares = np.exp(self.network.judge(observation)[0])
        return {int(a): float(shares[a]) for a in np.flatnonzero(observation["action_mask"])}
