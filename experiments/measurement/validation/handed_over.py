"""Positions that were called at rest, against the rulebook's literal wait."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.physics import rest
from teeter.experiments.measurement.validation.check import Check, share_between
from teeter.experiments.measurement.validation.positions import (
    Columns,
    Sample,
    last_starts,
    table_of,
    turn_starts,
)

# s. Between looks at whether something has fallen.
_GLANCE = 0.5


def from_any_turn(task: Sample) -> list[bool]:
    """Whether each position falls. They are from any stage of careful and random games."""
    found = turn_starts(Game(task.game), ["careful", "random"], np.random.default_rng(task.seed))
    return [falls_in_the_wait(match) for match in islice(found, task.size)]


def from_trained_play(task: Sample) -> list[bool]:
    """The last position of each game, which is the likeliest to have been falling already."""
    found = last_starts(Game(task.game), "trained", np.random.default_rng(task.seed))
    return [falls_in_the_wait(match) for match in islice(found, task.size)]


def from_tall_columns(task: Sample) -> list[bool]:
    """The same for Agnej's most slender structures, which tip slowly."""
    found = last_starts(Game(task.game), Columns, np.random.default_rng(task.seed))
    return [falls_in_the_wait(match) for match in islice(found, task.size)]


def falls_in_the_wait(match: Match) -> bool:
    """Whether anything falls if MuJoCo simulates the whole wait in 2 ms steps."""
    with table_of(match).stage() as scene:
        while scene.time < scene.world.wait and not scene.fallen():
            rest.run(scene, _GLANCE)
        return bool(scene.fallen())


def checks(kind: str, game: Game, falls: Sequence[bool]) -> list[Check]:
    name = f"{game.name}: {kind} that fall in the literal wait"
    return [share_between(name, sum(falls), len(falls), 0, 0)]
