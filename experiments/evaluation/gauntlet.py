"""One agent against each of a game's scripts. Its worst result says how easily it is tricked."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from teeter.agents.names import STYLE
from teeter.agents.networks.architecture import Networks
from teeter.agents.protocol import AgentLike
from teeter.envs.core.game import Game
from teeter.experiments.evaluation.other_options import OtherOptions, other_options
from teeter.experiments.evaluation.playing import play, task_size
from teeter.experiments.evaluation.ratings import duel, duel_points
from teeter.experiments.evaluation.results import GameRecord
from teeter.experiments.evaluation.seating import enter
from teeter.experiments.evaluation.tournament import share
from teeter.experiments.execution.runner import Runner
from teeter.experiments.progress import OnProgress


@dataclass(frozen=True)
class Bout:
    """The games against one script. `points` is the agent's share, with a half for a draw."""

    against: str
    points: float
    interval: tuple[float, float]
    wins: int
    losses: int
    draws: int
    turns: float

    @staticmethod
    def of(against: str, records: Sequence[GameRecord]) -> "Bout":
        points = duel_points(records)
        low, high = share(round(sum(points)), len(points))["interval"]
        counts = points.count(1), points.count(0), points.count(0.5)
        turns = float(np.mean([record.turns for record in records]))
        return Bout(against, float(np.mean(points)), (low, high), *counts, turns)


@dataclass(frozen=True)
class Gauntlet:
    """What `teeter gauntlet` found."""

    game: Game
    agent: str
    seed: int
    games: int
    bouts: list[Bout]
    other_options: OtherOptions
    timing: dict[str, float] = field(compare=False)

    @property
    def worst(self) -> Bout:
        return min(self.bouts, key=lambda bout: bout.points)

    def summary(self) -> dict[str, Any]:
        return {
            "game": str(self.game.id),
            "options": self.game.stored_options(),
            "agent": self.agent,
            "seed": self.seed,
            "games": self.games,
            "bouts": [asdict(bout) for bout in self.bouts],
            "worst": asdict(self.worst),
            "other_options": self.other_options,
            "timing": self.timing,
        }

    def table(self) -> list[list[Any]]:
        """The titles of the columns, and a row for each script."""
        rows = (
            [b.against, b.points, *b.interval, b.wins, b.losses, b.draws, b.turns]
            for b in self.bouts
        )
        return [["against", "points", "low", "high", "wins", "losses", "draws", "turns"], *rows]


def run_gauntlet(
    game: Game,
    agent: AgentLike,
    games: int,
    seed: int,
    network: Networks,
    runner: Runner,
    progress: OnProgress,
) -> Gauntlet:
    """A duel with `careful` and with each style, all on the same deals."""
    names = ["careful", *(STYLE + style for style in game.spec.styles)]
    tried, *scripts = enter([agent, *names], game, network)
    others, started, bouts = other_options([agent], game), time.monotonic(), list[Bout]()
    each = games * (2 if game.players == 1 else 1)  # Alone, both play every deal.
    runner.check_sendable([tried])
    for script in scripts:
        fixtures, records = duel([tried, script], game.players, games, seed), []
        for record in play(game, fixtures, runner, task_size(each, [tried])):
            records.append(record)
            progress((len(bouts) + len(records) / each) / len(scripts), script.name)
        bouts.append(Bout.of(script.name, records))
    timing = {"seconds": time.monotonic() - started, "workers": runner.workers}
    return Gauntlet(game, tried.name, seed, games, bouts, others, timing)
