"""Standing and tipping: `python -m teeter.experiments.studies.domino_tower standing`.

Its tables are in docs/domino_tower.md.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import typer

from teeter.envs.arrays import Floats
from teeter.envs.games.domino_tower.options import MAX_STICKS, DominoTowerOptions
from teeter.envs.games.domino_tower.pieces import STICK, STICK_WIDTH, Tunnel
from teeter.envs.games.domino_tower.spec import fresh_table
from teeter.envs.geometry.block import Block
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics.modes import MODES
from teeter.envs.physics.table import Physics
from teeter.experiments.console import print_table
from teeter.experiments.measurement.validation.theory import left_alone

# m. Where on a stick the weights go, from its middle.
END = 0.04

app = typer.Typer(add_completion=False, no_args_is_help=True)


class Fallen(NamedTuple):
    sticks: int
    dominoes: int


def drift(storeys: int, twist: bool, physics: Physics) -> float:
    """How far any corner of a bare tower goes in a minute, with no early stop for rest."""
    options = _options(storeys=storeys, twist=twist, physics=physics)
    table = fresh_table(options, np.random.default_rng(0))
    return float(
        np.linalg.norm(_corners(left_alone(table)) - _corners(table.structure), axis=2).max()
    )


def tipping(weight: float, counterweight: float, physics: Physics) -> Fallen:
    """What falls when cubes of these masses are set on the two ends of the upper stick."""
    options = _options(physics=physics, hand_error=0)
    table = fresh_table(options, np.random.default_rng(0))
    table.world = replace(table.world, plays_on=True, wait=2.0)
    floor = Tunnel.of(table.structure, options.storeys - 1).middle
    table.set_down({0: STICK.at(floor + np.array([0, 0, STICK_WIDTH / 2]))})
    table.wait()
    for block, (mass, x) in enumerate(((weight, END), (counterweight, -END)), start=1):
        if mass:
            centre = floor + np.array([x, 0, 1.5 * STICK_WIDTH])
            table.set_down({block: Block((STICK_WIDTH,) * 3, centre, mass=mass)})
    fallen = table.wait().fallen
    return Fallen(int(0 in fallen), sum(block >= MAX_STICKS for block in fallen))


@app.callback()
def main() -> None:
    """Measure the domino tower."""


@app.command()
def standing() -> None:
    """The drift of the bare tower, and weights on the end of a stick."""
    towers = [(storeys, twist) for storeys in range(3, 7) for twist in (False, True)]
    rows = [(*tower, *(f"{drift(*tower, m) * 1000:.4f}" for m in MODES)) for tower in towers]
    print_table("Drift in a minute, mm", ("storeys", "twist", *MODES), rows)
    grams = ((18, 0), (21, 0), (21, 13), (200, 0), (200, 200))
    falls = [(*g, *(tipping(g[0] / 1000, g[1] / 1000, m) for m in MODES)) for g in grams]
    print_table("What falls", ("weight, g", "counterweight, g", *MODES), falls)


def _options(**values: object) -> DominoTowerOptions:
    return DominoTowerOptions.parse(values, "domino_tower")


def _corners(structure: Structure) -> Floats:
    signs = 2 * np.array(list(np.ndindex(2, 2, 2))) - 1
    own = signs * structure.size[:, None] / 2
    return np.asarray(structure.position[:, None] + own @ structure.rotation.transpose(0, 2, 1))


if __name__ == "__main__":
    app()
