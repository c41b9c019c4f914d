"""The `teeter` command. Each command imports what it needs, so that help and errors are quick."""

import json
import math
import signal
import sys
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from teeter.envs.aec import TeeterEnv
from teeter.envs.core.errors import (
    GraphicsError,
    InputError,
    SimulationError,
    WorkerError,
    canonical,
    unknown,
)
from teeter.envs.core.files import write_whole
from teeter.envs.registry import GAMES, game_class, game_name
from teeter.experiments import outputs, reports
from teeter.experiments.console import printable
from teeter.experiments.runner import Runner

if TYPE_CHECKING:
    from teeter.experiments.browser.server import Server

app = typer.Typer(
    help="Train, compare and watch players of block-stacking games.",
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_SEEDS: dict[str, Any] = {"min": 0, "max": 2**32 - 1, "help": "Seeds the games and the agents."}
_SAMPLES: dict[str, Any] = {"min": 1, "max": 100_000}
Game = Annotated[str, typer.Argument(help=f"One of {', '.join(GAMES)}.")]
Agents = Annotated[
    list[str],
    typer.Argument(
        help="random, careful, a run folder, a weights file or module:Class. "
        "Fewer agents than seats are repeated in order."
    ),
]
Options = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="NAME=VALUE", help="An option of the game. Repeat it."),
]
Seed = Annotated[int, typer.Option(**_SEEDS)]
Workers = Annotated[int | None, typer.Option(help="Processes that play. One a core by default.")]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Play on this Dask scheduler's workers.")
]
Json = Annotated[bool, typer.Option("--json", help="Print the result alone, as JSON.")]
Size = Annotated[str, typer.Option(metavar="WxH", help="The video's size in pixels.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")]
_PORT = 8080
Port = Annotated[
    int | None, typer.Option(min=0, max=65535, help=f"{_PORT} by default; 0 takes any free one.")
]
_SIZE = "960x720"
_PLOT = "FILE.png, FILE.svg or FILE.pdf."


@app.command()
def train(
    game: Game,
    out: Annotated[Path, typer.Option(help="A new or empty folder for the run.")],
    minutes: Annotated[float | None, typer.Option(help="Stop after this long.")] = None,
    steps: Annotated[int | None, typer.Option(help="Stop after this many decisions.")] = None,
    config: Annotated[Path | None, typer.Option(help="A TOML file over the preset.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in --out.")] = False,
    against: Annotated[str | None, typer.Option(help="Train a best response to it.")] = None,
    option: Options = None,
    seed: Annotated[int | None, typer.Option(**_SEEDS)] = None,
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
    if against is not None:
        given |= {"opponents": [against], "opponent_share": 1, "baselines": [against]}
    folder, files = RunFolder(out), [config] if config else []
    if resume:
        folder.check_used()
        files.insert(0, folder.config)
    resolved = resolve(game, files, given, _options(option))
    if not resume:
        folder.check_unused()
    with Runner(workers, cluster) as runner, _terminate_as_interrupt():
        from teeter.experiments import selfplay

        result = selfplay.train(resolved, folder, runner, minutes, resume)
    _show(result, as_json, reports.print_training)
    if result["interrupted"]:
        raise typer.Exit(130)


@app.command("eval")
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
    env = _make(game, option)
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
    _show(result, as_json, reports.print_round_robin if rated else reports.print_tournament)
    if csv is not None:
        outputs.write_csv(csv, result)
    if plot is not None:
        from teeter.experiments import plots

        plots.save(plots.tournament(result), plot)


@app.command("plot")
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
    _show({"plot": str(out)}, as_json, "Saved {plot}")


@app.command()
def record(
    game: Game,
    agents: Agents,
    out: Annotated[Path, typer.Option(help="FILE.mp4 or FILE.gif. The replay is FILE.json.")],
    size: Size = _SIZE,
    overwrite: Overwrite = False,
    option: Options = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Record one game as a video, with its replay beside it."""
    from teeter.experiments import matches, replays, video

    env = _make(game, option)
    entrants = matches.line_up(agents, env)
    film, stored = video.Video(out, size, overwrite), out.with_suffix(".json")
    outputs.check_output(stored, overwrite, [".json"])
    if stored.exists():
        replays.read_replay(stored)  # Nothing but a replay is overwritten by one.
    played = replays.record(env, entrants, seed)
    stored.parent.mkdir(parents=True, exist_ok=True)
    write_whole(stored, replays.as_json(played))
    film.write(played)
    end = played.views[-1]
    result = {"video": str(out), "replay": str(stored), "turns": end.turn, "result": end.result}
    _show(result, as_json, "After turn {turns}, {result}. Saved {video} and {replay}")


@app.command()
def replay(
    file: Annotated[Path, typer.Argument(help="A replay, FILE.json.")],
    out: Annotated[Path | None, typer.Option(help="Draw it to FILE.mp4 or FILE.gif.")] = None,
    verify: Annotated[bool, typer.Option("--verify", help="Simulate it and compare.")] = False,
    browser: Annotated[bool, typer.Option("--browser", help="Step through it in 3D.")] = False,
    port: Port = None,
    size: Size = _SIZE,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Show a stored game again, as text or a video, or check it against the physics."""
    from teeter.experiments import replays, video

    if browser and (out or verify or as_json):
        raise InputError("--browser does not go with --out, --verify or --json")
    if port is not None and not browser:
        raise InputError("--port goes with --browser")
    stored = replays.read_replay(file)
    if browser:
        from teeter.experiments.browser.reviewing import Review

        _serve(port, file.name, lambda server: Review(server, stored))
        return
    film = None if out is None else video.Video(out, size, overwrite)
    end = stored.views[-1]
    result: dict[str, Any] = {"game": stored.game, "turns": end.turn, "result": end.result}
    line = "{game}: after turn {turns}, " + ("{result}." if end.result else "the game goes on.")
    if verify:
        difference = replays.first_difference(stored)
        result |= {"verified": difference is None, "difference": difference}
        line += " It differs {difference}." if difference else " It simulates the same."
    if film is not None:
        film.write(stored)
        result["video"], line = str(out), line + " Saved {video}"
    if not (verify or film or as_json):
        reports.print_replay(stored)
    _show(result, as_json, line)
    if result.get("difference"):
        raise typer.Exit(1)


@app.command()
def play(
    game: Game,
    against: Annotated[
        str, typer.Option(help="The agent in the other seats, or human for people in all.")
    ] = "careful",
    seat: Annotated[
        list[int] | None,
        typer.Option(help="A person's seat, from 0. Repeat it. The first by default."),
    ] = None,
    port: Port = None,
    option: Options = None,
    seed: Annotated[int | None, typer.Option(**_SEEDS)] = None,
) -> None:
    """Play in the browser."""
    env = _make(game, option)
    seats = range(env.options.players)
    if strays := [number for number in seat or () if number not in seats]:
        raise InputError(f"--seat is 0 to {seats[-1]}, not {strays[0]}")
    from teeter.experiments.matches import line_up

    all_people = canonical(against) == "human"
    if all_people and seat:
        raise InputError("--against human fills every seat; to leave some to an agent, name it")
    agent = line_up(["careful" if all_people else against], env)[0]
    from teeter.experiments.browser.playing import Sitting

    people = seats if all_people else seat or [0]
    _serve(port, env.name, lambda server: Sitting(server, env, agent, people, seed))


@app.command()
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
        _make(name, option)
    from teeter.experiments.benchmark import benchmark

    result = benchmark(games, _options(option), rounds, seconds, seed)
    _show(result, as_json, reports.print_benchmark)


@app.command()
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
    _show(result, as_json, reports.print_validation)
    if not result["passed"]:
        raise typer.Exit(1)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Bad input gives one line and status 2, and any other failure status 1."""
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        return int(app(arguments, "teeter", standalone_mode=False) or 0)
    except typer.TyperException as error:
        return _fail(error.format_message(), 2)
    except (InputError, GraphicsError) as error:
        return _fail(str(error), 2)
    except (OSError, SimulationError, WorkerError) as error:
        return _fail(str(error), 1)


@contextmanager
def _terminate_as_interrupt() -> Iterator[None]:
    """Schedulers and `timeout` send SIGTERM, which should keep a run's weights as Ctrl-C does."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _serve(port: int | None, title: str, set_up: Callable[["Server"], object]) -> None:
    from teeter.experiments.browser.server import Server

    with Server(_PORT if port is None else port, printable(title)) as server:
        set_up(server)
        print(f"Open {server.url} in a browser. Ctrl-C stops.", flush=True)
        with _terminate_as_interrupt(), suppress(KeyboardInterrupt):
            server.run()


def _fail(message: str, status: int) -> int:
    print(f"teeter: {printable(message)}", file=sys.stderr)
    return status


def _make(game: str, pairs: Sequence[str] | None) -> TeeterEnv:
    name = game_name(game)
    options = game_class(name).Options.parse(_options(pairs), name)
    return TeeterEnv(name, **options.model_dump(mode="json"))


def _options(pairs: Sequence[str] | None) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for pair in pairs or ():
        name, equals, text = pair.partition("=")
        if not equals:
            raise InputError(f'--option takes name=value, not "{pair}"')
        if canonical(name) in options:
            raise InputError(f'option "{canonical(name)}" is given twice')
        options[canonical(name)] = _value(text.strip())
    return options


def _value(text: str) -> object:
    """A list, table or number in JSON or TOML, or else the text itself."""
    readers: list[Callable[[str], object]] = [json.loads, lambda v: tomllib.loads(f"v={v}")["v"]]
    for read in readers:
        try:
            return read(text)
        except (ValueError, RecursionError):
            continue
    return text


def _show(
    result: Mapping[str, Any], as_json: bool, show: str | Callable[[Mapping[str, Any]], None]
) -> None:
    if as_json:
        print(json.dumps(result, indent=2))
    elif isinstance(show, str):
        print(printable(show.format(**result)))
    else:
        show(result)
