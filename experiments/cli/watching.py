"""`teeter record`, `replay` and `play`."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from teeter.agents.loading import resolve_agents
from teeter.envs.core.game import Game
from teeter.envs.errors import InputError, about, canonical
from teeter.experiments.cli import flags, reports
from teeter.experiments.console import progress_bar
from teeter.experiments.evaluation.records import ResultsFile
from teeter.experiments.execution.runner import Runner
from teeter.experiments.recording import api as recording

if TYPE_CHECKING:
    from teeter.experiments.browser.server import Page

Size = Annotated[str, typer.Option(metavar="WxH", help="The size in pixels.")]
Speed = Annotated[float, typer.Option(help="How many times as fast as life, from 0.1 to 100.")]
LastTurns = Annotated[int | None, typer.Option(metavar="N", help="Show only the last N turns.")]
Workers = Annotated[int | None, typer.Option(help="Processes that work. One a core by default.")]
_PORT = 8080
Port = Annotated[
    int | None, typer.Option(min=0, max=65535, help=f"{_PORT} by default; 0 takes any free one.")
]


def record(
    game: flags.GameName,
    agents: flags.AgentNames,
    out: Annotated[Path, typer.Option(help="FILE.mp4 or FILE.gif. The replay is FILE.json.")],
    size: Size = recording.SIZE,
    speed: Speed = 1,
    last_turns: LastTurns = None,
    workers: Workers = None,
    overwrite: flags.Overwrite = False,
    network: flags.Networks = None,
    option: flags.Options = None,
    seed: Annotated[int, typer.Option(**{**flags.SEEDS, "max": 2**53})] = 0,  # As in --games-csv.
    as_json: flags.Json = False,
) -> None:
    """Record one game as a video, with its replay beside it."""
    with progress_bar("drawing") as progress:
        made = recording.record(
            game,
            agents,
            out,
            options=flags.parse_options(option),
            seed=seed,
            network=network,
            size=size,
            speed=speed,
            last_turns=last_turns,
            workers=workers,
            overwrite=overwrite,
            progress=progress,
        )
    result = asdict(made) | {"video": str(made.video), "replay": str(made.replay)}
    reports.show(result, as_json, "After turn {turns}, {result}. Saved {video} and {replay}")


def replay(
    file: Annotated[Path, typer.Argument(help="A replay or a results file, FILE.json.")],
    game: Annotated[
        int | None, typer.Option(metavar="N", help="One game of a results file, from 0.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="Draw it to FILE.mp4 or FILE.gif, or stills to FILE.png.")
    ] = None,
    verify: Annotated[bool, typer.Option("--verify", help="Simulate it and compare.")] = False,
    browser: Annotated[bool, typer.Option("--browser", help="Step through it in 3D.")] = False,
    port: Port = None,
    size: Size = recording.SIZE,
    speed: Speed = 1,
    last_turns: LastTurns = None,
    workers: Workers = None,
    step: Annotated[
        list[int] | None,
        typer.Option(help="A still after this many actions; -1, the end, by default. Repeat it."),
    ] = None,
    strip: Annotated[
        int | None, typer.Option(metavar="N", help="N stills, from the deal to the end.")
    ] = None,
    camera: Annotated[
        str | None,
        typer.Option(help="For stills: corner, front, side, top, or AZIMUTH,ELEVATION in degrees."),
    ] = None,
    background: Annotated[
        str | None, typer.Option(help="For stills: a colour like white or #f0f0f0, or transparent.")
    ] = None,
    captions: Annotated[bool, typer.Option("--captions", help="Write on the stills.")] = False,
    overwrite: flags.Overwrite = False,
    spec: flags.Spec = None,
    as_json: flags.Json = False,
) -> None:
    """Show a stored game as text, a video or stills, or check a file against the physics."""
    from teeter.experiments.recording import replays, verifying

    if browser and (out or verify or as_json):
        raise InputError("--browser does not go with --out, --verify or --json")
    if size != recording.SIZE and out is None:
        raise InputError("--size goes with --out")
    if port is not None and not browser:
        raise InputError("--port goes with --browser")
    kind = None if out is None else out.suffix.lower()
    if kind not in (None, ".mp4", ".gif", ".png"):
        raise InputError(f"{out}: the name should end in .mp4 or .gif or .png")
    if kind != ".png":
        looks = {"camera": camera, "background": background, "captions": captions or None}
        _refuse({"step": step or None, "strip": strip, **looks}, "FILE.png")
    if kind in (None, ".png"):
        pace = {"speed": None if speed == 1 else speed, "last-turns": last_turns}
        _refuse({**pace, "workers": None if verify else workers}, "FILE.mp4 or FILE.gif")
    stored = replays.read_stored(file)
    if isinstance(stored, replays.Replay):
        if game is not None:
            raise InputError(f"--game goes with a results file, and {file} is a replay")
    elif game is None:
        if out or browser:
            raise InputError(f"{file} holds {len(stored.games)} games; choose one with", "game")
        _show_results(file, stored, verify, workers, as_json)
        return
    else:
        try:
            with about(file):
                stored = verifying.replay_of(stored, game)
        except replays.MismatchError as mismatch:
            failed = {"verified": False, "difference": str(mismatch)}
            reports.show(failed, as_json, "It differs {difference}.")
            raise typer.Exit(1) from None
    if browser:
        from teeter.experiments.browser.reviewing import Review

        _serve(port, lambda: Review(stored, file.name))
        return
    film = stills = None
    if out is not None and kind == ".png":
        from teeter.envs.render.stills import Still
        from teeter.experiments.recording.strips import Strip, chosen_steps

        still = Still(size, "corner" if camera is None else camera, captions, background)
        stills = Strip(out, still, chosen_steps(stored, step or [], strip), overwrite)
    elif out is not None:
        from teeter.experiments.recording.video import Video

        film = Video(out, size, overwrite, speed, last_turns, workers)
    end = stored.views[-1]
    result: dict[str, Any] = {"game": stored.game, "turns": end.turn, "result": end.result}
    line = "{game}: after turn {turns}, " + ("{result}." if end.result else "the game goes on.")
    if verify:
        with about(file):
            difference = replays.first_difference(stored)
        result |= {"verified": difference is None, "difference": difference}
        line += " It differs {difference}." if difference else " It simulates the same."
    if film is not None:
        with progress_bar("drawing") as progress:
            result |= {"video": str(out), "seconds": film.write(stored, progress)}
        line += " Saved {video}"
    if stills is not None:
        stills.write(stored)
        result |= {"picture": str(out), "steps": stills.steps}
        line += " Saved the steps {steps} as {picture}"
    if not (verify or out or as_json):
        reports.print_replay(stored)
    reports.show(result, as_json, line)
    if result.get("difference"):
        raise typer.Exit(1)


def play(
    game: flags.GameName,
    against: Annotated[
        str, typer.Option(help="easy, medium, hard, any agent, or human for people in all seats.")
    ] = "careful",
    seat: Annotated[
        list[int] | None,
        typer.Option(help="A person's seat, from 0. Repeat it. The first by default."),
    ] = None,
    port: Port = None,
    network: flags.Networks = None,
    option: flags.Options = None,
    seed: Annotated[int | None, typer.Option(**flags.SEEDS)] = None,
) -> None:
    """Play in the browser."""
    chosen = Game(game, flags.parse_options(option))
    seats = range(chosen.players)
    if strays := [number for number in seat or () if number not in seats]:
        raise InputError(f"--seat is 0 to {seats[-1]}, not {strays[0]}")
    all_people = canonical(against) == "human"
    if all_people and seat:
        raise InputError("--against human fills every seat; to leave some to an agent, name it")
    from teeter.experiments.browser.playing import STRENGTHS, PlayPage

    level = None if Path(against).exists() else STRENGTHS.get(canonical(against))
    [agent] = resolve_agents(["careful" if all_people else level or against], chosen, network)
    people = seats if all_people else seat or [0]
    _serve(port, lambda: PlayPage(chosen, agent, people, seed))


def _show_results(
    file: Path, stored: ResultsFile, verify: bool, workers: int | None, as_json: bool
) -> None:
    from teeter.experiments.recording import replays, verifying

    parts = [part.model_dump(mode="json", exclude={"games"}) for part in stored.evaluations]
    found = {"games": len(stored.games), "versions": stored.versions, "evaluations": parts}
    if not verify:
        with about(file):
            try:
                results = list(verifying.worked_out(stored))
            except replays.MismatchError as mismatch:
                raise InputError(f"damaged results file: {mismatch}") from None
        reports.show(found, as_json, lambda _: reports.print_results_file(stored, results))
        return
    with Runner(workers) as runner, progress_bar("verifying") as progress, about(file):
        found |= (checked := verifying.verify(stored, runner, progress))
    line = "All {games} games simulate the same, and the summary follows from them."
    if not checked["verified"]:
        others = len(checked["differing"]) - 1
        line = "It differs {difference}." + f" So do {others} more of its games." * (others > 0)
    reports.show(found, as_json, line)
    if not checked["verified"]:
        raise typer.Exit(1)


def _refuse(values: Mapping[str, object], needed: str) -> None:
    """Refuse the first of these flags that was given, since it would have no effect."""
    if given := [flag for flag, value in values.items() if value is not None]:
        raise InputError(f"--{given[0]} goes with --out {needed}")


def _serve(port: int | None, set_up: Callable[[], "Page"]) -> None:
    from teeter.experiments.browser.server import Server

    with Server(_PORT if port is None else port) as server:
        page = set_up()
        print(f"Open {server.url} in a browser. Ctrl-C stops.", flush=True)
        with suppress(KeyboardInterrupt):
            server.run(page)
