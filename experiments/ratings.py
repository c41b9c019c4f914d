"""A round robin, and ratings from it."""

import os
import time
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import choix
import numpy as np
from scipy.stats import beta

from teeter.agents.loading import recipe
from teeter.agents.weights import CHECKPOINTS
from teeter.envs.aec import TeeterEnv
from teeter.envs.core.arrays import Floats
from teeter.envs.core.errors import InputError
from teeter.experiments.console import progress_bar
from teeter.experiments.matches import Entrant
from teeter.experiments.runner import Runner
from teeter.experiments.tournament import duel

MAX_AGENTS = 64
# Of a folder of checkpoints, this many play, evenly spaced from the first to the last.
CHECKPOINTS_ENTERED = 6
# Elo points for each factor of e in the odds.
_ELO = 400 / np.log(10)
# Jeffreys' prior: each pair starts with half a win each way, so that a clean sweep is finite.
_PRIOR = 0.5
_DRAWS = 400


def with_checkpoints(names: Sequence[str]) -> list[str]:
    """The names, with each run's folder of checkpoints replaced by some of its files."""
    entered = []
    for name in names:
        folder = Path(os.path.expanduser(name))
        files = sorted(folder.glob("[!.]*.safetensors")) if folder.name == CHECKPOINTS else []
        picks = np.linspace(0, len(files) - 1, min(len(files), CHECKPOINTS_ENTERED)).round()
        entered += [str(files[int(pick)]) for pick in picks] or [name]
    return entered


def round_robin(
    env: TeeterEnv, names: Sequence[str], games: int, seed: int, runner: Runner
) -> dict[str, Any]:
    """Every pair plays `games` games, on the same deals."""
    if not 2 <= len(names) <= MAX_AGENTS:
        raise InputError(f"a round robin takes 2 to {MAX_AGENTS} agents, not {len(names)}")
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f'agent "{twice[0]}" is entered twice in the round robin')
    entrants = [Entrant(name, recipe(name, env)) for name in names]
    pairs, started = list(combinations(range(len(names)), 2)), time.monotonic()
    wins, draws = np.zeros((2, len(names), len(names)), int)
    with progress_bar("playing", games * len(pairs)) as show:
        for number, (a, b) in enumerate(pairs):
            played = duel(env, (entrants[a], entrants[b]), games, seed, runner)
            for done, points in enumerate(played, 1):
                wins[a, b] += points == 1
                wins[b, a] += points == 0
                draws[[a, b], [b, a]] += points == 0.5
                show(number * games + done, "")
    return {
        "game": env.metadata["name"],
        "options": env.options.model_dump(mode="json"),
        "seed": seed,
        "games_a_pair": games,
        "ratings": [
            {"name": name, **rating}
            for name, rating in zip(names, rate(wins + draws / 2, seed), strict=True)
        ],
        "wins": wins.tolist(),
        "draws": draws.tolist(),
        "timing": {"seconds": time.monotonic() - started, "workers": runner.workers},
    }


def rate(points: Floats, seed: int = 0) -> list[dict[str, Any]]:
    """Bradley-Terry ratings in Elo, with a mean of 0, from what each row took off each column.

    The 95 % intervals come from refitting on draws of each pair's true share of the points.
    """
    taken = (points + _PRIOR) * (1 - np.eye(len(points)))
    upper, games = np.triu_indices(len(points), 1), taken + taken.T
    chance, fits = np.random.default_rng(seed), []
    for _ in range(_DRAWS):
        share = np.zeros_like(taken)
        share[upper] = beta.rvs(taken[upper], taken.T[upper], random_state=chance).clip(
            1e-6, 1 - 1e-6
        )
        share.T[upper] = 1 - share[upper]
        fits.append(_fit(share * games))
    intervals = np.percentile(fits, [2.5, 97.5], axis=0).T.tolist()
    return [
        {"rating": r, "interval": i} for r, i in zip(_fit(taken).tolist(), intervals, strict=True)
    ]


def _fit(taken: Floats) -> Floats:
    ratings: Floats = _ELO * choix.ilsr_pairwise_dense(taken, max_iter=10_000, tol=1e-6)
    return ratings
