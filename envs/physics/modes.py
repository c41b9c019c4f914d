"""The physics modes: which steps each one takes, and which shortcuts."""

from dataclasses import dataclass, replace
from typing import Literal

# s. The only step of `full`, and the step that the other modes take for impacts.
FINE = 0.002
# s. The step in which they drag a block. At 8 ms it misses one fall in five.
DRAG = 0.005
# s. The step that they take while things move, and the one while they barely do.
COARSE, LONG = 0.01, 0.04
# s. A step of the compiled solver, so long that inertia does no more than keep it bounded.
STATIC = 1.0


@dataclass(frozen=True)
class Mode:
    # s. Whatever asks for a longer step gets this one.
    longest_step: float
    # Whether blocks that are far from a dragged one move in groups.
    merges: bool
    # Whether what can touch nothing else is moved by itself, or with no simulation if it is one
    # block.
    isolates: bool
    # Whether rest is proved by a static solve, and the compiled solver steps what the hand or the
    # ball sets moving. MuJoCo then takes the blow, and decides whatever is in doubt.
    proves: bool = False

    def step(self, wanted: float) -> float:
        return min(wanted, self.longest_step)

    def finely(self) -> "Mode":
        """The same, with nothing but fine steps."""
        return replace(self, longest_step=FINE, merges=self.merges and not self.proves)


FAST = Mode(LONG, merges=True, isolates=True)
QUICK = Mode(LONG, merges=True, isolates=True, proves=True)
FULL = Mode(FINE, merges=False, isolates=False)

# The values of the option `physics`.
Physics = Literal["quick", "fast", "full"]
MODES: dict[Physics, Mode] = {"quick": QUICK, "fast": FAST, "full": FULL}
