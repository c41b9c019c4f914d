"""Rates, ratings and their 95 % intervals. scipy is slow to load, so each function imports it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.core.progress import VERDICTS, Result

CONFIDENCE = 0.95
# Elo points for each factor of e in the odds.
_ELO = 400 / np.log(10)
# Jeffreys' prior: each pair starts with half a win each way, so that a clean sweep is finite.
_PRIOR = 0.5
_REFITS = 400
# A few deals say little about their spread, so this many more count as if of independent games.
_PRIOR_DEALS = 4


def wilson(points: float, games: int) -> list[float]:
    """Wilson's interval for a share of the points, of which a draw is worth a half."""
    from scipy.stats import binomtest, norm

    # scipy takes only whole counts. The interval depends on the share and on z² / games alone, so
    # it is the same for twice the games at twice the z².
    z = np.sqrt(2) * norm.ppf((1 + CONFIDENCE) / 2)
    low, high = binomtest(round(2 * points), 2 * games).proportion_ci(1 - 2 * norm.sf(z), "wilson")
    return [float(low), float(high)]


def share(count: int, total: int) -> dict[str, Any]:
    """A count, its rate and the rate's interval."""
    if not total:
        return {"count": 0, "rate": None, "interval": [0.0, 1.0]}
    return {"count": count, "rate": count / total, "interval": wilson(count, total)}


def over_deals(points: Sequence[float], deals: Sequence[int]) -> list[float]:
    """The interval of the share of the points, where the games of one deal are not independent.

    It is Jeffreys' interval for as many independent games as would give the spread that the deals
    show. That is fewer games if a deal favours an agent, and more if it favours a seat.
    """
    from scipy.stats import beta, norm, t

    games, mean = len(points), float(np.mean(points))
    misses = np.bincount(np.unique(deals, return_inverse=True)[1], np.subtract(points, mean))
    count, independent = len(misses), games * mean * (1 - mean)
    freedom, effective = count - 1 + _PRIOR_DEALS, float(games)
    if independent:
        effective *= freedom / (count * float(misses @ misses) / independent + _PRIOR_DEALS)
    # The spread is only an estimate, as in Student's interval.
    effective *= float(norm.interval(CONFIDENCE)[1] / t.interval(CONFIDENCE, freedom)[1]) ** 2
    low, high = beta.interval(CONFIDENCE, effective * mean + 0.5, effective * (1 - mean) + 0.5)
    return [float(low) if mean > 0 else 0.0, float(high) if mean < 1 else 1.0]


def performance(
    share: float, interval: Sequence[float], games: int, rivals: Sequence[float]
) -> dict[str, Any]:
    """The Elo at which a player expects this share from as many games against each rival.

    A clean sweep counts as half a point short of one, and its interval has an open end, None.
    """
    from scipy.optimize import brentq
    from scipy.special import expit

    def elo(wanted: float) -> float:
        return float(
            brentq(lambda r: expit(np.subtract(r, rivals) / _ELO).mean() - wanted, -1e4, 1e4)
        )

    ends = [elo(end) if 0 < end < 1 else None for end in interval]
    return {"elo": elo(min(max(share, 0.5 / games), 1 - 0.5 / games)), "interval": ends}


def mean_rating(ratings: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Of independent ratings. Their distances to each end of the interval add in squares."""
    elos = np.array([rating["elo"] for rating in ratings])
    ends = np.array([rating["interval"] for rating in ratings], float).T
    reach = np.linalg.norm(ends - elos, axis=1) / len(elos) * [-1, 1]
    interval = [None if np.isnan(end) else end for end in (elos.mean() + reach).tolist()]
    return {"elo": float(elos.mean()), "interval": interval}


def across_runs(shares: Floats, games: int, rivals_vary: bool) -> list[float] | None:
    """The interval of the share that a group's runs take on average. One run cannot give any.

    `shares` has a row for each run and a column for each rival, from this many games a pair. The
    interval is Student's over the runs' means, or Welch's if the rivals are runs too. A few runs
    may score alike by chance, so it is never narrower than Wilson's over all the games.
    """
    from scipy.stats import ttest_1samp, ttest_ind

    sides = [shares.mean(axis=1), shares.mean(axis=0)] if rivals_vary else [shares.mean(axis=1)]
    if min(map(len, sides)) < 2:
        return None
    # Only the spread matters here, and scipy warns of numbers that are nearly all the same.
    spreads, reach = [(side - side[0]).round(12) for side in sides], 0.0
    if any(spread.any() for spread in spreads):
        ours, theirs = spreads[0], spreads[-1]
        test = ttest_ind(ours, theirs, equal_var=False) if rivals_vary else ttest_1samp(ours, 0)
        low, high = test.confidence_interval(CONFIDENCE)
        reach = float(high - low) / 2
    mean, (low, high) = float(shares.mean()), wilson(shares.sum() * games, shares.size * games)
    return [max(min(mean - reach, low), 0.0), min(max(mean + reach, high), 1.0)]


def rate(points: Floats, seed: int = 0) -> list[dict[str, Any]]:
    """Bradley-Terry ratings in Elo, with a mean of 0, from what each row took off each column.

    The intervals come from refitting on draws of each pair's true share of the points.
    """
    from choix import ilsr_pairwise_dense
    from scipy.stats import beta

    def fit(taken: Floats) -> Any:
        return _ELO * ilsr_pairwise_dense(taken, max_iter=10_000, tol=1e-6)

    taken = (points + _PRIOR) * (1 - np.eye(len(points)))
    upper, games = np.triu_indices(len(points), 1), taken + taken.T
    size, rng = (_REFITS, len(upper[0])), np.random.default_rng(seed)
    fits, shares = [], np.zeros_like(taken)
    for drawn in beta(taken[upper], taken.T[upper]).rvs(size, rng).clip(1e-6, 1 - 1e-6):
        shares[upper], shares.T[upper] = drawn, 1 - drawn
        fits.append(fit(shares * games))
    intervals = np.quantile(fits, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], axis=0).T
    return [
        {"rating": rating, "interval": interval}
        for rating, interval in zip(fit(taken).tolist(), intervals.tolist(), strict=True)
    ]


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
        "games": len(results),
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


def _record(played: Sequence[tuple[Result, int]]) -> dict[str, Any]:
    verdicts = Counter(result.verdict(seat) for result, seat in played)
    scores = [result.scores[seat] for result, seat in played]
    return {
        "games": len(played),
        **{kind: share(verdicts[kind], len(played)) for kind in VERDICTS},
        "mean_score": float(np.mean(scores)) if scores else None,
        "best_score": max(scores, default=None),
    }
