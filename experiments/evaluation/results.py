"""What every evaluation gives."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

from teeter.envs.core.game import Game
from teeter.envs.core.progress import Result
from teeter.experiments.evaluation.other_options import OtherOptions, in_words


@dataclass(frozen=True)
class GameRecord(Result):
    """One finished game. `winners` and `losers` are seats, which count from 0."""

    seed: int
    seats: tuple[str, ...]  # The name of the agent in each.


@dataclass(frozen=True, repr=False)
class Evaluation(ABC):
    """What `teeter.evaluate` returns. `games` has a record of each game, in the order of play."""

    game: Game
    seed: int
    names: list[str]
    games: list[GameRecord]
    # What depends on the clock or the workers.
    timing: dict[str, float] = field(compare=False)
    other_options: OtherOptions

    def summary(self) -> dict[str, Any]:
        """The statistics, as `teeter eval --json` prints them."""
        head = {"game": str(self.game.id), "options": self.game.stored_options(), "seed": self.seed}
        return head | self.statistics | {"other_options": self.other_options, "timing": self.timing}

    @property
    @abstractmethod
    def statistics(self) -> dict[str, Any]: ...

    @abstractmethod
    def table(self) -> list[list[Any]]:
        """The titles of some columns, and a row for each agent."""

    @abstractmethod
    def standings(self) -> list[str]:
        """For each agent, how it did in a few words."""

    def __repr__(self) -> str:
        lines = (f"  {name}: {how}" for name, how in zip(self.names, self.standings(), strict=True))
        notes = in_words(self.other_options, self.game)
        return "\n".join([f"{len(self.games)} games of {self.game.id}", *lines, *notes])
