"""The physics modes: which steps each one takes, and which shortcuts."""

from dataclasses import dataclass
from typing import Literal

# s. The only step of `full`, and the step that `fast` takes for impacts.
FINE = 0.002
# s. The step in which `fast` drags a block. At 8 ms it misses one fall in five.
DRAG = 0.005
# s. The step that `fast` takes while things move, and the one it takes while they barely do.
COARSE, LONG = 0.01, 0.04


@dataclass(frozen=True)
class Mode:
    # s. Whatever asks for a longer step gets this one.
    longest_step: float
    # Whether the blocks high above a dragged one move as one body.
    merges: bool
    # Whether what can touch nothing else is moved by itself, or with no simulation if it is one
    # block.
    isolates: bool

    def step(self, wanted: float) -> float:
        return min(wanted, self.longest_step)


FAST = Mode(LONG, merges=True, isolates=True)
FULL = Mode(FINE, merges=False, isolates=False)

# The values of the option `physics`.
Physics = Literal["fast", "full"]
MODES: dict[Physics, Mode] = {"fast": FAST, "full": FULL}
