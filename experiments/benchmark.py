"""Turns and decisions per CPU second, beside the yardstick."""

import sys
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any

from teeter.agents.loading import recipe
from teeter.envs.aec import TeeterEnv
from teeter.envs.physics import yardstick
from teeter.experiments.console import progress_bar
from teeter.experiments.matches import Purpose, decisions, derive_seed


class _Case:
    """One game, physics mode and player. Each round goes on with new deals."""

    def __init__(self, env: TeeterEnv, agent: str, seed: int) -> None:
        self.env, self.agent, self._seed = env, agent, seed
        self._games = self._turns = 0
        self._rates: list[tuple[float, float]] = []
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._counts: Counter[str] = Counter()

    def run(self, seconds: float) -> None:
        """Play whole games for at least this long. A turn counts even if it ends the game."""
        env, started = self.env, time.process_time()
        recipes = [recipe(self.agent, env)] * env.options.players
        turns = steps = 0
        self._mark = started
        while not steps or self._mark - started < seconds:
            self._games += 1
            played: set[int] = set()
            for action in decisions(
                env, recipes, derive_seed(Purpose.BENCHMARK, self._seed, self._games)
            ):
                self._charge("observe and choose" if played else "reset")
                played.add(env.game.progress.turn)
                env.step(action)
                self._charge(env.layout.moves[action].verb)
                steps += 1
            turns += len(played)
        self._turns += turns
        self._rates.append((turns / (self._mark - started), steps / (self._mark - started)))

    def summary(self, yardsticks: Sequence[float]) -> dict[str, Any]:
        turns, steps = zip(*self._rates, strict=True)
        ratios = [rate / baseline for rate, baseline in zip(turns, yardsticks, strict=True)]
        total = sum(self._seconds.values())
        return {
            "game": self.env.name,
            "physics": self.env.options.physics,
            "agent": self.agent,
            "games": self._games,
            "turns": self._turns,
            "turns_per_second": median(turns),
            "decisions_per_second": median(steps),
            "ratio": median(ratios),
            "ratio_range": [min(ratios), max(ratios)],
            "costs": {
                kind: {
                    "count": self._counts[kind],
                    "milliseconds": 1000 * seconds / self._counts[kind],
                    "share": seconds / total,
                }
                for kind, seconds in sorted(self._seconds.items(), key=lambda item: -item[1])
            },
        }

    def _charge(self, kind: str) -> None:
        now = time.process_time()
        self._seconds[kind] += now - self._mark
        self._counts[kind] += 1
        self._mark = now


def benchmark(
    games: Sequence[str], options: Mapping[str, Any], rounds: int, seconds: float, seed: int
) -> dict[str, Any]:
    """Each round runs the yardstick and then every case, so that a slow spell hits all alike."""
    modes = [options["physics"]] if "physics" in options else ["fast", "full"]
    cases = [
        _Case(TeeterEnv(game, **{**options, "physics": physics}), agent, seed)
        for game in games
        for physics in modes
        for agent in ("careful", "random")
    ]
    for game in games:  # Load the compiled code before any clock starts.
        _Case(TeeterEnv(game, **{**options, "physics": "fast"}), "random", seed).run(0)
    yardsticks = []
    with progress_bar("timing", rounds * len(cases)) as show:
        for round_ in range(rounds):
            yardsticks.append(yardstick.turns_per_second())
            for number, case in enumerate(cases):
                show(round_ * len(cases) + number, f"{case.env.name}, {case.agent}")
                case.run(seconds)
    timing = {
        "yardstick": median(yardsticks),
        "cases": [case.summary(yardsticks) for case in cases],
        "peak_megabytes": peak_megabytes(),
    }
    return {"games": list(games), "options": dict(options), "rounds": rounds, "timing": timing}


def peak_megabytes() -> float | None:
    if sys.platform == "win32":
        return None
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
