"""`teeter bench` and `validate`."""

from typing import Annotated, Any

import typer

from teeter.envs.core.errors import (
    canonical,
    unknown,
)
from teeter.envs.registry import GAMES, game_name
from teeter.experiments import reports
from teeter.experiments.commands.arguments import (
    Cluster,
    Json,
    Options,
    Seed,
    Workers,
    make_env,
    parse_options,
)
from teeter.experiments.commands.running import show
from teeter.experiments.runner import Runner

_SAMPLES: dict[str, Any] = {"min": 1, "max": 100_000}


def bench(
    game: Annotated[str | None, typer.Argument(help="One game. By default, all.")] = None,
    rounds: Annotated[int, typer.Option(min=1, max=1000, help="Interleaved rounds.")] = 3,
    seconds: Annotated[int, typer.Option(min=0, max=3600, help="Each case, each round.")] = 4,
    option: Options = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Measure speed, as a ratio to a literal simulation."""
    games = GAMES if game is None else [game_name(game)]
    for name in games:
        make_env(name, option)
    from teeter.experiments.benchmark import benchmark

    result = benchmark(games, parse_options(option), rounds, seconds, seed)
    show(result, as_json, reports.print_benchmark)


def validate(
    game: Annotated[str | None, typer.Argument(help="One game. By default, all.")] = None,
    part: Annotated[
        list[str] | None,
        typer.Option(help="Only theory, blocks, zwick, rest, verdicts or lengths. Repeat it."),
    ] = None,
    towers: Annotated[int, typer.Option(**_SAMPLES, help="Fresh towers, in each mode.")] = 200,
    positions: Annotated[int, typer.Option(**_SAMPLES, help="Literal waits, a game.")] = 300,
    moves: Annotated[int, typer.Option(**_SAMPLES, help="Moves in both modes, a game.")] = 500,
    games: Annotated[int, typer.Option(**_SAMPLES, help="Careful games in both modes.")] = 20,
    seed: Seed = 0,
    workers: Workers = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Check the physics against theory and real blocks, and fast against full."""
    names = GAMES if game is None else [game_name(game)]
    from teeter.experiments.validation import suite

    studies = suite.studies(names, suite.Sizes(towers, positions, moves, games), seed)
    parts = list(dict.fromkeys(study.part for study in studies))
    wanted = [canonical(name) for name in part or parts]
    if strays := [name for name in wanted if name not in parts]:
        raise unknown("part", strays[0], parts, ", ".join(names))
    with Runner(workers, cluster) as runner:
        result = suite.validate([study for study in studies if study.part in wanted], runner)
    show(result, as_json, reports.print_validation)
    if not result["passed"]:
        raise typer.Exit(1)
