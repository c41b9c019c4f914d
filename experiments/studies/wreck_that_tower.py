"""The tables in docs/wreck_that_tower.md: `python -m teeter.experiments.studies.wreck_that_tower`.

`Centring` and `Towering` also play under `teeter eval`, as `module:Class`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated

import numpy as np
import typer

from teeter.agents.protocol import Agent
from teeter.agents.scripted.base import RandomAgent
from teeter.agents.scripted.wreck_that_tower.careful import Careful
from teeter.agents.scripted.wreck_that_tower.styles import Trapper
from teeter.envs.arrays import Floats
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.core.progress import Result
from teeter.envs.games.wreck_that_tower.options import WreckOptions
from teeter.envs.games.wreck_that_tower.pendulum import PendulumTable
from teeter.envs.games.wreck_that_tower.pieces import (
    BASE,
    PLACER,
    SIDES,
    SPOTS,
    STANCES,
    kinds,
    outward,
)
from teeter.envs.games.wreck_that_tower.rules import Decision
from teeter.envs.games.wreck_that_tower.spec import fresh_table
from teeter.envs.geometry.placements import Posture
from teeter.envs.spaces.layout import Features
from teeter.experiments.evaluation.playing import decisions
from teeter.experiments.studies.shared import alternating, head, row, share

_share = partial(share, counted=True)
GAME = "wreck_that_tower"
DEFAULTS = WreckOptions.parse({}, GAME)
CENTRE = len(SPOTS) // 2


class Centring(Careful):
    """Picks and holds blocks as `careful` does, and sets each on the centre of the top one."""

    def rate_spots(self, features: Features) -> Floats:
        rating: Floats = -features["spot"]["distance"]
        return rating


class Towering(Careful):
    """Stands every block as tall as it goes, where the tower balances best."""

    def rate_stances(self, features: Features) -> Floats:
        rating: Floats = features["stance"]["extent"][:, 2]
        return rating


def shuffled_tower(options: WreckOptions, height: int, flat: bool, seed: int) -> PendulumTable:
    """Blocks drawn from both sets, each aimed at the centre of the last, along it or across.

    They lie flat, or else in any stance. A tower that falls as it is built is built again.
    """
    rng, kind = np.random.default_rng([seed, height]), kinds(options)
    while True:
        table, top = fresh_table(options, rng), BASE
        for block in rng.permutation(list(kind))[:height].tolist():
            piece = options.blocks[kind[block]].block()
            stances = [STANCES[index] for index in PLACER.distinct_stances(piece)]
            stances = [s for s in stances if s.posture == Posture.FLAT or not flat]
            spots = PLACER.spots(table.structure, piece, stances[rng.integers(len(stances))], top)
            table.set_down({block: spots.block(CENTRE)})
            top = block
        if not table.wait().fallen:
            return table


@dataclass
class Tally:
    """What happened in a series of games."""

    results: list[Result] = field(default_factory=list)
    # For each swing, the blocks that stood before it and how many of them fell.
    swings: list[tuple[int, int]] = field(default_factory=list)
    wins: int = 0  # Of the first agent named.

    @property
    def drops(self) -> str:
        return _share([fell > 0 for _, fell in self.swings])


def series(agents: Sequence[type[Agent]], games: int, **options: object) -> Tally:
    """Games between two agents, who change seats after each."""
    game, tally = Game(GAME, options), Tally()
    for number, (seed, seating) in enumerate(alternating(game, agents, games)):
        match = Match(game, seed)
        state = match.state
        for action in decisions(match, seating):
            swung, stood = state.progress.decision == Decision.SIDE, len(state.tower)
            match.apply_action(action)
            if swung:
                tally.swings.append((stood, stood - len(state.tower)))
        tally.results.append(match.result())
        tally.wins += number % 2 in tally.results[-1].winners
    return tally


app = typer.Typer(add_completion=False)
Count = Annotated[int, typer.Option(min=1)]


@app.callback(invoke_without_command=True)
def everything(context: typer.Context) -> None:
    """Print one table, or with no command all of them."""
    if context.invoked_subcommand is None:
        for table in (masses, heights, players):
            table()
            print()


@app.command()
def masses(towers: Count = 80, games: Count = 50) -> None:
    """How often balls of several masses drop something."""
    head("Ball", "Shuffled, flat", "Shuffled, any stance", "Careful play")
    for mass in (0.08, 0.1, 0.12, 0.14):
        options = WreckOptions.parse({"ball_mass": mass}, GAME)
        shares = [
            _share([_drops(options, _mixed(n), flat, n) for n in range(towers)])
            for flat in (True, False)
        ]
        row(f"{mass * 1000:g} g", *shares, series([Careful] * 2, games, ball_mass=mass).drops)


@app.command()
def heights(towers: Count = 60) -> None:
    """How often the ball drops something from shuffled towers of each height."""
    head("Blocks", "Some fall", "All fall", "Blocks that fall")
    for height in (3, 5, 8, 10, 12, 15):
        tables = (shuffled_tower(DEFAULTS, height, True, n) for n in range(towers))
        fell = np.array([len(table.swing(_side(n)).fallen) for n, table in enumerate(tables)])
        row(height, _share(fell > 0), _share(fell == height), f"{fell.mean():.1f}")


@app.command()
def players(games: Count = 100) -> None:
    """Two-player matches, with the seats changed after each game."""
    head("Player", "Against", "Wins", "First seat wins", "Turns", "Truncated", "Swings that drop")
    for pair in (
        (Careful, Careful),
        (Careful, RandomAgent),
        (Careful, Centring),
        (Trapper, Careful),
        (Towering, Careful),
    ):
        tally = series(pair, games)
        results = tally.results
        row(
            *(agent.__name__.removesuffix("Agent").lower() for agent in pair),
            f"{tally.wins} of {games}",
            sum(0 in result.winners for result in results),
            f"{np.mean([result.turns for result in results]):.0f}",
            sum(not result.winners for result in results),
            tally.drops,
        )


def _mixed(number: int) -> int:
    """Heights of 5 to 12 blocks, in turn."""
    return 5 + number % 8


def _side(number: int) -> Floats:
    return outward(int(np.random.default_rng(number).integers(len(SIDES))), 0)


def _drops(options: WreckOptions, height: int, flat: bool, number: int) -> bool:
    return bool(shuffled_tower(options, height, flat, number).swing(_side(number)).fallen)


if __name__ == "__main__":
    app()
