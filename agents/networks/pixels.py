"""The network `pixels`: `rows`, with a picture read by two convolutions beside the header."""

from torch import Tensor, nn

from teeter.agents.networks.rows import RowNetwork
from teeter.envs.spaces.layout import Layout

# The picture is pooled to this many cells each way, so no weight depends on its size.
CELLS = 5


class PixelNetwork(nn.Module):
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
