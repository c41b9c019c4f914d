"""Whose turn it is, the scores, and how a game ended."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

VERDICTS = ("wins", "losses", "draws")
# The outcomes that every game has.
TRUNCATED, FORFEIT = "max_turns", "forfeit"


@dataclass(frozen=True)
class Ending:
    outcome: str  # The cause, in a word.
    winners: tuple[int, ...] = ()
    losers: tuple[int, ...] = ()

    def payoffs(self, players: int) -> list[float]:
        """Winners share +1 and losers share -1. With no winner or no loser, all get 0."""
        paid = [0.0] * players
        if self.winners and self.losers:
            for seats, total in ((self.winners, 1), (self.losers, -1)):
                for seat in seats:
                    paid[seat] = total / len(seats)
        return paid


@dataclass(frozen=True)
class Result:
    """A finished game. Seats count from 0."""

    outcome: str
    winners: tuple[int, ...]
    losers: tuple[int, ...]
    scores: tuple[float, ...]
    turns: int

    def verdict(self, seat: int) -> str:
        """A game that nobody lost is a draw, and so is one that this seat neither won nor lost."""
        if not (self.winners and self.losers):
            return "draws"
        return "wins" if seat in self.winners else "losses" if seat in self.losers else "draws"

    def payoff(self, seats: Collection[int]) -> float:
        """What these seats are paid together for the outcome, from -1 to 1."""
        paid = Ending(self.outcome, self.winners, self.losers).payoffs(len(self.scores))
        return round(sum(paid[seat] for seat in seats), 9)

    def points(self, seats: Collection[int]) -> float:
        """1 if these seats together are paid more than the others, 0 if less, or else a half."""
        paid = self.payoff(seats)
        return (1 + (paid > 0) - (paid < 0)) / 2


@dataclass
class Progress:
    """The part of a game's state that the referee reads. Seats count from 0."""

    players: int
    decision: str  # A member of the game's own `StrEnum`.
    mover: int = 0
    turn: int = 0  # Turns completed.
    scores: list[float] = field(default_factory=list)
    ending: Ending | None = None

    def __post_init__(self) -> None:
        self.scores = self.scores or [0.0] * self.players

    @property
    def is_decided(self) -> bool:
        """Whether the rules ended it. A truncated game must look as if it went on."""
        return self.ending is not None and self.ending.outcome != TRUNCATED

    def next_seat(self, step: int = 1) -> int:
        return (self.mover + step) % self.players

    def others(self, seat: int) -> list[int]:
        return [other for other in range(self.players) if other != seat]

    def lead(self, seat: int, partners: Collection[int] = ()) -> float:
        """How far this seat's score is above the best of its rivals', if it has any."""
        rivals = [self.scores[other] for other in self.others(seat) if other not in partners]
        return self.scores[seat] - max(rivals, default=0)

    def end(self, outcome: str, winners: Iterable[int] = (), losers: Iterable[int] = ()) -> None:
        self.ending = Ending(str(outcome), tuple(sorted(winners)), tuple(sorted(losers)))
