"""Whether skill that was learned in a game's own physics mode holds on `full`.

python -m teeter.experiments.studies.transfer GAME [SEEDS] [WORKERS]
"""

import sys

import numpy as np
from scipy import stats

from teeter.envs.core.game import Game
from teeter.experiments.evaluation.playing import play
from teeter.experiments.execution.runner import Runner
from teeter.experiments.studies.shared import alternating


def main(game: str, seeds: int = 200, workers: int | None = None) -> None:
    """`trained` plays `careful` once in each mode on each seed, in alternate seats."""
    wins, usual = [], Game(game).options.physics
    with Runner(workers) as runner:
        for physics in (usual, "full"):
            chosen = Game(game, {"physics": physics})
            results = play(chosen, alternating(chosen, ["trained", "careful"], seeds, 1), runner)
            wins.append([100.0 * (r.verdict(n % 2) == "wins") for n, r in enumerate(results)])
    own, full = np.array(wins)
    change, error = np.mean(full - own), stats.t.ppf(0.975, seeds - 1) * stats.sem(full - own)
    print(f"{game}, {seeds} seeds: wins {own.mean():.1f} % on {usual}, {full.mean():.1f} % on full")
    print(
        f"Full less {usual}: {change:+.1f} points ({change - error:+.1f} to {change + error:+.1f})"
    )


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
