"""`teeter train` and `plot`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from teeter.envs.files import check_output
from teeter.experiments.cli import flags, reports
from teeter.experiments.console import progress_bar
from teeter.experiments.training import api as training
from teeter.experiments.training.run import TrainingInterrupted


def train(
    game: flags.GameName,
    out: Annotated[Path, typer.Option(help="A new or empty folder for the run.")],
    minutes: Annotated[float | None, typer.Option(help="Stop after this long.")] = None,
    steps: Annotated[int | None, typer.Option(help="Stop after this many decisions.")] = None,
    config: Annotated[Path | None, typer.Option(help="A TOML file over the preset.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in --out.")] = False,
    against: Annotated[str | None, typer.Option(help="Train a best response to it.")] = None,
    algorithm: Annotated[str | None, typer.Option(help="ppo or search.")] = None,
    network: Annotated[
        list[str] | None,
        typer.Option(help="rows, attention or module:Class. Any more open opponents' weights."),
    ] = None,
    device: Annotated[
        str | None, typer.Option(help="Where the learner runs, such as cuda.")
    ] = None,
    option: flags.Options = None,
    seed: Annotated[int | None, typer.Option(**flags.SEEDS)] = None,
    workers: flags.Workers = None,
    cluster: flags.Cluster = None,
    as_json: flags.Json = False,
) -> None:
    """Train a policy by self-play."""
    flags.check_one_place(workers, cluster)
    training.checked_minutes(minutes, "--minutes")
    given = {"steps": steps, "seed": seed, "device": device, "algorithm": algorithm}
    keys: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    try:
        with progress_bar("training") as progress:
            run = training.train(
                game,
                out,
                options=flags.parse_options(option),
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
    reports.show(run.summary(), as_json, reports.print_training)
    if run.interrupted:
        raise typer.Exit(130)


def plot_curves(
    runs: Annotated[
        list[str],
        typer.Argument(metavar="[LABEL=]RUNS...", help=f"Run folders. {flags.GROUPS_HELP}"),
    ],
    out: Annotated[Path, typer.Option(help=flags.PLOT_HELP)],
    curve: Annotated[
        list[str] | None, typer.Option(help="A TensorBoard tag, such as game/turns. Repeat it.")
    ] = None,
    overwrite: flags.Overwrite = False,
    spec: flags.Spec = None,
    as_json: flags.Json = False,
) -> None:
    """Draw training curves. Runs with one label, or else with one config, share a line."""
    check_output(out, overwrite, flags.PLOT_SUFFIXES)
    labelled, bare = flags.read_groups(runs, flags.paths)
    from teeter.experiments.evaluation.plots import save
    from teeter.experiments.training.plots import draw_curves

    save(draw_curves(bare, curve or [], labelled), out)
    reports.show({"plot": str(out)}, as_json, "Saved {plot}")
