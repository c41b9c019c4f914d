"""`fast` against `full`, and the rest rule against the literal wait."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from teeter.agents.loading import recipe
from teeter.envs.aec import TeeterEnv
from teeter.envs.physics import rest
from teeter.experiments.matches import Matches, line_up, play_matches
from teeter.experiments.validation.check import Check, share_between
from teeter.experiments.validation.positions import Risky, table_of, turn_starts

# From a position, a player makes up to this many moves that touch the table.
_MOVES = {"careful": 2, "random": 3, "risky": 3}
_PLAYERS = ("careful", "random", "risky", "risky", "risky")
# Endings that are the mover's fault, though nothing need have fallen.
_FAULTS = ("fall", "foul", "drop", "off_field")


class Sample(NamedTuple):
    """A task: this many samples from a game."""

    game: str
    size: int
    seed: int


def late_falls(task: Sample) -> list[bool]:
    positions = turn_starts(task.game, ["careful", "random"], np.random.default_rng(task.seed))
    return [falls_in_the_wait(env) for env in islice(positions, task.size)]


def falls_in_the_wait(env: TeeterEnv) -> bool:
    """Whether anything falls if the rulebook's whole wait is simulated in 2 ms steps."""
    scene = table_of(env).stage()
    rest.run(scene, scene.world.wait)
    return bool(scene.fallen())


def rest_checks(game: str, falls: Sequence[bool]) -> list[Check]:
    name = f"{game}: called at rest, but falls in the literal wait"
    share = sum(falls) / len(falls)
    return [Check(name, "under 1%", f"{share:.1%} ({sum(falls)})", len(falls), share < 0.01)]


def verdicts(task: Sample) -> list[tuple[bool, bool]]:
    """For moves that touch the table: does it go wrong in `fast`, and does it in `full`?"""
    return [
        (fast, goes_wrong(in_full(before), action))
        for before, action, fast in islice(moves(task.game, task.seed), task.size)
    ]


def moves(game: str, seed: int) -> Iterator[tuple[TeeterEnv, int, bool]]:
    """Positions, a move in each, and `fast`'s verdict. None is chosen for its own verdict."""
    chance = np.random.default_rng(seed)
    for env in turn_starts(game, ["careful"], chance):
        name = str(chance.choice(_PLAYERS))
        agent = (Risky if name == "risky" else recipe(name, env))(env, int(chance.integers(2**32)))
        # Where a fall does not end the game, towers are low, and a risky player needs longer.
        left = _MOVES[name] * (4 if name == "risky" and table_of(env).world.plays_on else 1)
        while left and env.game.progress.ending is None:
            before, action = copy.deepcopy(env), agent.act(env.observe(env.agent_selection))
            wrong = goes_wrong(env, action)
            if env.game.table.structure is not before.game.table.structure:
                left -= 1
                yield before, action, wrong


def in_full(env: TeeterEnv) -> TeeterEnv:
    """The same position, with the same hand errors to come, under the other physics."""
    table = table_of(env)
    table.world = replace(table.world, physics="full")
    return env


def goes_wrong(env: TeeterEnv, action: int) -> bool:
    falls = table_of(env).falls
    env.step(action)
    ending = env.game.progress.ending
    return table_of(env).falls > falls or (ending is not None and ending.outcome in _FAULTS)


def verdict_checks(game: str, pairs: Sequence[tuple[bool, bool]]) -> list[Check]:
    same = sum(fast == full for fast, full in pairs)
    fell = [fast for fast, full in pairs if full]
    stood = [fast for fast, full in pairs if not full]
    return [
        share_between(f"{game}: moves that fall in full", len(fell), len(pairs), 0.25, 1),
        share_between(f"{game}: fast gives full's verdict", same, len(pairs), 0.95, 1),
        share_between(
            f"{game}: of full's falls, fast misses", fell.count(False), len(fell), 0, 0.1
        ),
        share_between(
            f"{game}: of what stands in full, fast topples", sum(stood), len(stood), 0, 0.1
        ),
    ]


def lengths(task: Sample) -> list[tuple[int, int]]:
    """The turns of careful games from the same deals, in `fast` and in `full`."""
    players = line_up(["careful"], TeeterEnv(task.game))
    deals = [(task.seed + number, players) for number in range(task.size)]
    fast, full = (play_matches(Matches(task.game, {"physics": p}, deals)) for p in ("fast", "full"))
    return [(a.turns, b.turns) for a, b in zip(fast, full, strict=True)]


def length_checks(game: str, pairs: Sequence[tuple[int, int]]) -> list[Check]:
    fast, full = np.mean(pairs, axis=0).tolist()
    error = fast / full - 1
    name, right = f"{game}: mean length of careful games in fast", f"full's {full:.1f} within 15%"
    return [Check(name, right, f"{fast:.1f} ({error:+.1%})", len(pairs), abs(error) <= 0.15)]
