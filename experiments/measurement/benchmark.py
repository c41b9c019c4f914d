"""Decisions and turns per CPU second, beside `Ant-v5` and the yardstick."""

import sys
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any, NamedTuple

from teeter.agents.loading import resolve_agents
from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.core.game import Game
from teeter.envs.physics.modes import MODES
from teeter.experiments.evaluation.playing import line_up
from teeter.experiments.execution.seeds import Purpose, agent_seed, derive_seed
from teeter.experiments.measurement import yardstick
from teeter.experiments.measurement.training_speed import TrainingSpeed, time_training
from teeter.experiments.progress import OnProgress

AGENTS = ("careful", "random")


@dataclass(frozen=True)
class Cost:
    """Of one kind of work."""

    count: int
    milliseconds: float  # Each.
    share: float


@dataclass(frozen=True)
class Speed:
    """Of one case. Rates and ratios are medians of the rounds."""

    game: str
    physics: str
    agent: str
    games: int
    turns: int
    # Whether its physics is the one that the game has with these options.
    is_default: bool
    # For the environment alone: reset, observe and step. The ratio is to the steps of `Ant-v5`.
    environment_decisions_per_second: float
    ant_ratio: float
    ant_ratio_range: list[float]
    # What the agent itself takes for each decision.
    agent_milliseconds: float
    # With the agent's time. The ratio is of turns, to the yardstick's.
    turns_per_second: float
    decisions_per_second: float
    ratio: float
    ratio_range: list[float]
    costs: dict[str, Cost]


@dataclass(frozen=True)
class Timing:
    ant: float  # Steps per CPU second.
    yardstick: float
    cases: list[Speed]
    training: list[TrainingSpeed]
    peak_megabytes: float | None


@dataclass(frozen=True)
class Benchmark:
    games: list[str]
    options: dict[str, Any]
    rounds: int
    timing: Timing


class _Round(NamedTuple):
    turns: int
    decisions: int
    seconds: float
    agent_seconds: float  # Which are among them.


class _Case:
    """One game, physics mode and player, through PettingZoo. Each round goes on with new deals."""

    def __init__(self, game: Game, agent: str, seed: int, is_default: bool = True) -> None:
        self.game, self.agent, self._seed, self.is_default = game, agent, seed, is_default
        self._games = 0
        self._rounds: list[_Round] = []
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._counts: Counter[str] = Counter()

    def run(self, seconds: float) -> None:
        """Play whole games for at least this long. A turn counts even if it ends the game."""
        env, seating = (
            TeeterEnv(self.game),
            line_up(resolve_agents([self.agent], self.game), self.game),
        )
        turns, steps, thinking = 0, 0, 0.0
        self._mark = started = time.process_time()
        while not steps or self._mark - started < seconds:
            self._games += 1
            env.reset(seed := derive_seed(Purpose.BENCHMARK, self._seed, self._games))
            dealt = time.process_time()
            agents = [each.factory(env, agent_seed(seed, n)) for n, each in enumerate(seating)]
            thinking += time.process_time() - dealt
            played: set[int] = set()
            while not env.match.is_over:
                observation, asked = env.last()[0], time.process_time()
                action = agents[env.match.mover].act(observation)
                self._charge("observe and choose" if played else "reset")
                thinking += self._mark - asked
                played.add(env.match.progress.turn)
                env.step(action)
                self._charge(env.layout.moves[action].verb)
                steps += 1
            turns += len(played)
        self._rounds.append(_Round(turns, steps, self._mark - started, thinking))

    def speed(self, ants: Sequence[float], yardsticks: Sequence[float]) -> Speed:
        rounds, total, counts = self._rounds, sum(self._seconds.values()), self._counts
        turns = [each.turns / each.seconds for each in rounds]
        alone = [each.decisions / (each.seconds - each.agent_seconds) for each in rounds]
        ratios = [rate / baseline for rate, baseline in zip(turns, yardsticks, strict=True)]
        ant_ratios = [rate / ant for rate, ant in zip(alone, ants, strict=True)]
        return Speed(
            game=self.game.name,
            physics=self.game.options.physics,
            agent=self.agent,
            games=self._games,
            turns=sum(each.turns for each in rounds),
            is_default=self.is_default,
            environment_decisions_per_second=median(alone),
            ant_ratio=median(ant_ratios),
            ant_ratio_range=[min(ant_ratios), max(ant_ratios)],
            agent_milliseconds=median(1000 * r.agent_seconds / r.decisions for r in rounds),
            turns_per_second=median(turns),
            decisions_per_second=median(each.decisions / each.seconds for each in rounds),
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


class _GameCases:
    """All that is timed for one game, with `Ant-v5` just before it in each round."""

    def __init__(self, name: str, options: Mapping[str, Any], seed: int) -> None:
        self.game, self._seed = Game(name, options), seed
        default = self.game.options.physics
        self.cases = [
            _Case(Game(name, {**options, "physics": physics}), agent, seed, physics == default)
            for physics in ([default] if "physics" in options else sorted(MODES))
            for agent in AGENTS
        ]
        self.ants: list[float] = []

    def warm_up(self) -> None:
        """Load the compiled code before any clock starts. The other modes add little to it."""
        for case in self.cases:
            brief = {} if case.is_default else {"max_turns": 2}
            game = Game(case.game.id, case.game.stored_options() | brief)
            _Case(game, case.agent, self._seed).run(0)


def benchmark(
    games: Sequence[str],
    options: Mapping[str, Any],
    rounds: int,
    seconds: float,
    seed: int,
    progress: OnProgress,
    training: bool = True,
) -> Benchmark:
    """Each round runs the baselines and every case, so that a slow spell hits all alike."""
    groups, yardsticks = [_GameCases(game, options, seed) for game in games], []
    for group in groups:
        group.warm_up()
    for round_ in range(rounds):
        yardsticks.append(yardstick.turns_per_second())
        for number, group in enumerate(groups):
            progress((round_ + number / len(groups)) / rounds / (1 + training), group.game.name)
            group.ants.append(yardstick.ant_steps_per_second())
            # The default mode goes first, nearest to the ant that it is compared with.
            for case in sorted(group.cases, key=lambda case: not case.is_default):
                case.run(seconds)
    speeds = [case.speed(group.ants, yardsticks) for group in groups for case in group.cases]
    ants, megabytes = [ant for group in groups for ant in group.ants], peak_megabytes()
    # Training comes last, since it loads torch, which is no part of the games' memory.
    trained, each = [], 0.5 / len(groups)
    for number, group in enumerate(groups if training else ()):
        part = _share_of(progress, 0.5 + number * each, each)
        trained.append(time_training(group.game, options, rounds, seconds, seed, part))
    timing = Timing(median(ants), median(yardsticks), speeds, trained, megabytes)
    return Benchmark([group.game.name for group in groups], dict(options), rounds, timing)


def _share_of(progress: OnProgress, first: float, size: float) -> OnProgress:
    return lambda done, note: progress(first + size * done, note)


def peak_megabytes() -> float | None:
    if sys.platform == "win32":
        return None
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
