"""`teeter eval`, `gauntlet`, `compare` and `puzzles`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer

from teeter.agents.loading import Entrant, resolve_agents
from teeter.envs.core.game import Game
from teeter.envs.core.registry import GAMES
from teeter.envs.errors import InputError
from teeter.envs.files import check_output, write_whole
from teeter.envs.render.text import printable
from teeter.experiments.cli import flags, reports
from teeter.experiments.console import progress_bar
from teeter.experiments.evaluation import api, comparing
from teeter.experiments.evaluation.duels import Arena
from teeter.experiments.evaluation.ladder import SEARCH
from teeter.experiments.evaluation.puzzles import PuzzleSet, puzzle_game, score
from teeter.experiments.evaluation.records import MAX_GAMES
from teeter.experiments.evaluation.results import Evaluation, write_csv
from teeter.experiments.execution.runner import Runner

Games = Annotated[
    int, typer.Option(min=1, max=MAX_GAMES, help="For each pair, or in all for a tournament.")
]
Out = Annotated[
    Path | None, typer.Option(help="Also write a results file, FILE.json, for teeter replay.")
]
Csv = Annotated[Path | None, typer.Option(help="Also write the table to FILE.csv.")]
Plot = Annotated[Path | None, typer.Option(help=f"Also draw it to {flags.PLOT_HELP}")]
_GROUPS_HELP = f"{flags.GROUPS_HELP} Any agent can take a run's place."


def evaluate(
    game: flags.GameName,
    agents: flags.AgentNames,
    games: Games = 100,
    out: Out = None,
    csv: Csv = None,
    games_csv: Annotated[
        Path | None, typer.Option(help="Also write a row for each game to FILE.csv.")
    ] = None,
    plot: Plot = None,
    overwrite: flags.Overwrite = False,
    network: flags.Networks = None,
    option: flags.Options = None,
    seed: flags.Seed = 0,
    workers: flags.Workers = None,
    cluster: flags.Cluster = None,
    as_json: flags.Json = False,
) -> None:
    """Play a tournament: a round robin, given more agents than seats or RUN/checkpoints."""
    flags.check_one_place(workers, cluster)
    _check_outputs(overwrite, csv, games_csv, plot=plot, out=out)
    if csv and games_csv and csv.resolve() == games_csv.resolve():
        raise InputError("--csv and --games-csv need a file each")
    with progress_bar("playing") as progress:
        result = api.evaluate(
            game,
            agents,
            games,
            options=flags.parse_options(option),
            seed=seed,
            network=network,
            workers=workers,
            cluster=cluster,
            progress=progress,
        )
    _report(result, as_json, reports.print_standings, csv, plot)
    if games_csv is not None:
        write_csv(games_csv, result.table_of_games)
    if out is not None:
        result.save(out)


def gauntlet(
    game: Annotated[str, typer.Argument(help=f"One of {', '.join(GAMES)}, module:SPEC, or all.")],
    agent: Annotated[
        str,
        typer.Argument(help="The agent to try, as for eval. {game} stands for the game's name."),
    ],
    games: Annotated[
        int | None,
        typer.Option(min=1, max=MAX_GAMES, help="Against each rung. Each game has its default."),
    ] = None,
    search: Annotated[
        int, typer.Option(min=0, max=MAX_GAMES, metavar="N", help=f"Also N games against {SEARCH}.")
    ] = 0,
    out: Out = None,
    csv: Csv = None,
    overwrite: flags.Overwrite = False,
    network: flags.Networks = None,
    option: flags.Options = None,
    seed: flags.Seed = 0,
    workers: flags.Workers = None,
    cluster: flags.Cluster = None,
    as_json: flags.Json = False,
) -> None:
    """Play an agent against the ladder of opponents, for a rating and its worst result."""
    flags.check_one_place(workers, cluster)
    _check_outputs(overwrite, csv, out=out)
    with progress_bar("playing") as progress:
        result = api.gauntlet(
            game,
            agent,
            games,
            search=search,
            options=flags.parse_options(option),
            seed=seed,
            network=network,
            workers=workers,
            cluster=cluster,
            progress=progress,
        )
    reports.show(result.summary(), as_json, lambda _: reports.print_gauntlet(result))
    if csv is not None:
        write_csv(csv, result.table)
    if out is not None:
        result.save(out)


def compare(
    groups: Annotated[list[str], typer.Argument(metavar="LABEL=AGENTS...", help=_GROUPS_HELP)],
    game: Annotated[
        str | None, typer.Option(help="The game, if no agent has weights that name it.")
    ] = None,
    against: Annotated[
        list[str] | None, typer.Option(help="A fixed opponent; careful by default. Repeat it.")
    ] = None,
    between: Annotated[bool, typer.Option(help="Whether the groups also play each other.")] = True,
    games: Games = 100,
    csv: Csv = None,
    plot: Plot = None,
    overwrite: flags.Overwrite = False,
    network: flags.Networks = None,
    option: flags.Options = None,
    seed: flags.Seed = 0,
    workers: flags.Workers = None,
    cluster: flags.Cluster = None,
    as_json: flags.Json = False,
) -> None:
    """Play groups of runs or of other agents, for intervals across their seeds."""
    _check_outputs(overwrite, csv, plot=plot)
    labelled, bare = flags.read_groups(groups, flags.agents)
    if bare:
        raise InputError(f'{bare[0]} has no label; give each group like "LABEL=runs/a_*"')
    chosen = comparing.compared_game(labelled, game, flags.parse_options(option))
    entrants = resolve_agents(
        [*chain(*labelled.values()), *(against or ["careful"])], chosen, network
    )
    left = iter(entrants)
    sides = {label: list(islice(left, len(runs))) for label, runs in labelled.items()}
    with _arena(chosen, entrants, seed, workers, cluster) as arena:
        result = comparing.compare(arena, sides, list(left), between, games)
    _report(result, as_json, reports.print_comparison, csv, plot)


def puzzles(
    game: flags.GameName,
    agents: Annotated[list[str], typer.Argument(help="The agents to score, as for eval.")],
    grade: Annotated[str | None, typer.Option(help="Only easy, medium or hard ones.")] = None,
    count: Annotated[int | None, typer.Option(min=1, help="Only the first so many.")] = None,
    file: Annotated[Path | None, typer.Option(help="Ask the puzzles in this FILE.json.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="Also write the puzzles themselves to FILE.json.")
    ] = None,
    overwrite: flags.Overwrite = False,
    network: flags.Networks = None,
    option: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="observation (poses), picture_size or physics."),
    ] = None,
    seed: flags.Seed = 0,
    workers: flags.Workers = None,
    cluster: flags.Cluster = None,
    as_json: flags.Json = False,
) -> None:
    """Score agents on positions in which physics makes one of four moves right."""
    _check_outputs(overwrite, out=out)
    chosen = puzzle_game(game, flags.parse_options(option))
    asked = (PuzzleSet.read(file, chosen) if file else PuzzleSet.shipped(chosen)).some(grade, count)
    with _arena(chosen, resolve_agents(agents, chosen, network), seed, workers, cluster) as arena:
        result = score(arena, asked.puzzles)
    _report(result, as_json, reports.print_puzzles)
    if out is not None:
        write_whole(out, asked.model_dump_json().encode())


def _check_outputs(
    overwrite: bool, *tables: Path | None, plot: Path | None = None, out: Path | None = None
) -> None:
    if out is not None:
        check_output(out, overwrite, [".json"])
    for table in filter(None, tables):
        check_output(table, overwrite, [".csv"])
    if plot is not None:
        check_output(plot, overwrite, flags.PLOT_SUFFIXES)


@contextmanager
def _arena(
    game: Game, entrants: Sequence[Entrant], seed: int, workers: int | None, cluster: str | None
) -> Iterator[Arena]:
    flags.check_one_place(workers, cluster)
    with Runner(workers, cluster) as runner, progress_bar("playing") as progress:
        yield Arena(game, entrants, seed, runner, progress)


def _report(
    result: Evaluation,
    as_json: bool,
    print_text: Callable[[Evaluation], None],
    csv: Path | None = None,
    plot: Path | None = None,
) -> None:
    reports.show(result.summary(), as_json, lambda _: print_text(result))
    if result.notes and not as_json:
        print(*map(printable, result.notes), sep="\n")
    if csv is not None:
        write_csv(csv, result.table)
    if plot is not None:
        from teeter.experiments.evaluation.plots import draw, save

        save(draw(result), plot)
