"""`teeter puzzles`."""

from pathlib import Path
from typing import Annotated

import typer

from teeter.envs.files import check_output, write_whole
from teeter.experiments.cli import reports
from teeter.experiments.cli.arguments import (
    GameName,
    Json,
    Networks,
    Overwrite,
    Seed,
    parse_options,
)
from teeter.experiments.cli.running import print_json
from teeter.experiments.console import progress_bar


def puzzles(
    game: GameName,
    agents: Annotated[list[str], typer.Argument(help="The agents to score, as for eval.")],
    out: Annotated[
        Path | None, typer.Option(help="Also write the puzzles themselves to FILE.json.")
    ] = None,
    overwrite: Overwrite = False,
    network: Networks = None,
    option: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="observation or picture_size, for your own class."),
    ] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Score agents on positions in which one of four moves stands, and the others fall."""
    if out is not None:
        check_output(out, overwrite, [".json"])
    from teeter.experiments.evaluation.puzzles import puzzle_game, score

    chosen = puzzle_game(game, parse_options(option))
    with progress_bar("asking") as progress:
        result = score(chosen, agents, seed, network, progress)
    if as_json:
        print_json(result.summary())
    else:
        reports.print_puzzles(result)
    if out is not None:
        out.parent.mkdir(parents=True, exist_ok=True)
        write_whole(out, result.asked.model_dump_json().encode())
