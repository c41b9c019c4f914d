"""`teeter gauntlet` and `teeter puzzles`, which put an agent to set trials."""

from pathlib import Path
from typing import Annotated

import typer

from teeter.envs.core.game import Game
from teeter.envs.files import check_output, write_whole
from teeter.experiments.cli import reports
from teeter.experiments.cli.arguments import (
    Cluster,
    GameName,
    Json,
    Networks,
    Options,
    Overwrite,
    Seed,
    Workers,
    check_one_place,
    parse_options,
)
from teeter.experiments.cli.running import print_json
from teeter.experiments.console import progress_bar
from teeter.experiments.evaluation.api import MAX_GAMES
from teeter.experiments.evaluation.tables import write_table
from teeter.experiments.execution.runner import Runner


def gauntlet(
    game: GameName,
    agent: Annotated[str, typer.Argument(help="The agent to try, as for eval.")],
    games: Annotated[int, typer.Option(min=1, max=MAX_GAMES, help="Against each script.")] = 100,
    csv: Annotated[Path | None, typer.Option(help="Also write the table to FILE.csv.")] = None,
    overwrite: Overwrite = False,
    network: Networks = None,
    option: Options = None,
    seed: Seed = 0,
    workers: Workers = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Play an agent against careful and each scripted style, and report its worst result."""
    check_one_place(workers, cluster)
    if csv is not None:
        check_output(csv, overwrite, [".csv"])
    from teeter.experiments.evaluation.gauntlet import run_gauntlet

    chosen = Game(game, parse_options(option))
    with Runner(workers, cluster) as runner, progress_bar("playing") as progress:
        result = run_gauntlet(chosen, agent, games, seed, network, runner, progress)
    if as_json:
        print_json(result.summary())
    else:
        reports.print_gauntlet(result)
    if csv is not None:
        write_table(csv, result.table())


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
