"""`teeter train`, `eval` and `plot`."""

import math
from pathlib import Path
from typing import Annotated, Any

import typer

from teeter.envs.core.errors import (
    InputError,
)
from teeter.experiments import outputs, reports
from teeter.experiments.commands.arguments import (
    SEEDS,
    Agents,
    Cluster,
    Game,
    Json,
    Options,
    Overwrite,
    Seed,
    Workers,
    make_env,
    parse_options,
)
from teeter.experiments.commands.running import show, terminate_as_interrupt
from teeter.experiments.runner import Runner

_PLOT = "FILE.png, FILE.svg or FILE.pdf."


def train(
    game: Game,
    out: Annotated[Path, typer.Option(help="A new or empty folder for the run.")],
    minutes: Annotated[float | None, typer.Option(help="Stop after this long.")] = None,
    steps: Annotated[int | None, typer.Option(help="Stop after this many decisions.")] = None,
    config: Annotated[Path | None, typer.Option(help="A TOML file over the preset.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in --out.")] = False,
    against: Annotated[str | None, typer.Option(help="Train a best response to it.")] = None,
    option: Options = None,
    seed: Annotated[int | None, typer.Option(**SEEDS)] = None,
    workers: Workers = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Train a policy by self-play."""
    from teeter.configs.training import resolve
    from teeter.experiments.training.run_folder import RunFolder

    if minutes is not None and not 0 < minutes < math.inf:
        raise InputError(f"--minutes must be above 0, not {minutes}")
    given: dict[str, Any] = {k: v for k, v in (("steps", steps), ("seed", seed)) if v is not None}
    folder, files = RunFolder(out), [config] if config else []
    if resume:
        folder.check_used()
        files.insert(0, folder.config)
    resolved = resolve(game, files, given, parse_options(option), against)
    if not resume:
        folder.check_unused()
    with Runner(workers, cluster) as runner, terminate_as_interrupt():
        from teeter.experiments import selfplay

        result = selfplay.train(resolved, folder, runner, minutes, resume)
    show(result, as_json, reports.print_training)
    if result["interrupted"]:
        raise typer.Exit(130)


def evaluate(
    game: Game,
    agents: Agents,
    games: Annotated[
        int, typer.Option(min=1, max=10_000_000, help="Games in all, or for each pair.")
    ] = 100,
    csv: Annotated[Path | None, typer.Option(help="Also write the table to FILE.csv.")] = None,
    plot: Annotated[Path | None, typer.Option(help=f"Also draw it to {_PLOT}")] = None,
    overwrite: Overwrite = False,
    option: Options = None,
    seed: Seed = 0,
    workers: Workers = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Play a tournament: a round robin, given more agents than seats or RUN/checkpoints."""
    env = make_env(game, option)
    for path, suffixes in ((csv, [".csv"]), (plot, outputs.PLOTS)):
        if path is not None:
            outputs.check_output(path, overwrite, suffixes)
    from teeter.experiments import ratings, tournament

    names = ratings.with_checkpoints(agents)
    rated = len(names) > min(env.options.players, len(agents))
    with Runner(workers, cluster) as runner:
        result = (ratings.round_robin if rated else tournament.evaluate)(
            env, names, games, seed, runner
        )
    show(result, as_json, reports.print_round_robin if rated else reports.print_tournament)
    if csv is not None:
        outputs.write_csv(csv, result)
    if plot is not None:
        from teeter.experiments import plots

        plots.save(plots.tournament(result), plot)


def plot_curves(
    runs: Annotated[list[Path], typer.Argument(help="Run folders.")],
    out: Annotated[Path, typer.Option(help=_PLOT)],
    curve: Annotated[
        list[str] | None, typer.Option(help="A TensorBoard tag, such as game/turns. Repeat it.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Draw training curves. Runs that differ only in their seed share a line and a band."""
    outputs.check_output(out, overwrite, outputs.PLOTS)
    from teeter.experiments import plots

    plots.save(plots.training(runs, curve or []), out)
    show({"plot": str(out)}, as_json, "Saved {plot}")
