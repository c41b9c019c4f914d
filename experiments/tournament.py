"""A seat-balanced tournament, and its statistics."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from scipy.stats import binomtest

from teeter.envs.aec import TeeterEnv
from teeter.experiments.console import progress_bar
from teeter.experiments.matches import (
    VERDICTS,
    Entrant,
    Matches,
    Purpose,
    Result,
    derive_seed,
    line_up,
    play_matches,
)
from teeter.experiments.runner import Runner, in_tasks

_GAMES_PER_TASK = 4

Seating = Sequence[Entrant]


def evaluate(
    env: TeeterEnv, agents: Sequence[str], games: int, seed: int, runner: Runner
) -> dict[str, Any]:
    """Each deal is played once in each distinct rotation of the seats, so luck falls on all alike.

    A rotation that seats the same agents again would repeat the game, so it gets a new deal.
    """
    entrants = line_up(agents, env)
    names = [entrant.name for entrant in entrants]
    players, options = len(names), env.options.model_dump(mode="json")
    period = next(n for n in range(1, players + 1) if names[n:] + names[:n] == names)
    seatings = [[entrants[(seat - n) % players] for seat in range(players)] for n in range(period)]
    started = time.monotonic()
    results: list[Result] = []
    with progress_bar("playing", games) as show:
        for result in play(env, schedule(seatings, games, seed), runner):
            results.append(result)
            show(len(results), "")
    timing = {"seconds": time.monotonic() - started, "workers": runner.workers}
    head = {"game": env.metadata["name"], "options": options, "seed": seed, "games": games}
    return {**head, **summarise(names, results), "timing": timing}


def schedule(seatings: Sequence[Seating], games: int, seed: int) -> Iterator[tuple[int, Seating]]:
    """Each game's deal and seating. A deal is played once in each seating."""
    for number in range(games):
        deal, seating = divmod(number, len(seatings))
        yield derive_seed(Purpose.EVALUATION, seed, deal), seatings[seating]


def play(env: TeeterEnv, games: Iterable[tuple[int, Seating]], runner: Runner) -> Iterator[Result]:
    options = env.options.model_dump(mode="json")
    tasks = (Matches(env.name, options, batch) for batch in in_tasks(games, _GAMES_PER_TASK))
    return chain.from_iterable(runner.map(play_matches, tasks))


def duel(
    env: TeeterEnv, pair: tuple[Entrant, Entrant], games: int, seed: int, runner: Runner
) -> Iterator[float]:
    """The first agent's points from each game. The two sit alternately, and then change places.

    In a game for one, each plays the same deals, and the higher score wins.
    """
    players = env.options.players
    seatings = [[pair[(seat + n) % 2] for seat in range(players)] for n in range(2)]
    if players == 1:
        results = play(env, schedule(seatings, 2 * games, seed), runner)
        both = zip(results, results, strict=True)
        return (float(1 + np.sign(a.scores[0] - b.scores[0])) / 2 for a, b in both)
    results = play(env, schedule(seatings, games, seed), runner)
    return (result.points(range(n % 2, players, 2)) for n, result in enumerate(results))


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
