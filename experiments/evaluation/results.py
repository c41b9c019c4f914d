"""What every evaluation gives: as JSON, as CSV, as a results file and in words."""

import csv
import io
import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from teeter.agents.loading import split_prefix
from teeter.envs.core.game import Game
from teeter.envs.core.materials import spelt_out
from teeter.envs.files import checked_path, write_whole
from teeter.experiments.evaluation.records import (
    AgentRecord,
    GameRecord,
    Plan,
    StoredEvaluation,
    StoredGame,
    write_results,
)

# The titles of some columns, and then the rows.
Table = list[list[Any]]

RESULTS = {"wins": "win", "losses": "loss", "draws": "draw"}


@dataclass(frozen=True, repr=False)
class Evaluation:
    """What `teeter.evaluate` and `teeter.gauntlet` return. `games` has a record of each game."""

    game: Game
    seed: int
    # None for what no results file holds: a comparison of groups, and puzzles.
    plan: Plan | None
    agents: list[AgentRecord]
    games: list[GameRecord]
    statistics: dict[str, Any]
    table: Table
    # For each agent, its name and how it did.
    standings: Sequence[str]
    # By the agent's name: the options that differ, with the values that they had in its training.
    other_options: dict[str, dict[str, Any]]
    # What depends on the clock or the workers.
    timing: dict[str, float] = field(compare=False)

    def summary(self) -> dict[str, Any]:
        """The statistics, as the command's `--json` prints them."""
        head = {"game": str(self.game.id), "options": self.game.stored_options(), "seed": self.seed}
        return head | self.statistics | {"other_options": self.other_options, "timing": self.timing}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a results file, FILE.json, in place of any that is there.

        `teeter replay FILE.json --verify` checks it, and `--game N` shows one of its games.
        """
        write_results(checked_path(path, "path"), [self.stored()])

    def stored(self) -> StoredEvaluation:
        """As a results file holds it. Nothing in that depends on the clock or the workers."""
        assert self.plan is not None
        summary = json.loads(json.dumps(self.summary()))
        del summary["timing"]
        return StoredEvaluation(
            **{key: summary[key] for key in ("game", "options", "seed")},
            plan=self.plan,
            agents=self.agents,
            summary=summary,
            games=[StoredGame.of(game) for game in self.games],
        )

    def __repr__(self) -> str:
        lines = (f"  {standing}" for standing in self.standings)
        return "\n".join([f"{len(self.games)} games of {self.game.id}", *lines, *self.notes])

    @property
    def title(self) -> str:
        """The game, with the options that are not its defaults."""
        defaults = Game(self.game.name).stored_options()
        changed = {k: v for k, v in self.game.stored_options().items() if v != defaults[k]}
        return f"{self.game.id}, {as_typed(changed)}" if changed else str(self.game.id)

    @property
    def notes(self) -> list[str]:
        """On agents that were trained on other options than these, or were asked in words."""
        now, alike = spelt_out(self.game.stored_options()), defaultdict(list)
        for name, was in self.other_options.items():
            alike[as_typed(was), as_typed({option: now[option] for option in was})].append(name)
        return [
            f"Note: {', '.join(names)} played with {played}, but trained with {trained}."
            for (trained, played), names in alike.items()
        ] + [
            f"Note: {name} was asked in words: {', '.join(f'{k} {n}' for k, n in counts.items())}."
            for name, counts in self.statistics.get("replies", {}).items()
        ]

    @property
    def table_of_games(self) -> Table:
        """Each seat has its agent, its score, and "win", "loss" or "draw"."""
        seats = range(self.game.players)
        by_seat = [f"{column}_{seat}" for seat in seats for column in ("agent", "score", "result")]
        table: Table = [["seed", "outcome", "turns", *by_seat]]
        for game in self.games:
            table.append([game.seed, game.outcome, game.turns])
            for seat in seats:
                table[-1] += game.seats[seat], game.scores[seat], RESULTS[game.verdict(seat)]
        return table


def replies_of(asked: Iterable[tuple[str, Mapping[str, int]]]) -> dict[str, Any]:
    """The part of a summary that adds up these counts by agent. It is empty if there are none."""
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for name, counts in asked:
        totals[name].update(counts)
    replies = {name: dict(counts) for name, counts in totals.items() if counts}
    return {"replies": replies} if replies else {}


def write_csv(path: Path, table: Table) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in table)
    write_whole(path, text.getvalue().encode(errors="replace"))


def as_typed(options: Mapping[str, Any]) -> str:
    """Options as `--option` takes them. A long value is cut short."""
    texts = {k: v if isinstance(v, str) else json.dumps(v) for k, v in options.items()}
    texts = {k: "None" if text == "null" else text for k, text in texts.items()}
    return ", ".join(f"{k}={text:.60}{'...' * (len(text) > 60)}" for k, text in texts.items())


def short_names(names: Sequence[str]) -> list[str]:
    """Each path's last part, and a checkpoint's step, unless two would then read the same."""
    prefixes, paths = zip(*((a, Path(b)) for a, b in map(split_prefix, names)), strict=True)
    checkpoints = [path for path in paths if re.fullmatch(r"[0-9]{12}\.safetensors", path.name)]
    several = len({path.parent for path in checkpoints}) > 1
    short = [
        f"{path.parent.parent.name} " * several + f"step {int(path.stem):,}"
        if path in checkpoints
        else path.name
        for path in paths
    ]
    short = [prefix + part if part else part for prefix, part in zip(prefixes, short, strict=True)]
    return [s if s and short.count(s) == 1 else name for s, name in zip(short, names, strict=True)]


def _cell(value: str | float | None) -> str | float:
    """Spreadsheets run text that starts like a formula, unless a quote comes first."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return "" if value is None else round(value, 4)
