"""Results as CSV files."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from teeter.envs.files import write_whole
from teeter.experiments.evaluation.results import Evaluation

_RESULTS = {"wins": "win", "losses": "loss", "draws": "draw"}


def write_games(path: Path, result: Evaluation) -> None:
    """A row for each game. Each seat has its agent, its score, and "win", "loss" or "draw"."""
    seats = range(result.game.players)
    by_seat = [f"{column}_{seat}" for seat in seats for column in ("agent", "score", "result")]
    rows = (
        [
            *(game.seed, game.outcome, game.turns),
            *(
                cell
                for s in seats
                for cell in (game.seats[s], game.scores[s], _RESULTS[game.verdict(s)])
            ),
        ]
        for game in result.games
    )
    write_table(path, [["seed", "outcome", "turns", *by_seat], *rows])


def write_table(path: Path, rows: Iterable[Sequence[Any]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, text.getvalue().encode(errors="replace"))


def _cell(value: str | float | None) -> str | float:
    """Spreadsheets run text that starts like a formula, unless a quote comes first."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return "" if value is None or np.isnan(value) else round(value, 4)
