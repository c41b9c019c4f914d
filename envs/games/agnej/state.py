"""The state of a game of Agnej, and what it asks of a table."""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol

from teeter.envs.arrays import Floats
from teeter.envs.core.progress import Progress
from teeter.envs.games.agnej.offers import Hold
from teeter.envs.games.agnej.options import AgnejOptions
from teeter.envs.geometry.block import TABLE, BlockId
from teeter.envs.physics.table import Report, Table


class Phase(StrEnum):
    FOUNDATIONS = "foundations"
    BUILD_UP = "build-up"
    BUILD_DOWN = "build-down"


class Decision(StrEnum):
    STANCE = "stance"  # The posture and heading, and one block or two.
    REGION = "region"  # The part of the field for a foundation.
    SPOT = "spot"
    TARGET = "target"  # The block to build on, where the player may choose.
    PUSH = "push"  # Which way to nudge.
    BUY = "buy"
    VOTE = "vote"
    TAKE = "take"  # The block to remove.
    CARRY = "carry"  # Which way to carry it.


class Outcome(StrEnum):
    CLEARED = "cleared"  # No block is left.
    FALL = "fall"
    DROP = "drop"  # The load was too much for the grip.
    OFF_FIELD = "off_field"  # A foundation left the field during build-up.


class CarryingTable(Table, Protocol):
    def carry_out(
        self, block: BlockId, load: Collection[BlockId], direction: Floats, distance: float
    ) -> tuple[Report, frozenset[BlockId]]:
        """Lift a block, on which `load` stands, and take it away. Says which riders arrived.

        `Report.stuck` means that the grip gave way.
        """


@dataclass
class Turn:
    """What the mover has done and chosen so far."""

    begun: bool = False
    placed: int = 0
    nudges: int = 0
    target: BlockId = TABLE  # The block to build on or, during build-down, to remove.
    stance: int = 0
    hold: Hold = Hold.ONE
    region: int = 0
    nudged: BlockId = TABLE


@dataclass
class State:
    """Blocks are numbered as they are placed, so the foundations come first."""

    options: AgnejOptions
    progress: Progress
    table: CarryingTable
    bank: int  # Without buy-in, the common pile.
    piles: list[int]  # Each player's own, under buy-in.
    phase: Phase = Phase.FOUNDATIONS
    turn: Turn = field(default_factory=Turn)
    placers: list[int] = field(default_factory=list)  # The seat that placed each block.
    proposers: list[int] = field(default_factory=list)  # The last is the one being voted on.
    passes: int = 0  # In a row.
    carried: int = 0  # Blocks that have left the field.

    @property
    def last_placed(self) -> BlockId:
        return len(self.placers) - 1

    @property
    def supply(self) -> int:
        """The blocks that the mover can draw."""
        return self.piles[self.progress.mover] if self.options.buy_in else self.bank

    @property
    def next_seat(self) -> int:
        return self.progress.next_seat(1 if self.options.direction == "clockwise" else -1)
