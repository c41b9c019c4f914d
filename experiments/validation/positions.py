"""Positions and moves from real games, for the checks that sample them."""

import copy
from collections.abc import Iterator
from itertools import count

import numpy as np

from teeter.agents.loading import recipe
from teeter.agents.protocol import Scripted
from teeter.envs.aec import Observation, TeeterEnv
from teeter.envs.core.layout import Records
from teeter.envs.physics.table import MujocoTable
from teeter.experiments.matches import decisions

# No more positions than this come from one game, so that they are nearly independent.
POSITIONS_A_GAME = 5


class Risky(Scripted):
    """Plays at random among the boldest choices, and never backs out of one."""

    _RETREATS = ("push_back", "leave", "tap", "pass", "propose", "nudge")

    def act(self, observation: Observation) -> int:
        sheet = self.layout.read(observation["observation"])
        boldness = np.concatenate(
            [
                _boldness(sheet[rows.name]) - 2 * verb.name.startswith(self._RETREATS)
                for rows in self.layout.rows
                for verb in rows.verbs
            ]
        )
        legal = np.flatnonzero(observation["action_mask"])
        return int(self.chance.choice(legal[boldness[legal] == boldness[legal].max()]))


def _boldness(rows: Records) -> Records:
    """1 for a tight block, and for whatever is near or over the edge of its support."""
    names = rows.dtype.names or ()
    if "tap" in names:
        return (rows["tap"] > 0.2).astype(int)
    if "margin" in names:
        return (rows["margin"] < 0.003).astype(int)
    return np.zeros(len(rows), int)


def table_of(env: TeeterEnv) -> MujocoTable:
    table = env.game.table
    assert isinstance(table, MujocoTable)
    return table


def turn_starts(game: str, agents: list[str], chance: np.random.Generator) -> Iterator[TeeterEnv]:
    """Without end, copies of `fast` games as a turn begins, from any stage of the game."""
    env = TeeterEnv(game)
    for number in count():
        players = [recipe(agents[number % len(agents)], env)] * env.options.players
        starts: dict[int, TeeterEnv] = {}
        for action in decisions(env, players, int(chance.integers(2**53))):
            if env.game.progress.turn not in starts and len(env.game.table.structure):
                starts[env.game.progress.turn] = copy.deepcopy(env)
            env.step(action)
        for turn in chance.permutation(list(starts))[:POSITIONS_A_GAME]:
            yield starts[turn]
