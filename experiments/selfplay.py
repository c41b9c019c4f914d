"""Self-play: collect whole games from the league, update, and repeat.

As a script, it is `teeter train`.
"""

import math
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from teeter.agents.loading import recipe
from teeter.agents.weights import Policy
from teeter.configs.training import TrainingConfig
from teeter.envs.aec import TRUNCATED, TeeterEnv
from teeter.envs.core.errors import InputError
from teeter.envs.registry import game_class
from teeter.experiments import tournament
from teeter.experiments.console import progress_bar
from teeter.experiments.matches import Entrant, Matches, Purpose, Result, derive_seed, line_up
from teeter.experiments.runner import Runner, in_tasks
from teeter.experiments.training.curves import CurveWriter
from teeter.experiments.training.imitation import demonstrate
from teeter.experiments.training.league import League
from teeter.experiments.training.learner import Learner
from teeter.experiments.training.rollouts import Collect, Rollout, collect
from teeter.experiments.training.run_folder import RunFolder
from teeter.experiments.training.state import RunState

Item = TypeVar("Item")


class _TimeIsUpError(Exception):
    """The update under way is dropped, and a resumed run makes it again."""


def train(
    config: TrainingConfig,
    folder: RunFolder,
    runner: Runner,
    minutes: float | None = None,
    resume: bool = False,
) -> dict[str, Any]:
    """Train until `config.steps`, the time is up, or Ctrl-C. The last whole update is saved."""
    run, interrupted = _Run(config, runner, minutes), False
    state = (folder.last_state(config) if resume else None) or run.first_state()
    run.prepare(state, folder)
    with folder.claimed(config, resume), progress_bar("training", 1) as run.show:
        folder.save(state, config, run.env)
        curves = CurveWriter(folder.events, state.steps + 1)
        try:
            if not state.begun:
                state = run.warm_start(state)
                folder.save(state, config, run.env)
            while state.steps < config.steps:
                state, figures = run.update(state)
                curves.write(state.steps, figures)
                if config.is_checkpoint(state.updates):
                    folder.save(state, config, run.env)
        except _TimeIsUpError:
            pass
        except KeyboardInterrupt:
            interrupted = True
        finally:
            folder.save(state, config, run.env)
    return {
        "game": run.env.metadata["name"],
        "policy": str(folder.policy),
        "steps": state.steps,
        "updates": state.updates,
        "games": state.updates * config.games_per_update,
        "rating": state.league.rating,
        "against": {member.name: member.beaten for member in state.league.fixed},
        "finished": state.steps >= config.steps,
        "interrupted": interrupted,
        "timing": {"seconds": run.elapsed, "workers": runner.workers, **run.seconds},
    }


class _Run:
    """One invocation. Each of its steps makes a new state, so any can be abandoned."""

    def __init__(self, config: TrainingConfig, runner: Runner, minutes: float | None) -> None:
        self._config, self._runner = config, runner
        self._started = time.monotonic()
        self._limit = math.inf if minutes is None else 60 * minutes
        self.env = TeeterEnv(config.game, **config.options)
        self._baselines: list[Entrant] = []
        self._teachers: list[Entrant] = []
        self.show: Callable[[float, str], None] = lambda done, note: None
        self.seconds: defaultdict[str, float] = defaultdict(float)
        self._done, self._note = 0.0, ""

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def first_state(self) -> RunState:
        config, env = self._config, self.env
        if config.opponents and env.options.players == 1:
            raise InputError("a game for one player has no seat for an opponent")
        league = League.of(config.opponents, env)
        if config.start_from is None:
            return RunState(Learner(config, env).weights(), {}, league)
        policy = recipe(config.start_from, env)
        if not isinstance(policy, Policy):
            raise InputError(f'start_from takes weights, and "{config.start_from}" has none')
        if policy.width != config.width:
            raise InputError(f"{config.start_from} has width {policy.width}, not {config.width}")
        return RunState(policy.arrays, {}, league)

    def prepare(self, state: RunState, folder: RunFolder) -> None:
        """Load the agents that are still needed, and try the state, before anything is written."""
        config, env = self._config, self.env
        kept = {member.name: member.entrant(env) for member in state.league.fixed}
        self._baselines = [kept.get(n) or Entrant(n, recipe(n, env)) for n in config.baselines]
        if not state.begun:
            self._teachers = line_up([config.teacher], env)
        try:
            Learner(self._config, self.env, state)
            for member in state.league.members:
                member.entrant(self.env).recipe(self.env, 0)
        except (RuntimeError, KeyError, TypeError):
            raise InputError(f"{folder.path}: its state is damaged, or does not fit") from None

    def warm_start(self, state: RunState) -> RunState:
        config = self._config
        if config.imitation_games:
            self._note = f"imitating {config.teacher}"
            games = range(config.imitation_games)
            deals = [
                (derive_seed(Purpose.IMITATION, config.seed, n), self._teachers) for n in games
            ]
            batches = in_tasks(deals, config.games_per_task)
            tasks = (Matches(config.game, config.options, batch) for batch in batches)
            examples = list(self._in_time(self._runner.map(demonstrate, tasks)))
            learner = Learner(config, self.env, state)
            for agreement in self._in_time(learner.imitate(examples)):
                self._note = f"agrees with {config.teacher} in {agreement:.0%} of decisions"
            state = replace(state, weights=learner.weights())
        league = state.league.joined_by(state.weights, 0, config.pool_size)
        return replace(state, league=league, begun=True)

    def update(self, state: RunState) -> tuple[RunState, dict[str, float]]:
        config, began = self._config, time.monotonic()
        env = TeeterEnv(config.game, **config.options_at(state.steps))
        rollouts = self._collect(state, env)
        with self._timed("update"):
            learner = Learner(config, env, state)
            figures = learner.update(rollouts, state.updates)
        decisions = sum(len(rollout.actions) for rollout in rollouts)
        weights, league, updates = learner.weights(), state.league, state.updates + 1
        for rollout in rollouts:
            if rollout.opponent is not None:
                league = league.after(rollout.opponent, rollout.points)
        if config.is_checkpoint(updates):
            league = league.joined_by(weights, updates, config.pool_size)
        state = RunState(weights, learner.moments(), league, True, state.steps + decisions, updates)
        figures |= _game_figures([rollout.result for rollout in rollouts], config.game)
        figures |= {f"against/{member.name}": member.beaten for member in league.fixed}
        figures["league/rating"] = league.rating
        figures["time/decisions_per_second"] = decisions / (time.monotonic() - began)
        if config.is_checkpoint(updates):
            figures |= self._baseline_wins(state)
        self._done = state.steps / config.steps
        self._note = f"{state.steps:,} decisions, {figures['game/turns']:.1f} turns a game"
        return state, figures

    def _baseline_wins(self, state: RunState) -> dict[str, float]:
        """The share of games that the policy wins with its likeliest actions."""
        config, wins = self._config, {}
        if self.env.options.players == 1 or not config.baseline_games:
            return {}
        whole_games = {name: value for name, value in config.options.items() if name != "max_turns"}
        env = TeeterEnv(config.game, **whole_games)
        learner = Entrant("<learner>", Policy(state.weights))
        seed = derive_seed(Purpose.BASELINE, config.seed, state.updates)
        with self._timed("baselines"):
            for baseline in self._baselines:
                pair = learner, baseline
                games = tournament.duel(env, pair, config.baseline_games, seed, self._runner)
                wins[f"wins/{baseline.name}"] = float(
                    np.mean([p == 1 for p in self._in_time(games)])
                )
        return wins

    def _collect(self, state: RunState, env: TeeterEnv) -> list[Rollout]:
        config, options = self._config, self._config.options_at(state.steps)
        games = range(config.games_per_update)
        seeds = [derive_seed(Purpose.TRAINING, config.seed, state.updates, n) for n in games]
        pairings = [state.league.pair(seed, config, env) for seed in seeds]
        batches = in_tasks(pairings, config.games_per_task)
        tasks = (Collect(config, options, state.weights, batch) for batch in batches)
        busy = time.process_time()
        with self._timed("collection"):
            rollouts = [*chain(*self._in_time(self._runner.map(collect, tasks)))]
        if not self._runner.is_inline:  # All that this process did meanwhile was send and receive.
            self.seconds["transfer"] += time.process_time() - busy
        for work, seconds in chain(*(rollout.seconds.items() for rollout in rollouts)):
            self.seconds[work] += seconds
        return rollouts

    def _in_time(self, items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            self.show(max(self._done, self.elapsed / self._limit), self._note)
            if self.elapsed > self._limit:
                raise _TimeIsUpError
            yield item

    @contextmanager
    def _timed(self, work: str) -> Iterator[None]:
        started = time.monotonic()
        yield
        self.seconds[work] += time.monotonic() - started


def _game_figures(results: Sequence[Result], game: str) -> dict[str, float]:
    outcomes = Counter(dict.fromkeys([*game_class(game).OUTCOMES, TRUNCATED], 0))
    outcomes.update(result.outcome for result in results)
    return {
        "game/turns": float(np.mean([result.turns for result in results])),
        "game/score": float(np.mean([result.scores for result in results])),
        "game/first_seat_wins": float(np.mean([r.verdict(0) == "wins" for r in results])),
        **{f"outcome/{outcome}": count / len(results) for outcome, count in outcomes.items()},
    }


if __name__ == "__main__":
    from teeter.experiments.cli import main

    sys.exit(main(["train", *sys.argv[1:]]))
