"""The network `attention`, in which each row looks at all the others.

It uses only the public parts of a layout, so it can be copied as the start of your own.
"""

import torch
from torch import Tensor, nn

from teeter.envs.spaces.layout import Layout

LAYERS, HEADS = 2, 4


class AttentionNetwork(nn.Module):
    """A transformer with a token for the header and for each row that is in use.

    Tokens have no position, and no weight depends on the number of rows. So it treats all rows of
    a kind alike, and what it learned with one set of options plays any other.
    """

    def __init__(self, layout: Layout, width: int = 64) -> None:
        super().__init__()
        if width % HEADS:
            raise ValueError(f"its width must be a multiple of {HEADS}, not {width}")
        self.layout = layout
        self.header = nn.Linear(layout.header_width, width)
        self.embed = nn.ModuleList(
            nn.Sequential(nn.Linear(rows.width, width), nn.ReLU(), nn.Linear(width, width))
            for rows in layout.rows
        )
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                width, HEADS, 2 * width, 0, batch_first=True, norm_first=True
            )
            for _ in range(LAYERS)
        )
        self.norm = nn.LayerNorm(width)
        self.score = nn.ModuleDict(
            {
                f"{rows.name}_rows": _head(width, len(rows.verbs))
                for rows in layout.rows
                if rows.verbs
            }
        )
        self.value = _head(width, 1)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """A logit for each action, and a value, for each observation."""
        kinds, parts = self.layout.rows, self.layout.split(observations)
        header = self.header(parts["header"])[:, None]
        rows = [parts[kind.name] for kind in kinds]
        embedded = (embed(each) + header for embed, each in zip(self.embed, rows, strict=True))
        tokens = torch.cat([header, *embedded], dim=1)
        # A row's first number says whether it is in use, and the header always is.
        used = torch.cat([torch.ones_like(header[..., 0]), *(each[..., 0] for each in rows)], 1) > 0
        summary, *by_kind = torch.split(
            self._attend(tokens, used), [1, *(k.count for k in kinds)], dim=1
        )
        scores = {
            kind.name: self.score[f"{kind.name}_rows"](hidden)
            for kind, hidden in zip(kinds, by_kind, strict=True)
            if kind.verbs
        }
        return self.layout.join(scores), self.value(summary[:, 0])

    def _attend(self, tokens: Tensor, used: Tensor) -> Tensor:
        """Most rows are unused, so the others are packed together while they attend."""
        order = (~used).byte().argsort(dim=1, stable=True)[:, : int(used.sum(dim=1).max())]
        places = order[..., None].expand(-1, -1, tokens.shape[2])
        packed, padding = tokens.gather(1, places), ~used.gather(1, order)
        for layer in self.layers:
            packed = layer(packed, src_key_padding_mask=padding)
        return torch.zeros_like(tokens).scatter(1, places, self.norm(packed))


def _head(width: int, outputs: int) -> nn.Linear:
    """It starts near 0, so that a new policy is near uniform."""
    layer = nn.Linear(width, outputs)
    nn.init.orthogonal_(layer.weight, 0.01)
    nn.init.zeros_(layer.bias)
    return layer
