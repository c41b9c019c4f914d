"""The statistics of groups of runs, in which a run and not a game is the unit."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import t as student

from teeter.envs.arrays import Floats
from teeter.envs.core.game import Game
from teeter.experiments.evaluation.other_options import OtherOptions, as_typed
from teeter.experiments.evaluation.tournament import share


class Member(NamedTuple):
    """A run of a group."""

    name: str
    steps: int


@dataclass(frozen=True, eq=False)
class Meeting:
    """A group against another, or against a fixed opponent."""

    group: str
    against: str
    # The share of the points that each of the group's runs took off each rival, as a row.
    shares: Floats
    games_a_pair: int
    # Whether the rivals are runs, which other seeds would have made otherwise.
    rivals_vary: bool

    @property
    def games(self) -> int:
        return self.shares.size * self.games_a_pair

    @property
    def points(self) -> float:
        return float(self.shares.mean())

    @property
    def by_run(self) -> Floats:
        means: Floats = self.shares.mean(axis=1)
        return means

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        """The 95 % interval of what such runs take on average. One run cannot give any.

        It is Student's over the runs' means, or Welch's if both sides are runs. A few runs may
        score alike by chance, so it is never narrower than Wilson's over all the games.
        """
        sides = [self.by_run, self.shares.mean(axis=0)] if self.rivals_vary else [self.by_run]
        runs = np.array([len(side) for side in sides])
        if runs.min() < 2:
            return None
        variances = np.array([side.var(ddof=1) for side in sides]) / runs
        reach = 0.0
        if (variance := variances.sum()) > 0:
            freedom = 1 / ((variances / variance) ** 2 / (runs - 1)).sum()
            reach = float(student.ppf(0.975, freedom) * variance**0.5)
        low, high = share(round(self.points * self.games), self.games)["interval"]
        return max(min(self.points - reach, low), 0.0), min(max(self.points + reach, high), 1.0)

    def summary(self) -> dict[str, Any]:
        return {
            "group": self.group,
            "against": self.against,
            "games": self.games,
            "points": self.points,
            "interval": self.interval,
            "by_run": self.by_run.tolist(),
            "by_pair": self.shares.tolist(),
        }


@dataclass(frozen=True)
class Comparison:
    """What `teeter compare` found."""

    game: Game
    seed: int
    games_a_pair: int
    groups: dict[str, list[Member]]
    meetings: list[Meeting]
    other_options: OtherOptions
    timing: dict[str, float] = field(compare=False)

    @property
    def title(self) -> str:
        """The game, with the options that are not its defaults."""
        defaults = Game(str(self.game.id)).stored_options()
        changed = {k: v for k, v in self.game.stored_options().items() if v != defaults[k]}
        return f"{self.game.id}, {as_typed(changed)}" if changed else str(self.game.id)

    def summary(self) -> dict[str, Any]:
        return {
            "game": str(self.game.id),
            "options": self.game.stored_options(),
            "seed": self.seed,
            "games_a_pair": self.games_a_pair,
            "groups": {k: [run._asdict() for run in runs] for k, runs in self.groups.items()},
            "meetings": [meeting.summary() for meeting in self.meetings],
            "other_options": self.other_options,
            "timing": self.timing,
        }

    def table(self) -> list[list[Any]]:
        """The titles of the columns, and a row for each meeting."""
        rows = (
            [
                *(each.group, each.against, len(each.by_run), each.games, each.points),
                *(each.interval or (None, None)),
                *(each.by_run.min(), each.by_run.max()),
            ]
            for each in self.meetings
        )
        columns = "group against runs games points low high worst_run best_run"
        return [columns.split(), *rows]
