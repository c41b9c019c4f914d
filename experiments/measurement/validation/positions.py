"""Positions and moves from real games, for the checks that sample them."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np

from teeter.agents.scripted.base import Scripted
from teeter.envs.arrays import Records
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.physics.mujoco_table import MujocoTable
from teeter.envs.spaces.layout import Observation
from teeter.experiments.evaluation.playing import decisions
from teeter.experiments.evaluation.seating import line_up

# No more positions than this come from one game, so that they are nearly independent.
POSITIONS_A_GAME = 5


class Risky(Scripted):
    """Plays at random among the boldest choices, and never backs out of one."""

    _RETREATS = ("push_back", "leave", "tap", "pass", "propose", "nudge")

    def act(self, observation: Observation) -> int:
        features = self.layout.read(observation["observation"])
        boldness = np.concatenate(
            [
                _boldness(features[rows.name]) - 2 * verb.name.startswith(self._RETREATS)
                for rows in self.layout.rows
                for verb in rows.verbs
            ]
        )
        legal = np.flatnonzero(observation["action_mask"])
        return int(self.rng.choice(legal[boldness[legal] == boldness[legal].max()]))


def _boldness(rows: Records) -> Records:
    """1 for a tight block, and for whatever is near or over the edge of its support."""
    names = rows.dtype.names or ()
    if "tap" in names:
        return (rows["tap"] > 0.2).astype(int)
    if "margin" in names:
        return (rows["margin"] < 0.003).astype(int)
    return np.zeros(len(rows), int)


def table_of(match: Match) -> MujocoTable:
    assert isinstance(match.table, MujocoTable)
    return match.table


def turn_starts(game: Game, agents: list[str], rng: np.random.Generator) -> Iterator[Match]:
    """Without end, copies of matches as a turn begins, from any stage of the game."""
    for agent in cycle(agents):
        match, starts = Match(game, int(rng.integers(2**53))), dict[int, Match]()
        for action in decisions(match, line_up([agent], game)):
            if match.progress.turn not in starts and len(match.table.structure):
                starts[match.progress.turn] = match.clone()
            match.apply_action(action)
        for turn in rng.permutation(list(starts))[:POSITIONS_A_GAME]:
            yield starts[turn]
