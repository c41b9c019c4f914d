"""The statistics of a tournament in which a line-up rotates through the seats."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.stats import binomtest

from teeter.envs.core.progress import VERDICTS, Result
from teeter.experiments.evaluation.results import Evaluation


class Tournament(Evaluation):
    """`names` is the line-up, with one for each seat."""

    @cached_property
    def statistics(self) -> dict[str, Any]:
        return {"games": len(self.games), **summarise(self.names, self.games)}

    def table(self) -> list[list[Any]]:
        rows = (
            [
                *(agent["name"], agent["games"], *(agent[kind]["count"] for kind in VERDICTS)),
                *(agent["wins"]["rate"], *agent["wins"]["interval"], agent["mean_score"]),
            ]
            for agent in self.statistics["agents"]
        )
        return [["agent", "games", *VERDICTS, "win_rate", "low", "high", "mean_score"], *rows]

    def standings(self) -> list[str]:
        wins = (agent["wins"] for agent in self.statistics["agents"])
        return ["wins {:.1%} ({:.0%} to {:.0%})".format(w["rate"], *w["interval"]) for w in wins]


def summarise(names: Sequence[str], results: Sequence[Result]) -> dict[str, Any]:
    """In game n, the agent at place i of `names` sat in seat i + n, modulo the players."""
    players = len(names)
    agents = []
    for place, name in enumerate(names):
        played = [(result, (place + n) % players) for n, result in enumerate(results)]
        by_seat = [_record([p for p in played if p[1] == seat]) for seat in range(players)]
        agents.append({"name": name, **_record(played), "by_seat": by_seat})
    turns = [result.turns for result in results]
    return {
        "agents": agents,
        "seats": [_record([(result, seat) for result in results]) for seat in range(players)],
        "turns": {
            "mean": float(np.mean(turns)),
            "median": float(np.median(turns)),
            "min": min(turns),
            "max": max(turns),
        },
        "outcomes": dict(Counter(result.outcome for result in results).most_common()),
    }


def share(count: int, total: int) -> dict[str, Any]:
    """A count, its rate and the rate's 95 % Wilson interval."""
    if not total:
        return {"count": 0, "rate": None, "interval": [0.0, 1.0]}
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return {"count": count, "rate": count / total, "interval": [float(low), float(high)]}


def _record(played: Sequence[tuple[Result, int]]) -> dict[str, Any]:
    verdicts = Counter(result.verdict(seat) for result, seat in played)
    scores = [result.scores[seat] for result, seat in played]
    return {
        "games": len(played),
        **{kind: share(verdicts[kind], len(played)) for kind in VERDICTS},
        "mean_score": float(np.mean(scores)) if scores else None,
        "best_score": max(scores, default=None),
    }
