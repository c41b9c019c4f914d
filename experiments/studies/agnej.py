"""The odds of a carry, for docs/agnej.md: `python -m teeter.experiments.studies.agnej odds`."""

from typing import Annotated

import numpy as np
import typer

from teeter.envs.games.agnej.carry import CarryTable
from teeter.envs.games.agnej.field import THICKNESS, WAYS, distances_out
from teeter.envs.games.agnej.offers import PIECE
from teeter.envs.games.agnej.options import AgnejOptions
from teeter.envs.games.agnej.rules import standing_on
from teeter.envs.games.agnej.spec import fresh_table
from teeter.envs.geometry.block import BlockId
from teeter.experiments.console import print_table

FIELD_SIZE = AgnejOptions.parse({}, "agnej").field_size

app = typer.Typer(add_completion=False, no_args_is_help=True)


def stack(riders: int, seed: int, **options: object) -> CarryTable:
    """Flat blocks in line in the middle of the field, each aimed at the same axis."""
    table = fresh_table(AgnejOptions.parse(options, "agnej"), np.random.default_rng([seed, riders]))
    for block in range(riders + 1):
        _put(table, block, 0, block)
    return table


def bridge(seed: int, **options: object) -> CarryTable:
    """Two stacks of two, end to end with a 25 mm gap, and block 4 across the gap."""
    table = fresh_table(AgnejOptions.parse(options, "agnej"), np.random.default_rng(seed))
    for block, (x, level) in enumerate([(-0.05, 0), (0.05, 0), (-0.05, 1), (0.05, 1), (0, 2)]):
        _put(table, block, x, level)
    return table


def carry(table: CarryTable, block: BlockId, way: int) -> str:
    """Take a block off the default field, and say how that went."""
    load = standing_on(block, table.supports)
    distance = distances_out(table.structure.only({block, *load}), FIELD_SIZE)
    report, _ = table.carry_out(block, load, WAYS[way], float(distance[way]))
    return "drop" if report.stuck else "fall" if report.fallen else "arrive"


def _put(table: CarryTable, block: BlockId, x: float, level: int) -> None:
    table.set_down({block: PIECE.at((x, 0, (level + 0.5) * THICKNESS))})
    if table.wait().fallen:
        raise RuntimeError("the structure fell as it was built")


@app.callback()
def main() -> None:
    """Measure Agnej."""


@app.command()
def odds(carries: Annotated[int, typer.Option(min=2)] = 200) -> None:
    """How often a load arrives."""
    rows = []
    for riders in (2, 4, 6, 8, 10, 14, 20, None):
        tables = (bridge(n) if riders is None else stack(riders, n) for n in range(carries))
        ends = [carry(table, 0, n % len(WAYS)) for n, table in enumerate(tables)]
        shares = (f"{ends.count(kind) / carries:.0%}" for kind in ("arrive", "fall", "drop"))
        rows.append(["One leg of a bridge" if riders is None else f"{riders} riders", *shares])
    print_table("Carries", ["Load", "All arrive", "Something falls", "The grip gives way"], rows)


if __name__ == "__main__":
    app()
