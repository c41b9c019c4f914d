"""Turns and decisions per CPU second, beside the yardstick."""

import sys
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.core.game import Game
from teeter.envs.core.registry import find_id
from teeter.envs.physics.modes import MODES
from teeter.experiments.evaluation.seating import line_up
from teeter.experiments.execution.seeds import Purpose, agent_seed, derive_seed
from teeter.experiments.measurement import yardstick
from teeter.experiments.progress import OnProgress


@dataclass(frozen=True)
class Cost:
    """Of one kind of work."""

    count: int
    milliseconds: float  # Each.
    share: float


@dataclass(frozen=True)
class Speed:
    """Of one case. Rates are medians of the rounds, and ratios are to the yardstick."""

    game: str
    physics: str
    agent: str
    games: int
    turns: int
    turns_per_second: float
    decisions_per_second: float
    ratio: float
    ratio_range: list[float]
    costs: dict[str, Cost]


@dataclass(frozen=True)
class Timing:
    yardstick: float
    cases: list[Speed]
    peak_megabytes: float | None


@dataclass(frozen=True)
class Benchmark:
    games: list[str]
    options: dict[str, Any]
    rounds: int
    timing: Timing


class _Case:
    """One game, physics mode and player, through PettingZoo. Each round goes on with new deals."""

    def __init__(self, game: Game, agent: str, seed: int) -> None:
        self.game, self.agent, self._seed = game, agent, seed
        self._games = self._turns = 0
        self._rates: list[tuple[float, float]] = []
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._counts: Counter[str] = Counter()

    def run(self, seconds: float) -> None:
        """Play whole games for at least this long. A turn counts even if it ends the game."""
        env, seating = TeeterEnv(self.game), line_up([self.agent], self.game)
        turns = steps = 0
        self._mark = started = time.process_time()
        while not steps or self._mark - started < seconds:
            self._games += 1
            env.reset(seed := derive_seed(Purpose.BENCHMARK, self._seed, self._games))
            agents = [each.factory(env, agent_seed(seed, n)) for n, each in enumerate(seating)]
            played: set[int] = set()
            while not env.match.is_over:
                action = agents[env.match.mover].act(env.last()[0])
                self._charge("observe and choose" if played else "reset")
                played.add(env.match.progress.turn)
                env.step(action)
                self._charge(env.layout.moves[action].verb)
                steps += 1
            turns += len(played)
        self._turns += turns
        self._rates.append((turns / (self._mark - started), steps / (self._mark - started)))

    def speed(self, yardsticks: Sequence[float]) -> Speed:
        turns, steps = zip(*self._rates, strict=True)
        ratios = [rate / baseline for rate, baseline in zip(turns, yardsticks, strict=True)]
        total, counts = sum(self._seconds.values()), self._counts
        return Speed(
            game=self.game.name,
            physics=self.game.options.physics,
            agent=self.agent,
            games=self._games,
            turns=self._turns,
            turns_per_second=median(turns),
            decisions_per_second=median(steps),
            ratio=median(ratios),
            ratio_range=[min(ratios), max(ratios)],
            costs={
                kind: Cost(counts[kind], 1000 * seconds / counts[kind], seconds / total)
                for kind, seconds in sorted(self._seconds.items(), key=lambda item: -item[1])
            },
        )

    def _charge(self, kind: str) -> None:
        now = time.process_time()
        self._seconds[kind] += now - self._mark
        self._counts[kind] += 1
        self._mark = now


def benchmark(
    games: Sequence[str],
    options: Mapping[str, Any],
    rounds: int,
    seconds: float,
    seed: int,
    progress: OnProgress,
) -> Benchmark:
    """Each round runs the yardstick and then every case, so that a slow spell hits all alike."""
    modes = [options["physics"]] if "physics" in options else list(MODES)
    cases = [
        _Case(Game(game, {**options, "physics": physics}), agent, seed)
        for game in games
        for physics in modes
        for agent in ("careful", "random")
    ]
    for game in games:  # Load the compiled code before any clock starts.
        for agent in ("careful", "random"):
            _Case(Game(game, {**options, "physics": "fast"}), agent, seed).run(0)
    yardsticks = []
    for round_ in range(rounds):
        yardsticks.append(yardstick.turns_per_second())
        for number, case in enumerate(cases):
            progress((round_ + number / len(cases)) / rounds, f"{case.game.name}, {case.agent}")
            case.run(seconds)
    speeds = [case.speed(yardsticks) for case in cases]
    timing = Timing(median(yardsticks), speeds, peak_megabytes())
    return Benchmark([find_id(game).name for game in games], dict(options), rounds, timing)


def peak_megabytes() -> float | None:
    if sys.platform == "win32":
        return None
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
