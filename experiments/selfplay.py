"""Self-play: collect whole games with the current weights in every seat, update, and repeat.

As a script, it is `teeter train`.
"""

import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat

from teeter.configs.training import TrainingConfig
from teeter.envs.aec import TeeterEnv
from teeter.envs.core.arrays import Vector
from teeter.experiments.console import progress_bar
from teeter.experiments.learner import Learner
from teeter.experiments.matches import Purpose, Result, derive_seed
from teeter.experiments.rollouts import Collect, Rollout, collect
from teeter.experiments.run_folder import RunFolder
from teeter.experiments.runner import Runner


def train(
    config: TrainingConfig, folder: RunFolder, runner: Runner, minutes: float | None = None
) -> dict[str, Any]:
    """Train until `config.steps`, the time is up, or Ctrl-C. The last whole update is saved."""
    started = time.monotonic()
    seconds = float("inf") if minutes is None else 60 * minutes
    env = TeeterEnv(config.game, **config.options)
    logger = Logger(None, [TensorBoardOutputFormat(str(folder.events))])
    learner = Learner(config, env, logger)
    weights, steps, updates, note = learner.weights(), 0, 0, ""
    interrupted = False
    try:
        with progress_bar("training", 1) as show:
            while steps < config.steps:
                began = time.monotonic()
                rollouts: list[Rollout] = []
                for batch in runner.map(collect, _tasks(config, weights, updates)):
                    rollouts += batch
                    elapsed = time.monotonic() - started
                    show(max(steps / config.steps, elapsed / seconds), note)
                    if elapsed > seconds:
                        break
                if len(rollouts) < config.games_per_update:
                    break
                learner.update(rollouts)
                decisions = sum(len(rollout.actions) for rollout in rollouts)
                weights, steps, updates = learner.weights(), steps + decisions, updates + 1
                turns = _log_games(logger, [rollout.result for rollout in rollouts])
                logger.record("time/decisions_per_second", decisions / (time.monotonic() - began))
                logger.dump(steps)
                note = f"{steps:,} decisions, {turns:.1f} turns a game"
                if updates % config.updates_per_checkpoint == 0:
                    folder.save(weights, env, steps)
            show(1, note)
    except KeyboardInterrupt:
        interrupted = True
    finally:
        logger.close()
        folder.save(weights, env, steps)
    return {
        "game": env.metadata["name"],
        "policy": str(folder.policy),
        "steps": steps,
        "updates": updates,
        "games": updates * config.games_per_update,
        "interrupted": interrupted,
        "timing": {"seconds": time.monotonic() - started, "workers": runner.workers},
    }


def _tasks(config: TrainingConfig, weights: dict[str, Vector], update: int) -> Iterator[Collect]:
    games = range(config.games_per_update)
    seeds = [derive_seed(Purpose.TRAINING, config.seed, update, game) for game in games]
    for first in games[:: config.games_per_task]:
        yield Collect(config, weights, seeds[first : first + config.games_per_task])


def _log_games(logger: Logger, results: Sequence[Result]) -> float:
    """Record how the games went, and return their mean length."""
    turns = float(np.mean([result.turns for result in results]))
    logger.record("game/turns", turns)
    logger.record("game/score", float(np.mean([result.scores for result in results])))
    logger.record("game/first_seat_wins", np.mean([r.verdict(0) == "wins" for r in results]))
    for outcome, count in Counter(result.outcome for result in results).items():
        logger.record(f"outcome/{outcome}", count / len(results))
    return turns


if __name__ == "__main__":
    from teeter.experiments.cli import main

    sys.exit(main(["train", *sys.argv[1:]]))
