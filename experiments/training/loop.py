"""The run: play games from the league, let the algorithm learn from them, save, and repeat."""

import logging
import math
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TypeGuard, TypeVar

import numpy as np

from teeter.agents.loading import Entrant
from teeter.agents.networks.torch_calls import torch_threads
from teeter.configs.training import TrainingConfig
from teeter.envs.adapters.lockstep import Play
from teeter.envs.arrays import Arrays
from teeter.envs.core.game import Game
from teeter.envs.core.progress import TRUNCATED, Result
from teeter.envs.errors import SimulationError, TimeIsUp
from teeter.experiments.evaluation.duels import duel
from teeter.experiments.evaluation.playing import Fixture, game_record, play_fixtures
from teeter.experiments.execution.runner import Runner, in_tasks
from teeter.experiments.execution.seeds import Purpose, derive_seed
from teeter.experiments.progress import OnProgress
from teeter.experiments.training.algorithm import Learned, find_algorithm
from teeter.experiments.training.curves import CurveWriter
from teeter.experiments.training.episodes import (
    TrainingGame,
    collect,
    demonstration,
    joined,
    or_error,
)
from teeter.experiments.training.imitation import imitate
from teeter.experiments.training.league import Agents
from teeter.experiments.training.learner import Learner
from teeter.experiments.training.run import Callback, Run, TrainingInterrupted, Update
from teeter.experiments.training.run_folder import RunFolder
from teeter.experiments.training.start import try_agents
from teeter.experiments.training.state import RunState

# A game that cannot be simulated is dropped. The run stops once that is half of this many in a row.
RECENT_GAMES = 20

Item = TypeVar("Item")


class Trainer:
    """One invocation. Each of its steps makes a new state, so any can be abandoned."""

    def __init__(
        self,
        config: TrainingConfig,
        folder: RunFolder,
        state: RunState,
        agents: Agents,
        runner: Runner,
        progress: OnProgress,
    ) -> None:
        """It checks the learner and the agents, and writes nothing yet."""
        self._config, self._folder, self._runner = config, folder, runner
        self._first_state, self._agents = state, agents
        with torch_threads(config.network.threads):
            self._learner = Learner(config, state)
            self._algorithm = find_algorithm(config.algorithm)(config, self._learner)
        self._baselines = try_agents(config, state, agents, runner)
        self._progress, self._done, self._note = progress, 0.0, ""
        self._started, self._limit = time.monotonic(), math.inf
        self._path = folder.path.absolute()
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._dropped, self._were_dropped = state.dropped, deque[bool](maxlen=RECENT_GAMES)

    def train(self, seconds: float, callback: Callback | None) -> Run:
        """Train until `steps`, or until something stops it. The last whole update is saved."""
        config, folder, state, interrupted = self._config, self._folder, self._first_state, False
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
        config, game, learner = self._config, self._config.game_at(), self._learner
        if games := config.warm_start.imitation_games:
            teacher = self._agents(config.warm_start.teacher)
            self._note = f"imitating {teacher.name}"
            seeds = (derive_seed(Purpose.IMITATION, config.seed, n) for n in range(games))
            fixtures = (Fixture(seed, [teacher] * game.players) for seed in seeds)
            played = self._play(demonstration, game, fixtures)
            if samples := joined([each for each in played if self._is_kept(each)]):
                for agreement in self._in_time(imitate(learner, samples, config)):
                    self._note = f"agrees with {teacher.name} in {agreement:.0%} of decisions"
            state = replace(state, policy=learner.snapshot())
        league = state.league.joined_by(state.policy, 0, config.league.pool_size)
        return replace(state, league=league, begun=True, dropped=self._dropped)

    def _update(self, state: RunState) -> tuple[RunState, dict[str, float]]:
        config, learner, began = self._config, self._learner, time.monotonic()
        variant = config.variant_at(state.updates)
        game = config.game_at(state.steps, variant)
        games = self._collect(state, game)
        samples = joined([each.samples for each in games])
        decisions = len(samples.get("observation", ()))
        figures, memory = self.learn(samples, state, game) if decisions else ({}, state.memory)

        policy, league, updates = learner.snapshot(), state.league, state.updates + 1
        for each in games:
            if each.opponent is not None:
                league = league.after(each.opponent, each.points)
        if config.is_checkpoint(updates):
            league = league.joined_by(policy, updates, config.league.pool_size)
        state = replace(state, policy=policy, optimiser=learner.moments(), memory=memory)
        state = replace(state, league=league, steps=state.steps + decisions, updates=updates)

        if games:
            played = _game_figures([each.result for each in games], game)
            figures |= {f"variant_{variant}/{k}" if variant else k: v for k, v in played.items()}
            self._note = f"{state.steps:,} decisions, {played['game/turns']:.1f} turns a game"
        figures |= {f"against/{member.name}": member.beaten for member in league.fixed}
        figures["league/rating"] = league.rating
        figures["time/decisions_per_second"] = decisions / (time.monotonic() - began)
        if config.is_checkpoint(updates):
            figures |= self._baseline_wins(state)
        figures["game/dropped"] = self._dropped
        self._done = min(1, state.steps / config.steps)
        self._progress(self._done, self._note)
        return replace(state, dropped=self._dropped), figures

    def _collect(self, state: RunState, game: Game) -> list[TrainingGame]:
        config, numbers = self._config, range(self._config.collection.games_per_update)
        seeds = (derive_seed(Purpose.TRAINING, config.seed, state.updates, n) for n in numbers)
        pairings = (state.league.pair(s, config.league, self._agents, game) for s in seeds)
        size, games = config.collection.group_size, []
        tasks = in_tasks(pairings, size * math.ceil(config.collection.games_per_task / size))
        work = partial(collect, self._algorithm.collector, config, game, state.policy)
        busy = time.process_time()
        with self._timed("collection"):
            for played, seconds in self._in_time(self._runner.map(work, tasks)):
                games += [each for each in played if self._is_kept(each)]
                for kind, spent in seconds.items():
                    self._seconds[kind] += spent
        if not self._runner.is_inline:  # All that this process did meanwhile was send and receive.
            self._seconds["transfer"] += time.process_time() - busy
        return games

    def learn(self, samples: Arrays, state: RunState, game: Game) -> Learned:
        seed = derive_seed(Purpose.TRAINING, self._config.seed, state.updates) % 2**32
        with self._timed("update"), self._learner.learning(game.layout, seed):
            return self._algorithm.update(samples, state, seed)

    def _baseline_wins(self, state: RunState) -> dict[str, float]:
        """The share of games that the policy wins with its likeliest actions."""
        config, games, wins = self._config, self._config.checkpoints.baseline_games, {}
        game = Game(config.game, {k: v for k, v in config.options.items() if k != "max_turns"})
        if game.players == 1 or not games:
            return {}
        learner = Entrant("<learner>", state.policy)
        seed = derive_seed(Purpose.BASELINE, config.seed, state.updates)
        with self._timed("baselines"):
            for baseline in self._baselines:
                fixtures = duel([learner, baseline], game.players, games, seed)
                points = [
                    record.points(range(n % 2, game.players, 2))
                    for n, record in enumerate(self._play(game_record, game, fixtures))
                    if self._is_kept(record)
                ]
                if points:
                    wins[f"wins/{baseline.name}"] = points.count(1) / len(points)
        return wins

    def _play(
        self, play: Callable[[Game, Fixture], Play[Item]], game: Game, fixtures: Iterable[Fixture]
    ) -> Iterator[Item | SimulationError]:
        tasks = in_tasks(fixtures, self._config.collection.group_size)
        done = self._runner.map(partial(play_fixtures, partial(or_error, play), game), tasks)
        return chain.from_iterable(self._in_time(done))

    def _is_kept(self, game: Item | SimulationError) -> TypeGuard[Item]:
        """A game that could not be simulated is counted and reported."""
        self._were_dropped.append(failed := isinstance(game, SimulationError))
        if failed:
            self._dropped += 1
            if (count := sum(self._were_dropped)) >= RECENT_GAMES / 2:
                among = f"{count} of the last {len(self._were_dropped)} games"
                raise SimulationError(f"{among} could not be simulated: {game}")
            logging.getLogger("teeter").warning(
                "teeter: dropped a game, which makes %d in this run: %s", self._dropped, game
            )
        return not failed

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
            dropped=state.dropped,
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
