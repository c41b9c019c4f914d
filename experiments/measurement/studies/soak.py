"""Many turns of all games with random options, watching for anything that should never happen.

python -m teeter.experiments.studies.soak [TURNS] [WORKERS]
"""

import sys
import traceback
import warnings
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal, get_args, get_origin

import numpy as np
from pydantic.fields import FieldInfo

from teeter.agents.loading import load
from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.core.game import Game
from teeter.envs.core.registry import GAMES
from teeter.envs.errors import InputError
from teeter.experiments.console import print_table, progress_bar
from teeter.experiments.execution.runner import Runner
from teeter.experiments.measurement.benchmark import peak_megabytes

TURNS_A_TASK = 250
# Each option leaves its default this often, and then is drawn from its whole range.
_CHANGED = 0.7
# `full` costs twenty times as much, so it gets this share of the games.
_FULL = 0.003
# The share of random actions in a game is one of these.
_DARING = (0.0, 0.0, 0.0, 0.01, 0.05, 0.2, 1.0)
# A game is left after up to this many turns, so that no one set of options takes over.
_LONGEST = 150


@dataclass
class Findings:
    turns: Counter[str] = field(default_factory=Counter)
    games: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)
    megabytes: float | None = None


def soak(seed: int, turns: int = TURNS_A_TASK) -> Findings:
    rng, found = np.random.default_rng(seed), Findings()
    while found.turns.total() < turns:
        env, deal = random_game(rng), int(rng.integers(2**32))
        try:
            with warnings.catch_warnings(action="error"):
                found.turns[env.game.name] += _play(env, deal)
        except Exception:
            found.turns[env.game.name] += 1
            changed = env.options.model_dump(mode="json", exclude_defaults=True)
            found.faults.append(
                f"{env.game.name} {changed} seed {deal}\n{traceback.format_exc(-3)}"
            )
        found.games[env.game.name] += 1
    found.megabytes = peak_megabytes()
    return found


def random_game(rng: np.random.Generator) -> TeeterEnv:
    game = str(rng.choice(GAMES))
    while True:
        options = {
            name: value
            for name, about in Game(game).spec.options.model_fields.items()
            if rng.random() < _CHANGED and (value := _draw(about, rng)) is not None
        }
        options["physics"] = "full" if rng.random() < _FULL else "quick"
        options["max_turns"] = int(rng.integers(1, _LONGEST + 1))
        try:
            return TeeterEnv(Game(game, options))
        except InputError:  # Not all options go together.
            continue


def _draw(about: FieldInfo, rng: np.random.Generator) -> Any:
    """A choice, a truth value or a number in range, with small numbers the likelier."""
    kinds = get_args(about.annotation) or (about.annotation,)
    if get_origin(about.annotation) is Literal:
        return kinds[rng.integers(len(kinds))]
    if bool in kinds:
        return bool(rng.integers(2))
    bounds = {k: getattr(b, k) for b in about.metadata for k in ("ge", "gt", "le") if hasattr(b, k)}
    if "le" not in bounds:
        return None
    low = bounds.get("ge", bounds.get("gt", 0))
    value = low + (bounds["le"] - low) * rng.random() ** 3
    return round(value) if int in kinds else value


def _play(env: TeeterEnv, seed: int) -> int:
    """Play one game, and say how many turns it had."""
    rng = np.random.default_rng(seed)
    daring, played = rng.choice(_DARING), set()
    careful, random = load("careful", env, seed), load("random", env, seed)
    env.reset(seed=seed)
    for _ in env.agent_iter():
        observation, reward, terminated, truncated, info = env.last()
        numbers = [*observation["observation"].tolist(), reward]
        if not (np.isfinite(numbers).all() and observation["action_mask"].any()):
            raise AssertionError("an observation has a NaN or an empty mask")
        if terminated or truncated:
            env.step(None)
            continue
        played.add(info["turn"])
        action = (random if rng.random() < daring else careful).act(observation)
        if not observation["action_mask"][action]:
            raise AssertionError(f"an agent chose the illegal action {action}")
        env.step(action)
    return len(played)


def main(turns: int = 100_000, workers: int | None = None) -> int:
    total, peaks = Findings(), []
    with Runner(workers) as runner, progress_bar("soaking") as show:
        for found in runner.map(soak, range(-(-turns // TURNS_A_TASK))):
            total.turns += found.turns
            total.games += found.games
            total.faults += found.faults
            peaks.append(found.megabytes or 0)
            for fault in found.faults:
                print(fault, flush=True)
            show(total.turns.total() / turns, f"{total.turns.total()} turns, {max(peaks):.0f} MB")
            if total.turns.total() >= turns:
                break
    rows = [[game, total.games[game], total.turns[game]] for game in GAMES]
    print_table(f"{len(total.faults)} faults", ["game", "games", "turns"], rows)
    quarters = [f"{max(peaks[: max(1, len(peaks) * n // 4)]):.0f}" for n in (1, 2, 3, 4)]
    print(f"A worker's peak memory after each quarter: {', '.join(quarters)} MB")
    return int(bool(total.faults))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
