"""The ball: `python -m teeter.experiments.studies.wreck_that_tower masses`, or `heights`.

Its tables are in docs/wreck_that_tower.md.
"""

from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
import typer

from teeter.agents.loading import resolve_agents
from teeter.envs.arrays import Bools, Ints
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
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
from teeter.experiments.console import print_table
from teeter.experiments.evaluation.playing import decisions, schedule

GAME = "wreck_that_tower"
DEFAULTS = WreckOptions.parse({}, GAME)
CENTRE = len(SPOTS) // 2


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


def careful_swings(games: int, ball_mass: float) -> Iterator[bool]:
    """Whether each swing drops something, in games between two careful players."""
    game = Game(GAME, {"ball_mass": ball_mass})
    for seed, seating in schedule([resolve_agents(["careful"], game)], games, 0):
        match = Match(game, seed)
        for action in decisions(match, seating):
            swung, stood = match.progress.decision == Decision.SIDE, len(match.state.tower)
            match.apply_action(action)
            if swung:
                yield len(match.state.tower) < stood


app = typer.Typer(help="Measure the ball.", add_completion=False, no_args_is_help=True)
Count = Annotated[int, typer.Option(min=1)]


@app.command()
def masses(towers: Count = 80, games: Count = 50) -> None:
    """How often balls of several masses drop something."""
    rows, mixed = [], [5 + n % 8 for n in range(towers)]  # Heights of 5 to 12 blocks, in turn.
    for mass in (0.08, 0.1, 0.12, 0.14):
        options = WreckOptions.parse({"ball_mass": mass}, GAME)
        shares = [_share(_fallen(options, mixed, flat) > 0) for flat in (True, False)]
        rows.append([f"{mass * 1000:g} g", *shares, _share(list(careful_swings(games, mass)))])
    print_table("Swings", ["Ball", "Shuffled, flat", "Shuffled, any stance", "Careful play"], rows)


@app.command()
def heights(towers: Count = 60) -> None:
    """How often the ball drops something from shuffled towers of each height."""
    rows = []
    for height in (3, 5, 8, 10, 12, 15):
        fell = _fallen(DEFAULTS, [height] * towers, flat=True)
        rows.append([height, _share(fell > 0), _share(fell == height), f"{fell.mean():.1f}"])
    print_table("Swings", ["Blocks", "Some fall", "All fall", "Blocks that fall"], rows)


def _fallen(options: WreckOptions, heights: Sequence[int], flat: bool) -> Ints:
    """How many blocks the ball drops from a shuffled tower of each height, struck on any side."""
    counts = []
    for seed, height in enumerate(heights):
        side = outward(int(np.random.default_rng(seed).integers(len(SIDES))), 0)
        counts.append(len(shuffled_tower(options, height, flat, seed).swing(side).fallen))
    return np.array(counts)


def _share(facts: Sequence[bool] | Bools) -> str:
    return f"{np.mean(facts):.0%} of {len(facts)}"


if __name__ == "__main__":
    app()
