"""`teeter train`, `eval`, `compare` and `plot`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from teeter.envs.errors import InputError
from teeter.envs.files import check_output
from teeter.experiments.cli import reports
from teeter.experiments.cli.arguments import (
    SEEDS,
    Agents,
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
from teeter.experiments.cli.groups import read_groups
from teeter.experiments.cli.running import print_json, show
from teeter.experiments.console import progress_bar
from teeter.experiments.evaluation import api as evaluation
from teeter.experiments.evaluation.tables import write_games, write_table
from teeter.experiments.execution.runner import Runner
from teeter.experiments.training import api as training
from teeter.experiments.training.run import TrainingInterrupted

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")
_PLOT = "FILE.png, FILE.svg or FILE.pdf."
_GROUPS = 'A group is a label and its runs, as in "small=runs/a,runs/b" or "large=runs/large_*".'


def train(
    game: GameName,
    out: Annotated[Path, typer.Option(help="A new or empty folder for the run.")],
    minutes: Annotated[float | None, typer.Option(help="Stop after this long.")] = None,
    steps: Annotated[int | None, typer.Option(help="Stop after this many decisions.")] = None,
    config: Annotated[Path | None, typer.Option(help="A TOML file over the preset.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in --out.")] = False,
    against: Annotated[str | None, typer.Option(help="Train a best response to it.")] = None,
    network: Annotated[
        list[str] | None,
        typer.Option(help="rows, attention or module:Class. Any more open opponents' weights."),
    ] = None,
    device: Annotated[
        str | None, typer.Option(help="Where the learner runs, such as cuda.")
    ] = None,
    option: Options = None,
    seed: Annotated[int | None, typer.Option(**SEEDS)] = None,
    workers: Workers = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Train a policy by self-play."""
    check_one_place(workers, cluster)
    training.checked_minutes(minutes, "--minutes")
    given = {"steps": steps, "seed": seed, "device": device}
    keys: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    try:
        with progress_bar("training") as progress:
            run = training.train(
                game,
                out,
                options=parse_options(option),
                network=network,
                config=config,
                against=against,
                minutes=minutes,
                resume=resume,
                workers=workers,
                cluster=cluster,
                progress=progress,
                **keys,
            )
    except TrainingInterrupted as interruption:
        run = interruption.run
    if as_json:
        print_json(run.summary())
    else:
        reports.print_training(run)
    if run.interrupted:
        raise typer.Exit(130)


def evaluate(
    game: GameName,
    agents: Agents,
    games: Annotated[
        int, typer.Option(min=1, max=evaluation.MAX_GAMES, help="Games in all, or for each pair.")
    ] = 100,
    csv: Annotated[Path | None, typer.Option(help="Also write the table to FILE.csv.")] = None,
    games_csv: Annotated[
        Path | None, typer.Option(help="Also write a row for each game to FILE.csv.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(help=f"Also draw it to {_PLOT}")] = None,
    overwrite: Overwrite = False,
    network: Networks = None,
    option: Options = None,
    seed: Seed = 0,
    workers: Workers = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Play a tournament: a round robin, given more agents than seats or RUN/checkpoints."""
    check_one_place(workers, cluster)
    for path, suffixes in ((csv, [".csv"]), (games_csv, [".csv"]), (plot, _PLOT_SUFFIXES)):
        if path is not None:
            check_output(path, overwrite, suffixes)
    if csv and games_csv and csv.resolve() == games_csv.resolve():
        raise InputError("--csv and --games-csv need a file each")
    with progress_bar("playing") as progress:
        result = evaluation.evaluate(
            game,
            agents,
            games,
            options=parse_options(option),
            seed=seed,
            network=network,
            workers=workers,
            cluster=cluster,
            progress=progress,
        )
    if as_json:
        print_json(result.summary())
    else:
        reports.print_evaluation(result)
    if csv is not None:
        write_table(csv, result.table())
    if games_csv is not None:
        write_games(games_csv, result)
    if plot is not None:
        from teeter.experiments.evaluation.plots import draw_standings, save

        save(draw_standings(result), plot)


def compare(
    groups: Annotated[list[str], typer.Argument(metavar="LABEL=RUNS...", help=_GROUPS)],
    against: Annotated[
        list[str] | None, typer.Option(help="A fixed opponent; careful by default. Repeat it.")
    ] = None,
    between: Annotated[bool, typer.Option(help="Whether the groups also play each other.")] = True,
    games: Annotated[
        int, typer.Option(min=1, max=evaluation.MAX_GAMES, help="Games for each pair of players.")
    ] = 100,
    csv: Annotated[Path | None, typer.Option(help="Also write the table to FILE.csv.")] = None,
    plot: Annotated[Path | None, typer.Option(help=f"Also draw it to {_PLOT}")] = None,
    overwrite: Overwrite = False,
    network: Networks = None,
    option: Options = None,
    seed: Seed = 0,
    workers: Workers = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Play groups of runs, in the game that they trained on, for intervals across their seeds."""
    check_one_place(workers, cluster)
    for path, suffixes in ((csv, [".csv"]), (plot, _PLOT_SUFFIXES)):
        if path is not None:
            check_output(path, overwrite, suffixes)
    labelled, bare = read_groups(groups)
    if bare:
        raise InputError(f'{bare[0]} has no label; give each group like "LABEL=runs/a_*"')
    from teeter.experiments.evaluation import comparing

    study = comparing.plan(
        labelled, against or ["careful"], between, parse_options(option), network
    )
    with Runner(workers, cluster) as runner, progress_bar("playing") as progress:
        result = comparing.compare(study, games, seed, runner, progress)
    if as_json:
        print_json(result.summary())
    else:
        reports.print_comparison(result)
    if csv is not None:
        write_table(csv, result.table())
    if plot is not None:
        from teeter.experiments.evaluation.plots import draw_comparison, save

        save(draw_comparison(result), plot)


def plot_curves(
    runs: Annotated[
        list[str], typer.Argument(metavar="[LABEL=]RUNS...", help=f"Run folders. {_GROUPS}")
    ],
    out: Annotated[Path, typer.Option(help=_PLOT)],
    curve: Annotated[
        list[str] | None, typer.Option(help="A TensorBoard tag, such as game/turns. Repeat it.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Draw training curves. Runs with one label, or else with one config, share a line."""
    check_output(out, overwrite, _PLOT_SUFFIXES)
    labelled, bare = read_groups(runs)
    from teeter.experiments.evaluation.plots import save
    from teeter.experiments.training.plots import draw_curves

    save(draw_curves(bare, curve or [], labelled), out)
    show({"plot": str(out)}, as_json, "Saved {plot}")
