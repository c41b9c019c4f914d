"""`teeter.evaluate`: who plays whom in a tournament, a round robin and the gauntlet."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from teeter.agents.loading import Entrant, as_list, resolve_agents
from teeter.agents.networks.architecture import Networks
from teeter.agents.protocol import AgentLike
from teeter.agents.weights import CHECKPOINTS
from teeter.envs.core.game import Game
from teeter.envs.core.progress import VERDICTS
from teeter.envs.errors import InputError
from teeter.envs.settings import Settings
from teeter.experiments.evaluation.duels import Arena, Cell
from teeter.experiments.evaluation.playing import line_up, rotations, schedule
from teeter.experiments.evaluation.results import Evaluation, Table
from teeter.experiments.evaluation.statistics import rate, summarise, wilson
from teeter.experiments.execution.runner import Runner
from teeter.experiments.progress import OnProgress, checked_progress

MAX_GAMES, MAX_AGENTS = 10_000_000, 64
# Of a folder of checkpoints, this many play, evenly spaced from the first to the last.
CHECKPOINTS_ENTERED = 6


class _Arguments(Settings):
    games: int = Field(ge=1, le=MAX_GAMES)
    seed: int = Field(ge=0)


def evaluate(
    game: str,
    agents: AgentLike | Sequence[AgentLike],
    games: int = 100,
    *,
    options: Mapping[str, object] | None = None,
    seed: int = 0,
    network: Networks = None,
    workers: int | None = 1,
    cluster: str | None = None,
    progress: OnProgress | None = None,
) -> Evaluation:
    """Play a seat-balanced tournament or, with more agents than seats, a round robin.

    Args:
        game: As for `teeter.make`.
        agents: Names, paths, runs, classes or objects. Fewer than the seats are repeated in order.
            A run's folder of checkpoints enters six of them in a round robin.
        games: How many in all, or in a round robin for each pair.
        options: The game's options.
        seed: Seeds the deals and the agents.
        network: The class, or a list of the classes, that paths to your own network's weights need.
        workers: Processes that play. One means this process, and None one for each core.
        cluster: The address of a Dask scheduler, whose workers then play.
        progress: Called after each game with the share that is done, and a note.

    Returns:
        `.games` has a record of each game, and `.summary()` the statistics.

    Raises:
        ValueError: An argument cannot be used, or an agent chose an illegal action.
        RuntimeError: An agent raised something, the workers keep dying, or
            MuJoCo cannot simulate a step.
    """
    chosen, given, runner = Game(game, options), as_list(agents), Runner(workers, cluster)
    progress = checked_progress(progress)
    checked = _Arguments.parse({"games": games, "seed": seed}, "evaluate", "argument")
    entrants, kind = resolve_agents(with_checkpoints(given), chosen, network), tournament
    if len(entrants) > min(chosen.players, len(given)):
        _check_round_robin(entrants)
        kind = round_robin
    with runner:
        return kind(Arena(chosen, entrants, checked.seed, runner, progress), checked.games)


def tournament(arena: Arena, games: int) -> Evaluation:
    """The entrants fill the seats, and rotate through them."""
    seating = line_up(arena.entrants, arena.game)
    records = arena.play(schedule(rotations(seating), games, arena.seed), games)
    statistics = summarise([entrant.name for entrant in seating], records)
    table: Table = [["agent", "games", *VERDICTS, "win_rate", "low", "high", "mean_score"]]
    standings = []
    for agent in statistics["agents"]:
        name, won, (low, high) = agent["name"], agent["wins"]["rate"], agent["wins"]["interval"]
        counts = [agent[verdict]["count"] for verdict in VERDICTS]
        table.append([name, agent["games"], *counts, won, low, high, agent["mean_score"]])
        standings.append(f"{name}: wins {won:.1%} ({low:.0%} to {high:.0%})")
    return arena.result(statistics, table, standings)


def round_robin(arena: Arena, games: int) -> Evaluation:
    """A duel for each pair of entrants, all on the same deals, and ratings from them."""
    entrants, names = arena.entrants, [entrant.name for entrant in arena.entrants]
    pairs = list(combinations(range(len(names)), 2))
    cells = [Cell(a, b, entrants[a], entrants[b], arena.seed) for a, b in pairs]
    wins, draws = np.zeros((2, len(names), len(names)), np.intp)
    for (a, b), duel in zip(pairs, arena.duels(cells, games), strict=True):
        wins[a, b], wins[b, a] = duel.verdicts["wins"], duel.verdicts["losses"]
        draws[a, b] = draws[b, a] = duel.verdicts["draws"]
    points = wins + draws / 2
    table: Table = [["agent", "rating", "low", "high", *names]]
    ratings, standings = [], []
    for row, (name, entry) in enumerate(zip(names, rate(points, arena.seed), strict=True)):
        rating, (low, high) = entry["rating"], entry["interval"]
        shares = [None if n == row else taken / games for n, taken in enumerate(points[row])]
        ratings.append({"name": name, **entry})
        table.append([name, rating, low, high, *shares])
        standings.append(f"{name}: Elo {rating:+.0f} ({low:+.0f} to {high:+.0f})")
    counts = {"wins": wins.tolist(), "draws": draws.tolist()}
    return arena.result({"games_a_pair": games, "ratings": ratings, **counts}, table, standings)


def gauntlet_scripts(game: Game) -> list[str]:
    return ["careful", *(f"style:{style}" for style in game.spec.styles)]


def gauntlet(arena: Arena, games: int) -> Evaluation:
    """The first entrant has a duel with each of the others, all on the same deals."""
    tried, *scripts = arena.entrants
    cells = [Cell(0, n, tried, script, arena.seed) for n, script in enumerate(scripts, 1)]
    table: Table = [["against", "points", "low", "high", *VERDICTS, "turns"]]
    results: list[dict[str, Any]] = []
    for script, duel in zip(scripts, arena.duels(cells, games), strict=True):
        interval, turns = wilson(sum(duel.points), games), duel.mean_turns
        head = {"against": script.name, "points": duel.share, "interval": interval}
        results.append(head | duel.verdicts | {"turns": turns})
        table.append([script.name, duel.share, *interval, *duel.verdicts.values(), turns])
    worst = min(results, key=lambda result: result["points"])
    return arena.result(
        {"agent": tried.name, "games": games, "bouts": results, "worst": worst}, table
    )


def with_checkpoints(agents: Sequence[AgentLike]) -> list[AgentLike]:
    """The agents, with each run's folder of checkpoints replaced by some of its files."""
    entered: list[AgentLike] = []
    for agent in agents:
        folder = Path(os.path.expanduser(agent) if isinstance(agent, str | os.PathLike) else "")
        files = sorted(folder.glob("[!.]*.safetensors")) if folder.name == CHECKPOINTS else []
        picks = np.linspace(0, len(files) - 1, min(len(files), CHECKPOINTS_ENTERED)).round()
        entered += [str(files[int(pick)]) for pick in picks] or [agent]
    return entered


def _check_round_robin(entrants: Sequence[Entrant]) -> None:
    if len(entrants) > MAX_AGENTS:
        raise InputError(f"a round robin takes 2 to {MAX_AGENTS} agents, not {len(entrants)}")
    [(name, count)] = Counter(entrant.name for entrant in entrants).most_common(1)
    if count > 1:
        raise InputError(f'agent "{name}" is entered twice in the round robin')
