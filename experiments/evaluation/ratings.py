"""Duels, the round robin that is made of them, and ratings from it."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations
from typing import Any

import choix
import numpy as np
from scipy.stats import beta

from teeter.agents.entrants import Entrant
from teeter.envs.arrays import Floats, Ints
from teeter.experiments.evaluation.results import Evaluation, GameRecord
from teeter.experiments.evaluation.seating import Fixture, alternations, schedule

# Elo points for each factor of e in the odds.
_ELO = 400 / np.log(10)
# Jeffreys' prior: each pair starts with half a win each way, so that a clean sweep is finite.
_PRIOR = 0.5
_DRAWS = 400


def meetings(agents: int) -> list[tuple[int, int]]:
    """Each pair of a round robin. In an odd number of games, its first agent starts more often.

    So each agent comes first in half of its pairs, or the order of entry would decide the ratings.
    """
    return [(a, b) if (b - a) % 2 else (b, a) for a, b in combinations(range(agents), 2)]


def duel(pair: Sequence[Entrant], players: int, games: int, seed: int) -> Iterator[Fixture]:
    """The two sit alternately, and then change places. In a game for one, each plays every deal."""
    return schedule(alternations(pair, players), 2 * games if players == 1 else games, seed)


def duel_points(records: Sequence[GameRecord]) -> list[float]:
    """The first agent's points from a duel's games. In a game for one, the higher score wins."""
    players = len(records[0].seats)
    if players == 1:
        both = zip(records[::2], records[1::2], strict=True)
        return [float(1 + np.sign(a.scores[0] - b.scores[0])) / 2 for a, b in both]
    return [record.points(range(n % 2, players, 2)) for n, record in enumerate(records)]


class RoundRobin(Evaluation):
    """Its games are the duels of each pair of `names` in turn, all on the same deals."""

    @cached_property
    def statistics(self) -> dict[str, Any]:
        wins, draws = self._wins_and_draws
        ratings = zip(self.names, rate(wins + draws / 2, self.seed), strict=True)
        return {
            "games_a_pair": self.games_a_pair,
            "ratings": [{"name": name, **rating} for name, rating in ratings],
            "wins": wins.tolist(),
            "draws": draws.tolist(),
        }

    @property
    def games_a_pair(self) -> int:
        wins, draws = self._wins_and_draws
        return int(wins[0, 1] + wins[1, 0] + draws[0, 1])

    @property
    def point_shares(self) -> Floats:
        """The share of the points that each row took off each column, with a half for a draw."""
        wins, draws = self._wins_and_draws
        return np.where(np.eye(len(wins)), np.nan, (wins + draws / 2) / self.games_a_pair)

    def table(self) -> list[list[Any]]:
        entries = zip(self.statistics["ratings"], self.point_shares.tolist(), strict=True)
        rows = ([e["name"], e["rating"], *e["interval"], *shares] for e, shares in entries)
        return [["agent", "rating", "low", "high", *self.names], *rows]

    def standings(self) -> list[str]:
        words = "Elo {:+.0f} ({:+.0f} to {:+.0f})"
        return [words.format(e["rating"], *e["interval"]) for e in self.statistics["ratings"]]

    @cached_property
    def _wins_and_draws(self) -> tuple[Ints, Ints]:
        pairs = meetings(len(self.names))
        wins, draws = np.zeros((2, len(self.names), len(self.names)), np.intp)
        each = len(self.games) // len(pairs)
        for number, (a, b) in enumerate(pairs):
            points = duel_points(self.games[number * each : (number + 1) * each])
            wins[a, b], wins[b, a] = points.count(1), points.count(0)
            draws[a, b] = draws[b, a] = points.count(0.5)
        return wins, draws


def rate(points: Floats, seed: int = 0) -> list[dict[str, Any]]:
    """Bradley-Terry ratings in Elo, with a mean of 0, from what each row took off each column.

    The 95 % intervals come from refitting on draws of each pair's true share of the points.
    """
    taken = (points + _PRIOR) * (1 - np.eye(len(points)))
    upper, games = np.triu_indices(len(points), 1), taken + taken.T
    rng, fits = np.random.default_rng(seed), []
    for _ in range(_DRAWS):
        share = np.zeros_like(taken)
        share[upper] = beta.rvs(taken[upper], taken.T[upper], random_state=rng).clip(1e-6, 1 - 1e-6)
        share.T[upper] = 1 - share[upper]
        fits.append(_fit(share * games))
    intervals = np.percentile(fits, [2.5, 97.5], axis=0).T.tolist()
    return [
        {"rating": r, "interval": i} for r, i in zip(_fit(taken).tolist(), intervals, strict=True)
    ]


def _fit(taken: Floats) -> Floats:
    ratings: Floats = _ELO * choix.ilsr_pairwise_dense(taken, max_iter=10_000, tol=1e-6)
    return ratings
