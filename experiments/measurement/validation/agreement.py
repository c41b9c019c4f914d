"""`fast` against `full`, and the rest rule against the literal wait."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from teeter.agents.loading import agent_factory
from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.physics import rest
from teeter.envs.physics.modes import FULL
from teeter.experiments.evaluation.playing import play_fixtures
from teeter.experiments.evaluation.seating import Fixture, line_up
from teeter.experiments.measurement.validation.check import Check, share_between
from teeter.experiments.measurement.validation.positions import Risky, table_of, turn_starts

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
    positions = turn_starts(
        Game(task.game), ["careful", "random"], np.random.default_rng(task.seed)
    )
    return [falls_in_the_wait(match) for match in islice(positions, task.size)]


def falls_in_the_wait(match: Match) -> bool:
    """Whether anything falls if the rulebook's whole wait is simulated in 2 ms steps."""
    with table_of(match).stage() as scene:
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
        for before, action, fast in islice(moves(Game(task.game), task.seed), task.size)
    ]


def moves(game: Game, seed: int) -> Iterator[tuple[Match, int, bool]]:
    """Positions, a move in each, and `fast`'s verdict. None is chosen for its own verdict."""
    rng = np.random.default_rng(seed)
    for match in turn_starts(game, ["careful"], rng):
        name = str(rng.choice(_PLAYERS))
        make = agent_factory(Risky if name == "risky" else name, game)
        agent = make(TeeterEnv(game), int(rng.integers(2**32)))
        # Where a fall does not end the game, towers are low, and a risky player needs longer.
        left = _MOVES[name] * (4 if name == "risky" and table_of(match).world.plays_on else 1)
        while left and not match.is_over:
            before, action = match.clone(), agent.act(match.observe(match.mover))
            wrong = goes_wrong(match, action)
            if match.table.structure is not before.table.structure:
                left -= 1
                yield before, action, wrong


def in_full(match: Match) -> Match:
    """The same position, with the same hand errors to come, under the other physics."""
    table = table_of(match)
    table.world = replace(table.world, mode=FULL)
    return match


def goes_wrong(match: Match, action: int) -> bool:
    falls = table_of(match).falls
    match.apply_action(action)
    ending = match.progress.ending
    return table_of(match).falls > falls or (ending is not None and ending.outcome in _FAULTS)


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
    players = line_up(["careful"], Game(task.game))
    deals = [Fixture(task.seed + number, players) for number in range(task.size)]
    fast, full = (play_fixtures(Game(task.game, {"physics": p}), deals) for p in ("fast", "full"))
    return [(a.turns, b.turns) for a, b in zip(fast, full, strict=True)]


def length_checks(game: str, pairs: Sequence[tuple[int, int]]) -> list[Check]:
    fast, full = np.mean(pairs, axis=0).tolist()
    error = fast / full - 1
    name, right = f"{game}: mean length of careful games in fast", f"full's {full:.1f} within 15%"
    return [Check(name, right, f"{fast:.1f} ({error:+.1%})", len(pairs), abs(error) <= 0.15)]
