"""What the rules may ask of a table, and what it tells them.

`MujocoTable` is the real one. Tests script their own.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from teeter.envs.arrays import Floats
from teeter.envs.geometry.block import Block, BlockId
from teeter.envs.geometry.structure import Structure, Supports
from teeter.envs.render.views import Motion

# The values of the option `physics`.
Physics = Literal["quick", "full"]


@dataclass(frozen=True)
class Report:
    """What a command led to, once the scene was at rest again."""

    fallen: frozenset[BlockId] = frozenset()
    # m. How far the hand took the block.
    travelled: float = 0.0
    # The block resisted past the hand's force limit, and stayed where it was then.
    stuck: bool = False


class Table(Protocol):
    """Blocks, one hand, and the truth about what stands. Directions are unit vectors."""

    # While this is a list, each command adds its motions to it.
    motions: list[Motion] | None
    # Each command adds the blocks that fell in it, and the referee empties it.
    fallen: frozenset[BlockId]
    # A planner may set how the hand misses in its copy: x, y and the turn, in standard deviations.
    fixed_miss: tuple[float, ...] | None

    @property
    def structure(self) -> Structure:
        """The blocks on the table."""

    @property
    def supports(self) -> Supports:
        """What rests on what."""

    @property
    def resistance(self) -> Mapping[BlockId, float]:
        """The force in newtons that would slide each block."""

    def change_friction(self, friction: float) -> None:
        """Go on with another friction. The resistances are forgotten until the next command."""

    def set_down(self, aims: Mapping[BlockId, Block], keep_clear: Sequence[Block] = ()) -> None:
        """Let go of blocks, held as one, where they were aimed but for the hand's error.

        No time passes until `wait`. The hand also stops at `keep_clear`, as at a neighbour.
        """

    def wait(self) -> Report:
        """Let go of whatever the hand holds, and wait until all is at rest."""

    def slide(
        self, block: BlockId, direction: Floats, distance: float, gently: bool = True
    ) -> Report:
        """Drag a block through its contacts, and keep hold of it. A gentle hand can get stuck."""

    def pull_out(self, block: BlockId, direction: Floats, distance: float) -> Report:
        """Drag a block clear, whatever force that takes. It stays in hand until set down."""

    def nudge(self, block: BlockId, direction: Floats) -> Report:
        """Push a block a little way, with whatever rides on it, and let go."""

    def clear_away(self, blocks: Collection[BlockId]) -> Report:
        """Pick blocks off the table for good, and wait for the rest."""
