"""`teeter bench` and `validate`."""

from typing import Annotated, Any

import typer

from teeter.envs.core.registry import GAMES
from teeter.experiments.cli import flags, reports
from teeter.experiments.console import progress_bar
from teeter.experiments.execution.runner import Runner

_SAMPLES: dict[str, Any] = {"min": 1, "max": 100_000}


def bench(
    game: Annotated[str | None, typer.Argument(help="One game. By default, all.")] = None,
    rounds: Annotated[int, typer.Option(min=1, max=1000, help="Interleaved rounds.")] = 3,
    seconds: Annotated[int, typer.Option(min=0, max=3600, help="Each case, each round.")] = 4,
    training: Annotated[bool, typer.Option(help="Also time training, end to end.")] = True,
    option: flags.Options = None,
    seed: flags.Seed = 0,
    as_json: flags.Json = False,
) -> None:
    """Measure decisions a CPU second, beside the steps of Gymnasium's Ant-v5."""
    from teeter.experiments.measurement.benchmark import benchmark

    games = GAMES if game is None else [game]
    with progress_bar("timing") as progress:
        result = benchmark(
            games, flags.parse_options(option), rounds, seconds, seed, progress, training
        )
    reports.show(result, as_json, reports.print_benchmark)


def validate(
    game: Annotated[str | None, typer.Argument(help="One game. By default, all.")] = None,
    part: Annotated[
        list[str] | None,
        typer.Option(
            help="Only theory, blocks, zwick, rest, trained, columns, statics, verdicts or lengths."
        ),
    ] = None,
    towers: Annotated[int, typer.Option(**_SAMPLES, help="Fresh towers, in each mode.")] = 200,
    positions: Annotated[int, typer.Option(**_SAMPLES, help="Literal waits, a game.")] = 300,
    moves: Annotated[int, typer.Option(**_SAMPLES, help="Moves in both modes, a game.")] = 1000,
    games: Annotated[int, typer.Option(**_SAMPLES, help="Careful games in both modes.")] = 20,
    seed: flags.Seed = 0,
    workers: flags.Workers = None,
    cluster: flags.Cluster = None,
    as_json: flags.Json = False,
) -> None:
    """Check the physics against theory and real blocks, and a game's mode against full."""
    from teeter.experiments.measurement.validation import suite

    flags.check_one_place(workers, cluster)
    sizes = suite.Sizes(towers, positions, moves, games)
    studies = suite.studies(GAMES if game is None else [game], sizes, seed, part or ())
    with Runner(workers, cluster) as runner, progress_bar("validating") as progress:
        result = suite.validate(studies, runner, progress)
    reports.show(result.summary(), as_json, reports.print_validation)
    if not result.passed:
        raise typer.Exit(1)
