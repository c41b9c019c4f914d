"""Each algorithm's rating on the ladder against its CPU time, from a game's preset.

python -m teeter.experiments.studies.algorithms GAME PICTURE [--minutes M] [--seeds N] [--games N]
"""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import typer
from matplotlib import rc_context
from matplotlib.figure import Figure

import teeter
from teeter.envs.render.palette import PLAYERS
from teeter.experiments.console import print_table
from teeter.experiments.evaluation.plots import STYLE, save
from teeter.experiments.training.algorithm import ALGORITHMS
from teeter.experiments.training.run import Callback

# A run is rated after the updates in which it reaches these shares of its time.
MARKS = 0.25, 0.5, 1.0


class Point(NamedTuple):
    minutes: float
    decisions: int
    elo: float
    # The ends of its interval. An open one is NaN.
    low: float
    high: float


def main(game: str, picture: Path, minutes: float = 4, seeds: int = 3, games: int = 40) -> None:
    with TemporaryDirectory() as folder:  # This loads the code, which no run should pay for.
        teeter.train(game, folder, steps=1, games_per_update=1)
    runs = {
        (algorithm, seed): list(rated(game, algorithm, seed, minutes, games))
        for algorithm in ALGORITHMS
        for seed in range(seeds)
    }
    rows = [
        [algorithm, str(seed), f"{at.minutes:.1f}", f"{at.decisions:,}", f"{at.elo:+.0f}"]
        for (algorithm, seed), points in runs.items()
        for at in points
    ]
    print_table(game, ["Algorithm", "Seed", "CPU minutes", "Decisions", "Rating"], rows)
    save(drawn(game, runs), picture)


def rated(game: str, algorithm: str, seed: int, minutes: float, games: int) -> Iterator[Point]:
    """The time is that of training alone, in this process."""
    spent = 0.0
    with TemporaryDirectory() as folder:
        for mark in MARKS:
            if spent >= mark * minutes:
                continue
            began = _cpu_minutes()
            run = teeter.train(
                game,
                folder,
                resume=spent > 0,
                callback=_until(began + mark * minutes - spent),
                algorithm=algorithm,
                seed=seed,
                baseline_games=0,
            )
            spent += _cpu_minutes() - began
            rating = teeter.gauntlet(game, run, games).summary()["rating"]
            yield Point(spent, run.steps, rating["elo"], *np.array(rating["interval"], float))


def _cpu_minutes() -> float:
    return time.process_time() / 60


def _until(end: float) -> Callback:
    return lambda _: _cpu_minutes() < end


@rc_context(STYLE)
def drawn(game: str, runs: dict[tuple[str, int], list[Point]]) -> Figure:
    figure, lines = Figure((4.6, 3.2), layout="constrained"), {}
    axes = figure.add_subplot(title=game, xlabel="CPU minutes", ylabel="Elo, with careful at 0")
    for (algorithm, _), points in runs.items():
        minutes, _, elo, low, high = np.array(points).T
        colour = PLAYERS[list(ALGORITHMS).index(algorithm)]
        lines[algorithm] = axes.errorbar(
            minutes, elo, np.abs([low - elo, high - elo]), color=colour, marker="o", elinewidth=0.6
        )
    axes.set_xlim(left=0)
    axes.legend(lines.values(), lines, frameon=False)
    return figure


if __name__ == "__main__":
    typer.run(main)
