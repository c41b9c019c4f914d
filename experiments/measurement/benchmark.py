"""Decisions and turns per CPU second, beside `Ant-v5` and the yardstick."""

import sys
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from statistics import median
from typing import Any, NamedTuple

from teeter.agents.loading import resolve_agents
from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.core.game import Game
from teeter.envs.errors import InputError
from teeter.envs.physics.modes import MODES
from teeter.experiments.execution.seeds import Purpose, agent_seed, derive_seed
from teeter.experiments.measurement import yardstick
from teeter.experiments.measurement.training_speed import time_training
from teeter.experiments.progress import OnProgress

SCRIPTS = ("careful", "random")


class _Round(NamedTuple):
    turns: int
    decisions: int
    seconds: float
    agent_seconds: float  # Which are among them.


class _Case:
    """One game, physics mode and player, through PettingZoo. Each round goes on with new deals."""

    def __init__(self, game: Game, agent: str, seed: int, is_default: bool = True) -> None:
        """`is_default` says whether the game has this physics with the user's options."""
        self.game, self.agent, self._seed, self.is_default = game, agent, seed, is_default
        self._games = 0
        self._rounds: list[_Round] = []
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._counts: Counter[str] = Counter()

    def warm_up(self) -> None:
        """Load the compiled code before any clock starts. The other modes add little to it."""
        brief = {} if self.is_default else {"max_turns": 2}
        _Case(Game(self.game.id, self.game.stored_options() | brief), self.agent, self._seed).run(0)

    def run(self, seconds: float) -> None:
        """Play whole games for at least this long. A turn counts even if it ends the game."""
        env = TeeterEnv(self.game)
        seating = resolve_agents([self.agent] * self.game.players, self.game)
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

    def speed(self, ants: Sequence[float], yardsticks: Sequence[float]) -> dict[str, Any]:
        """Rates and ratios are medians of the rounds."""
        rounds, total, counts = self._rounds, sum(self._seconds.values()), self._counts
        turns = [each.turns / each.seconds for each in rounds]
        alone = [each.decisions / (each.seconds - each.agent_seconds) for each in rounds]
        ratios = [rate / baseline for rate, baseline in zip(turns, yardsticks, strict=True)]
        ant_ratios = [rate / ant for rate, ant in zip(alone, ants, strict=True)]
        costs = {}
        for kind, seconds in sorted(self._seconds.items(), key=lambda item: -item[1]):
            mean = 1000 * seconds / counts[kind]
            costs[kind] = {"count": counts[kind], "milliseconds": mean, "share": seconds / total}
        return {
            "game": self.game.name,
            "physics": self.game.options.physics,
            "agent": self.agent,
            "games": self._games,
            "turns": sum(each.turns for each in rounds),
            "is_default": self.is_default,
            # For the environment alone: reset, observe and step. The ratio is to `Ant-v5`'s steps.
            "environment_decisions_per_second": median(alone),
            "ant_ratio": median(ant_ratios),
            "ant_ratio_range": [min(ant_ratios), max(ant_ratios)],
            # What the agent itself takes for each decision.
            "agent_milliseconds": median(1000 * r.agent_seconds / r.decisions for r in rounds),
            # With the agent's time. The ratio is of turns, to the yardstick's.
            "turns_per_second": median(turns),
            "decisions_per_second": median(each.decisions / each.seconds for each in rounds),
            "ratio": median(ratios),
            "ratio_range": [min(ratios), max(ratios)],
            "costs": costs,
        }

    def _charge(self, kind: str) -> None:
        now = time.process_time()
        self._seconds[kind] += now - self._mark
        self._counts[kind] += 1
        self._mark = now


def benchmark(
    names: Sequence[str],
    options: Mapping[str, Any],
    rounds: int,
    seconds: float,
    seed: int,
    progress: OnProgress,
    training: bool,
) -> dict[str, Any]:
    """Each round runs the baselines and every case, so that a slow spell hits all alike."""
    games, yardsticks = [Game(name, options) for name in names], []
    cases = {game: _cases(game, options, seed) for game in games}
    ants: dict[Game, list[float]] = {game: [] for game in games}
    for case in chain(*cases.values()):
        case.warm_up()
    for round_ in range(rounds):
        yardsticks.append(yardstick.turns_per_second())
        for number, game in enumerate(games):
            progress((round_ + number / len(games)) / rounds / (1 + training), game.name)
            ants[game].append(yardstick.ant_steps_per_second())
            # The default mode goes first, nearest to the ant that it is compared with.
            for case in sorted(cases[game], key=lambda case: not case.is_default):
                case.run(seconds)
    # Training comes last, since it loads torch, which is no part of the games' memory.
    megabytes, trained, each = peak_megabytes(), [], 0.5 / len(games)
    for number, game in enumerate(games if training else ()):
        part = _share_of(progress, 0.5 + number * each, each)
        trained.append(time_training(game, options, rounds, seconds, seed, part))
    timing = {
        "ant": median(chain(*ants.values())),
        "yardstick": median(yardsticks),
        "cases": [case.speed(ants[game], yardsticks) for game in games for case in cases[game]],
        "training": trained,
        "peak_megabytes": megabytes,
    }
    asked = {"games": [game.name for game in games], "options": dict(options), "rounds": rounds}
    return asked | {"timing": timing}


def _cases(game: Game, options: Mapping[str, Any], seed: int) -> list[_Case]:
    """The shipped policy plays only in the game's own mode, as it does in training."""
    default, shipped = game.options.physics, ["trained"] * _has_a_policy(game)
    return [
        _Case(Game(game.id, {**options, "physics": physics}), agent, seed, physics == default)
        for physics in ([default] if "physics" in options else sorted(MODES))
        for agent in (*SCRIPTS, *shipped * (physics == default))
    ]


def _has_a_policy(game: Game) -> bool:
    """A user's game may have none, and the shipped one does not fit all options."""
    try:
        resolve_agents(["trained"], game)
    except InputError:
        return False
    return True


def _share_of(progress: OnProgress, first: float, size: float) -> OnProgress:
    return lambda done, note: progress(first + size * done, note)


def peak_megabytes() -> float | None:
    if sys.platform == "win32":
        return None
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
