"""Positions and moves from real games, for the checks that sample them."""

from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

import numpy as np

from teeter.agents.loading import resolve_agents
from teeter.agents.scripted.agnej.careful import Careful
from teeter.agents.scripted.base import Mask, Scripted
from teeter.envs.arrays import Records
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.physics.mujoco_table import MujocoTable
from teeter.envs.spaces.layout import Features, Observation
from teeter.experiments.evaluation.playing import decisions

# No more positions than this come from one game, so that they are nearly independent.
POSITIONS_A_GAME = 5


class Sample(NamedTuple):
    """A task: this many samples from a game."""

    game: str
    size: int
    seed: int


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


class Columns(Careful):
    """In Agnej, puts two blocks down stacked on end, on the best-balanced spot."""

    def choose_stance(self, features: Features, mask: Mask) -> int:
        if not len(self.layout.open_rows(mask, "hold_stacked")):
            return super().choose_stance(features, mask)
        return self._best(mask, "hold_stacked", features["stance"]["extent"][:, 2])

    def choose_spot(self, features: Features, mask: Mask) -> int:
        if not features["block"]["chosen"].any():
            return super().choose_spot(features, mask)
        return self._best(mask, "place", features["spot"]["balance"])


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
        starts = _starts(game, agent, rng)
        for turn in rng.permutation(len(starts))[:POSITIONS_A_GAME]:
            yield starts[turn]


def last_starts(game: Game, agent: str | type, rng: np.random.Generator) -> Iterator[Match]:
    """Without end, the position that each game's last turn began with."""
    while True:
        yield from _starts(game, agent, rng)[-1:]


def _starts(game: Game, agent: str | type, rng: np.random.Generator) -> list[Match]:
    match, starts = Match(game, int(rng.integers(2**53))), dict[int, Match]()
    for action in decisions(match, resolve_agents([agent], game)):
        if match.progress.turn not in starts and len(match.table.structure):
            starts[match.progress.turn] = match.clone()
        match.apply_action(action)
    return list(starts.values())
