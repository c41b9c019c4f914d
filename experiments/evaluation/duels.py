"""Where evaluations are played. The round robin, the gauntlet and `compare` are tables of duels."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from teeter.agents.loading import Entrant
from teeter.agents.policy import Policy
from teeter.envs.core.game import Game
from teeter.experiments.evaluation.playing import Fixture, game_record, play_fixtures, schedule
from teeter.experiments.evaluation.records import AgentRecord, GameRecord, Plan
from teeter.experiments.evaluation.results import Evaluation, Table, replies_of
from teeter.experiments.execution.runner import Runner, in_tasks
from teeter.experiments.progress import OnProgress

# The games in a task. With no network to share, small tasks keep the workers evenly busy.
FEWEST_GAMES, MOST_GAMES = 4, 32
# A series with a network is split into this many tasks, as far as those limits allow.
TASKS = 8


def duel(pair: Sequence[Entrant], players: int, games: int, seed: int) -> Iterator[Fixture]:
    """The two sit alternately, and then change places. In a game for one, each plays every deal."""
    seatings = [[pair[(seat + n) % 2] for seat in range(players)] for n in range(2)]
    return schedule(seatings, 2 * games if players == 1 else games, seed)


def duel_points(records: Sequence[GameRecord]) -> list[float]:
    """The first agent's points from a duel's games. In a game for one, the higher score wins."""
    players = len(records[0].seats)
    if players == 1:
        both = zip(records[::2], records[1::2], strict=True)
        return [float(1 + np.sign(a.scores[0] - b.scores[0])) / 2 for a, b in both]
    return [record.points(range(n % 2, players, 2)) for n, record in enumerate(records)]


class Cell(NamedTuple):
    """A place in a table of duels: who meets whom, and on which deals."""

    row: int
    column: int
    ours: Entrant
    theirs: Entrant
    seed: int

    @property
    def they_start(self) -> bool:
        """Whoever starts a duel of an odd number of games has one start more than the other.

        So the sides take turns, like the squares of a chessboard, and each starts half its duels.
        """
        return (self.row + self.column) % 2 == 0


@dataclass(frozen=True)
class Duel:
    """How our side did against theirs."""

    # From each game: 1 for a win, and a half for a draw.
    points: list[float]
    # The seed of each of those games.
    deals: list[int]
    mean_turns: float

    @property
    def share(self) -> float:
        return float(np.mean(self.points))

    @property
    def verdicts(self) -> dict[str, int]:
        count = self.points.count
        return {"wins": count(1), "losses": count(0), "draws": count(0.5)}


class Arena:
    """One evaluation under way. It keeps the games that it has played, for the result."""

    def __init__(
        self,
        game: Game,
        entrants: Sequence[Entrant],
        seed: int,
        runner: Runner,
        progress: OnProgress,
    ) -> None:
        self.game, self.entrants, self.seed = game, entrants, seed
        self.runner, self.progress = runner, progress
        self._games: list[GameRecord] = []
        self._started = time.monotonic()
        runner.check_sendable({each.name: each.factory for each in entrants}.items())

    def play(self, fixtures: Iterable[Fixture], count: int) -> list[GameRecord]:
        """The records of this many fixtures, in order."""
        records = []
        for record in self._played(fixtures, count):
            records.append(record)
            self.progress(len(records) / count, " against ".join(sorted(set(record.seats))))
        self._games += records
        return records

    def _played(self, fixtures: Iterable[Fixture], count: int) -> Iterator[GameRecord]:
        """No task's size depends on the workers."""
        has_network = any(isinstance(entrant.factory, Policy) for entrant in self.entrants)
        size = min(max(count // TASKS, FEWEST_GAMES), MOST_GAMES) if has_network else FEWEST_GAMES
        work = partial(play_fixtures, game_record, self.game)
        return chain.from_iterable(self.runner.map(work, in_tasks(fixtures, size)))

    def duels(self, cells: Sequence[Cell], games: int) -> list[Duel]:
        """A duel of this many games for each cell."""
        players = self.game.players
        each = 2 * games if players == 1 else games
        pairs = ((c.theirs, c.ours) if c.they_start else (c.ours, c.theirs) for c in cells)
        fixtures = (duel(p, players, games, c.seed) for p, c in zip(pairs, cells, strict=True))
        records = self.play(chain.from_iterable(fixtures), each * len(cells))
        duels = []
        for number, cell in enumerate(cells):
            own = records[number * each : (number + 1) * each]
            points = [1 - taken if cell.they_start else taken for taken in duel_points(own)]
            deals = [record.seed for record in own[:: each // games]]
            duels.append(Duel(points, deals, float(np.mean([record.turns for record in own]))))
        return duels

    def result(
        self,
        statistics: dict[str, Any],
        table: Table,
        standings: Sequence[str] = (),
        plan: Plan | None = None,
    ) -> Evaluation:
        trained = {each.name: each.provenance for each in self.entrants if each.provenance}
        others = {name: provenance.other_options(self.game) for name, provenance in trained.items()}
        asked = ((g.seats[seat], each) for g in self._games for seat, each in g.replies.items())
        return Evaluation(
            self.game,
            self.seed,
            plan,
            # Now, and not in `save`, since a user's module may have learned more by then.
            [AgentRecord.of(entrant) for entrant in self.entrants if plan],
            self._games,
            statistics | replies_of(asked),
            table,
            standings,
            other_options={name: options for name, options in others.items() if options},
            timing={"seconds": time.monotonic() - self._started, "workers": self.runner.workers},
        )
