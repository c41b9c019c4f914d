"""Many turns of all games with random options, watching for anything that should never happen.

python -m teeter.experiments.studies.soak [TURNS] [WORKERS]
"""

import math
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
from teeter.experiments.execution.batch import Batch
from teeter.experiments.execution.runner import Runner
from teeter.experiments.measurement.benchmark import peak_megabytes

TURNS_A_TASK = 4000
# A game whose turns cost more gets a smaller share of them, so that none takes most of the time.
_WEIGHTS = {"jenga": 0.01, "domino_tower": 0.05}
# Each option leaves its default this often, and then is drawn from its whole range.
_CHANGED = 0.7
# `full` costs twenty times as much, so it gets this share of the games, and they are this short.
_FULL, _LONGEST_IN_FULL = 0.003, 8
# The share of random actions in a game is one of these.
_DARING = (0.0, 0.0, 0.0, 0.01, 0.05, 0.2, 1.0)
# A game is left after up to this many turns, so that no one set of options takes over.
_LONGEST = 150
# This share of the sets of options is played in a batch, of up to this many games.
_BATCHED, _LARGEST_BATCH = 0.5, 64
# A game is saved as a position and goes on from that, at this share of its decisions.
_RELOADED = 0.005
# The options that take a number or a pair, with their ranges.
_PAIRS = {"friction": (0.05, 2), "density": (100, 10_000), "picture_size": (8, 128)}


@dataclass
class Findings:
    turns: Counter[str] = field(default_factory=Counter)
    # Turns by how they were played.
    ways: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)
    megabytes: float | None = None


def soak(task: int, turns: int = TURNS_A_TASK) -> Findings:
    rng, found = np.random.default_rng(task), Findings()
    name = GAMES[task % len(GAMES)]
    while (left := math.ceil(turns * _WEIGHTS.get(name, 1)) - found.turns[name]) > 0:
        game, seed = random_game(name, rng, left), int(rng.integers(2**32))
        batched = rng.random() < _BATCHED and game.options.physics != "full"
        count = round(min(_LARGEST_BATCH, left) ** rng.random()) if batched else 0
        try:
            with warnings.catch_warnings(action="error"):
                played = _play_batch(game, count, seed) if batched else _play(game, seed)
        except Exception:
            played, changed = 1, game.options.model_dump(mode="json", exclude_defaults=True)
            trace = traceback.format_exc(-3)
            found.faults.append(f"{name} {changed} batch {count} seed {seed}\n{trace}")
        found.turns[name] += played
        for way in (game.options.observation, game.options.placing, *["batched"] * batched):
            found.ways[way] += played
    found.megabytes = peak_megabytes()
    return found


def random_game(name: str, rng: np.random.Generator, longest: int = _LONGEST) -> Game:
    fields = Game(name).spec.options.model_fields
    while True:
        options = {
            option: value
            for option, about in fields.items()
            if rng.random() < _CHANGED and (value := _draw(option, about, rng)) is not None
        }
        options["physics"] = "full" if rng.random() < _FULL else "quick"
        most = _LONGEST_IN_FULL if options["physics"] == "full" else _LONGEST
        options["max_turns"] = int(rng.integers(1, min(most, longest) + 1))
        if options.get("observation") != "pixels":
            options.pop("picture_size", None)
        try:
            return Game(name, options)
        except InputError:  # Not all options go together.
            continue


def _draw(option: str, about: FieldInfo, rng: np.random.Generator) -> Any:
    """A choice, a truth value, or numbers in range, with small numbers the likelier."""
    if option in _PAIRS:
        low, high = _PAIRS[option]
        numbers = np.sort(low * (high / low) ** rng.random(rng.integers(1, 3)))
        return numbers.round(0 if option == "picture_size" else 3).tolist()
    kinds = get_args(about.annotation) or (about.annotation,)
    if get_origin(about.annotation) is Literal:
        return kinds[rng.integers(len(kinds))]
    if bool in kinds:
        return bool(rng.integers(2))
    bounds = {k: getattr(b, k) for b in about.metadata for k in ("ge", "gt", "le") if hasattr(b, k)}
    if "le" not in bounds:
        return None
    least = bounds.get("ge", bounds.get("gt", 0))
    value = least + (bounds["le"] - least) * rng.random() ** 3
    return round(value) if int in kinds else value


def _play(game: Game, seed: int) -> int:
    """Play one game, and say how many turns it had."""
    env, rng = TeeterEnv(game), np.random.default_rng(seed)
    daring, played = rng.choice(_DARING), set()
    careful, random = load("careful", env, seed), load("random", env, seed)
    env.reset(seed=seed)
    for _ in env.agent_iter():
        observation, reward, terminated, truncated, info = env.last()
        _check(observation["observation"], reward, observation["action_mask"])
        if terminated or truncated:
            env.step(None)
            continue
        if rng.random() < _RELOADED:
            env.reset(options={"position": env.position()})
        played.add(info["turn"])
        action = (random if rng.random() < daring else careful).act(observation)
        if not observation["action_mask"][action]:
            raise AssertionError(f"an agent chose the illegal action {action}")
        adjust = rng.uniform(-1, 1, 3) * rng.random() ** 4
        env.step({"choice": action, "adjust": adjust} if game.is_continuous else action)
    return len(played)


def _play_batch(game: Game, count: int, seed: int) -> int:
    """Play at random for about as many turns as one game may have, and say how many."""
    rng, played = np.random.default_rng(seed), set[tuple[int, int]]()
    with Batch(game, count, workers=1) as games:
        step = games.reset(seed)
        while len(played) < game.options.max_turns + count:
            turns = game.layout.read(step.observation).header["turn"].round()
            played.update(zip(step.seed.tolist(), turns.tolist(), strict=True))
            choice = (step.action_mask * (1 + rng.random(step.action_mask.shape))).argmax(axis=1)
            adjust = rng.uniform(-1, 1, (count, 3))
            step = games.step(
                {"choice": choice, "adjust": adjust} if game.is_continuous else choice
            )
            _check(step.observation, step.rewards, step.action_mask)
    return len(played)


def _check(observations: Any, rewards: Any, masks: Any) -> None:
    if not (np.isfinite(observations).all() and np.isfinite(rewards).all()):
        raise AssertionError("an observation or a reward is NaN or infinite")
    if not masks.any(axis=-1).all():
        raise AssertionError("a mask is empty")


def main(turns: int = 100_000, workers: int | None = None) -> int:
    total, peaks = Findings(), []
    with Runner(workers) as runner, progress_bar("soaking") as show:
        for found in runner.map(soak, range(turns)):
            total.turns += found.turns
            total.ways += found.ways
            total.faults += found.faults
            peaks.append(found.megabytes or 0)
            for fault in found.faults:
                print(fault, flush=True)
            show(total.turns.total() / turns, f"{total.turns.total()} turns, {max(peaks):.0f} MB")
            if total.turns.total() >= turns:
                break
    rows = [[name, count] for name, count in (*total.turns.items(), *sorted(total.ways.items()))]
    print_table(f"{len(total.faults)} faults", ["", "turns"], rows)
    quarters = [f"{max(peaks[: max(1, len(peaks) * n // 4)]):.0f}" for n in (1, 2, 3, 4)]
    print(f"A worker's peak memory after each quarter: {', '.join(quarters)} MB")
    return int(bool(total.faults))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
