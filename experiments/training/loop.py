"""Self-play: collect whole games from the league, update, and repeat."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TypeVar

import numpy as np

from teeter.agents.loading import Entrant
from teeter.configs.training import TrainingConfig
from teeter.envs.core.game import Game
from teeter.envs.core.progress import TRUNCATED, Result
from teeter.envs.errors import TimeIsUp
from teeter.experiments.evaluation.duels import duel, duel_points
from teeter.experiments.evaluation.playing import Fixture, play
from teeter.experiments.execution.runner import Runner, in_tasks
from teeter.experiments.execution.seeds import Purpose, derive_seed
from teeter.experiments.progress import OnProgress
from teeter.experiments.training.collector import Rollout, collect
from teeter.experiments.training.curves import CurveWriter
from teeter.experiments.training.imitation import demonstrate
from teeter.experiments.training.run import Callback, Run, TrainingInterrupted, Update
from teeter.experiments.training.run_folder import RunFolder
from teeter.experiments.training.start import Start
from teeter.experiments.training.state import RunState

Item = TypeVar("Item")


class Trainer:
    """One invocation. Each of its steps makes a new state, so any can be abandoned."""

    def __init__(
        self,
        config: TrainingConfig,
        folder: RunFolder,
        start: Start,
        runner: Runner,
        progress: OnProgress,
    ) -> None:
        self._config, self._folder, self._start, self._runner = config, folder, start, runner
        self._progress, self._done, self._note = progress, 0.0, ""
        self._started, self._limit = time.monotonic(), math.inf
        self._path = folder.path.absolute()
        self._seconds: defaultdict[str, float] = defaultdict(float)

    def train(self, seconds: float, callback: Callback | None) -> Run:
        """Train until `steps`, or until something stops it. The last whole update is saved."""
        config, folder, state, interrupted = self._config, self._folder, self._start.state, False
        if state.steps >= config.steps:  # The folder keeps the config that it got this far with.
            folder.save_weights(state, config)
            return self._run(state, interrupted)
        self._limit, self._runner.deadline = seconds, self._started + seconds
        folder.begin(config)
        folder.save(state, config)
        curves = CurveWriter(folder.events, state.steps + 1)
        try:
            if not state.begun:
                state = self._warm_start(state)
                folder.save(state, config)
            while state.steps < config.steps:
                updated, figures = self._update(state)
                curves.write(updated.steps, figures)
                state = updated  # Only now, so that the curves always reach what is saved.
                if config.is_checkpoint(state.updates):
                    folder.save(state, config)
                go_on = callback(Update(state.steps, state.updates, figures)) if callback else None
                if go_on is not None and not go_on:
                    break
        except TimeIsUp:  # The update under way is dropped, and a resumed run makes it again.
            pass
        except KeyboardInterrupt:
            interrupted = True
        finally:
            folder.save(state, config)
        if interrupted:
            raise TrainingInterrupted(self._run(state, interrupted))
        return self._run(state, interrupted)

    def _warm_start(self, state: RunState) -> RunState:
        config, game, learner = self._config, self._config.game_at(), self._start.learner
        if games := config.warm_start.imitation_games:
            teacher = self._start.agents[config.warm_start.teacher]
            self._note = f"imitating {teacher.name}"
            seeds = (derive_seed(Purpose.IMITATION, config.seed, n) for n in range(games))
            fixtures = (Fixture(seed, [teacher] * game.players) for seed in seeds)
            tasks = in_tasks(fixtures, config.collection.games_per_task)
            examples = list(self._in_time(self._runner.map(partial(demonstrate, game), tasks)))
            for agreement in self._in_time(learner.imitate(examples)):
                self._note = f"agrees with {teacher.name} in {agreement:.0%} of decisions"
            state = replace(state, policy=learner.snapshot())
        league = state.league.joined_by(state.policy, 0, config.league.pool_size)
        return replace(state, league=league, begun=True)

    def _update(self, state: RunState) -> tuple[RunState, dict[str, float]]:
        config, learner, began = self._config, self._start.learner, time.monotonic()
        variant = config.variant_at(state.updates)
        game = config.game_at(state.steps, variant)
        rollouts = self._collect(state, game)
        with self._timed("update"):
            figures = learner.update(rollouts, game.layout, state)
        decisions = sum(len(rollout.actions) for rollout in rollouts)
        policy, league, updates = learner.snapshot(), state.league, state.updates + 1
        for rollout in rollouts:
            if rollout.opponent is not None:
                league = league.after(rollout.opponent, rollout.points)
        if config.is_checkpoint(updates):
            league = league.joined_by(policy, updates, config.league.pool_size)
        state = RunState(policy, learner.moments(), league, True, state.steps + decisions, updates)
        played = _game_figures([rollout.result for rollout in rollouts], game)
        figures |= {f"variant_{variant}/{k}" if variant else k: v for k, v in played.items()}
        figures |= {f"against/{member.name}": member.beaten for member in league.fixed}
        figures["league/rating"] = league.rating
        figures["time/decisions_per_second"] = decisions / (time.monotonic() - began)
        if config.is_checkpoint(updates):
            figures |= self._baseline_wins(state)
        self._done = min(1, state.steps / config.steps)
        self._note = f"{state.steps:,} decisions, {played['game/turns']:.1f} turns a game"
        self._progress(self._done, self._note)
        return state, figures

    def _collect(self, state: RunState, game: Game) -> list[Rollout]:
        config, games = self._config, range(self._config.collection.games_per_update)
        seeds = (derive_seed(Purpose.TRAINING, config.seed, state.updates, n) for n in games)
        pairings = (state.league.pair(s, config.league, self._start.agents, game) for s in seeds)
        size = config.collection.group_size
        tasks = in_tasks(pairings, size * math.ceil(config.collection.games_per_task / size))
        work, busy = partial(collect, config, game, state.policy), time.process_time()
        with self._timed("collection"):
            collected = list(self._in_time(self._runner.map(work, tasks)))
        if not self._runner.is_inline:  # All that this process did meanwhile was send and receive.
            self._seconds["transfer"] += time.process_time() - busy
        for kind, seconds in chain(*(each.seconds.items() for each in collected)):
            self._seconds[kind] += seconds
        return [rollout for each in collected for rollout in each.rollouts]

    def _baseline_wins(self, state: RunState) -> dict[str, float]:
        """The share of games that the policy wins with its likeliest actions."""
        config, games, wins = self._config, self._config.checkpoints.baseline_games, {}
        game = Game(config.game, {k: v for k, v in config.options.items() if k != "max_turns"})
        if game.players == 1 or not games:
            return {}
        learner = Entrant("<learner>", state.policy)
        seed = derive_seed(Purpose.BASELINE, config.seed, state.updates)
        with self._timed("baselines"):
            for baseline in self._start.baselines:
                fixtures = duel([learner, baseline], game.players, games, seed)
                played = play(game, fixtures, self._runner, config.collection.group_size)
                points = duel_points(list(self._in_time(played)))
                wins[f"wins/{baseline.name}"] = points.count(1) / games
        return wins

    def _run(self, state: RunState, interrupted: bool) -> Run:
        config, seconds = self._config, time.monotonic() - self._started
        return Run(
            path=self._path,
            given_path=self._folder.path,
            architecture=state.policy.architecture,
            game=config.game_at(),
            steps=state.steps,
            updates=state.updates,
            games=state.updates * config.collection.games_per_update,
            rating=state.league.rating,
            against={member.name: member.beaten for member in state.league.fixed},
            finished=state.steps >= config.steps,
            interrupted=interrupted,
            timing={"seconds": seconds, "workers": self._runner.workers, **self._seconds},
        )

    def _in_time(self, items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            spent = (time.monotonic() - self._started) / self._limit
            self._progress(max(self._done, min(spent, 1)), self._note)
            if spent > 1:
                raise TimeIsUp
            yield item

    @contextmanager
    def _timed(self, work: str) -> Iterator[None]:
        started = time.monotonic()
        yield
        self._seconds[work] += time.monotonic() - started


def _game_figures(results: Sequence[Result], game: Game) -> dict[str, float]:
    outcomes = Counter(dict.fromkeys([*game.spec.rules.outcomes, TRUNCATED], 0))
    outcomes.update(result.outcome for result in results)
    return {
        "game/turns": float(np.mean([result.turns for result in results])),
        "game/score": float(np.mean([result.scores for result in results])),
        "game/first_seat_wins": float(np.mean([r.verdict(0) == "wins" for r in results])),
        **{f"outcome/{outcome}": count / len(results) for outcome, count in outcomes.items()},
    }
