"""Training's decisions per CPU second, and where that time goes."""

import inspect
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.experiments.measurement import yardstick
from teeter.experiments.progress import OnProgress
from teeter.experiments.training.api import train
from teeter.experiments.training.run import Update

PHYSICS, OBSERVING, INFERENCE, UPDATES = "physics", "observing", "inference", "updates"
# The first has the offers and the legal moves. The second has the baselines' scripts, and saving.
RULES, OTHER = "rules", "other"
PARTS = PHYSICS, RULES, OBSERVING, INFERENCE, UPDATES, OTHER
# Time that is not training's.
_ANT = "ant"
# A run that loads torch and the compiled code before any clock starts.
_WARM_UP: dict[str, Any] = {
    "steps": 1,
    "games_per_update": 2,
    "updates_per_checkpoint": 1,
    "baseline_games": 1,
}


def time_training(
    game: Game,
    options: Mapping[str, Any],
    rounds: int,
    seconds: float,
    seed: int,
    progress: OnProgress,
) -> dict[str, Any]:
    """One run from scratch with the game's preset, in this process.

    A round is whole updates for at least `seconds`. Between two, the clock stops for `Ant-v5`.
    The figures are over all the rounds, since only some of them have a checkpoint.
    """
    clock, ants, spent = _Clock(), list[float](), list[float]()

    def next_round() -> None:
        progress(len(ants) / rounds, f"{game.name}, training")
        ants.append(clock.timed(_ANT, yardstick.ant_steps_per_second)())
        spent.append(-time.process_time())  # The CPU time of the round, once its end is added.

    def go_on(update: Update) -> bool:
        if sum(spent) + time.process_time() < seconds * len(ants):
            return True
        spent[-1] += time.process_time()
        if len(ants) == rounds:
            return False
        next_round()
        return True

    with TemporaryDirectory() as folder, ExitStack() as patches:
        start = partial(train, str(game.id), options=options, seed=seed)
        start(Path(folder, "warm_up"), **_WARM_UP)
        # The functions are wrapped only here, so that games pay for no clock otherwise.
        for part, owner, name in _functions_by_part(game):
            patches.enter_context(
                patch.object(owner, name, clock.timed(part, getattr(owner, name)))
            )
        next_round()
        run = clock.timed(OTHER, start)(Path(folder, "run"), callback=go_on, steps=10**12)
    rate, whole = run.steps / sum(spent), sum(clock.seconds[part] for part in PARTS)
    return {
        "game": game.name,
        "physics": game.options.physics,
        "decisions": run.steps,
        "updates": run.updates,
        "decisions_per_second": rate,
        "ant_ratio": rate / mean(ants),
        "shares": {part: clock.seconds[part] / whole for part in PARTS},
    }


def _functions_by_part(game: Game) -> list[tuple[str, object, str]]:
    """Each function that is timed, as its part, its owner and its name."""
    from teeter.agents.networks import inference
    from teeter.experiments.training.loop import Trainer

    table = type(Match(game, 0).table)
    commands = (name for name, _ in inspect.getmembers_static(table, inspect.isfunction))
    return [
        *((PHYSICS, table, name) for name in commands if not name.startswith("_")),
        (RULES, Match, "__init__"),
        (RULES, Match, "apply_action"),
        (OBSERVING, Match, "observe"),
        (INFERENCE, inference, "predict"),
        (UPDATES, Trainer, "learn"),
    ]


class _Clock:
    """Charges time to the part of the innermost timed function that is running.

    It is the wall's time, since asking for the CPU's at each call would itself be 2 % of that.
    """

    def __init__(self) -> None:
        self.seconds = dict.fromkeys((*PARTS, _ANT), 0.0)
        self._part, self._mark = _ANT, time.perf_counter()

    def timed(self, part: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*args: Any, **kwargs: Any) -> Any:
            outer = self._part
            self._switch_to(part)
            try:
                return function(*args, **kwargs)
            finally:
                self._switch_to(outer)

        return timed

    def _switch_to(self, part: str) -> None:
        now = time.perf_counter()
        self.seconds[self._part] += now - self._mark
        self._part, self._mark = part, now
