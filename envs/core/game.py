"""What a game gives the adapters."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import ClassVar, Generic, Protocol, TypeVar

import numpy as np

from teeter.envs.core.arrays import Floats
from teeter.envs.core.layout import Layout, Move, Sheet
from teeter.envs.core.options import GameOptions
from teeter.envs.core.picture import Actor, Colour, Motion
from teeter.envs.core.preview import Preview
from teeter.envs.core.progress import Progress
from teeter.envs.core.structure import Structure

OptionsT = TypeVar("OptionsT", bound=GameOptions)


class Stage(Protocol):
    """As much of a table as an adapter needs."""

    structure: Structure
    motions: list[Motion] | None


class Game(ABC, Generic[OptionsT]):
    """One game in progress. It ties a game's rules, set-up, observation and look together.

    It must be plain data, so that copies and pickles are exact, and take all its chance from the
    generator that it is given.
    """

    Options: ClassVar[type[GameOptions]]
    # The causes of ending that are its own.
    OUTCOMES: ClassVar[Collection[str]] = ()
    # Decisions that always lead to another of the same turn. With one answer, they are not asked.
    PRELIMINARY: ClassVar[Collection[str]] = ()

    progress: Progress
    table: Stage

    @abstractmethod
    def __init__(self, options: OptionsT, chance: np.random.Generator) -> None:
        """Set a new game up, with its `progress` and `table`."""

    @staticmethod
    @abstractmethod
    def layout(options: OptionsT) -> Layout: ...

    @abstractmethod
    def moves(self) -> Sequence[Move]:
        """The legal moves. There is at least one until the game has ended."""

    @abstractmethod
    def play(self, move: Move) -> None:
        """Make a legal move."""

    @abstractmethod
    def describe(self, move: Move) -> str:
        """A move in words, whether or not it is legal now."""

    @abstractmethod
    def write(self, sheet: Sheet, seat: int) -> None:
        """Fill in what this seat can see, apart from the header fields that all games have."""

    @abstractmethod
    def diagram(self) -> str:
        """The table in characters."""

    def secrets(self) -> Floats:
        """What no player sees, scaled to about -1 to 1. It has `layout.secrets` numbers."""
        return np.zeros(0)

    def redraw(self) -> None:
        """Draw anew any future chance that is already fixed, such as the order of a deck."""

    def side(self, seat: int) -> Collection[int]:
        """The seats that win or lose together with this one."""
        return [seat]

    def lead(self, seat: int) -> float:
        return self.progress.lead(seat, self.side(seat))

    def preview(self, move: Move) -> Preview:
        """Where a legal move would act. A person picks one with no such place by its words."""
        return Preview()

    def labels(self) -> dict[int, str]:
        """What the players have found out about blocks, in a few characters for each."""
        return {}

    def caption(self) -> dict[str, str]:
        """What a spectator should know besides the turn and the scores, by label."""
        return {}

    def colours(self) -> dict[int, Colour]:
        """The colour of each block that is not plain wood."""
        return {}

    def scenery(self) -> list[Actor]:
        """Things to draw that are not on the table. Their ids are below -1."""
        return []
