"""`teeter.evaluate` and `teeter.gauntlet`, and who plays whom in a tournament or a round robin."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
from pydantic import Field

from teeter.agents.loading import Entrant, as_list, resolve_agents
from teeter.agents.networks.architecture import Networks
from teeter.agents.protocol import AgentLike
from teeter.agents.weights import CHECKPOINTS
from teeter.envs.core.game import Game
from teeter.envs.core.progress import VERDICTS
from teeter.envs.core.registry import GAMES, find_id
from teeter.envs.errors import InputError, canonical
from teeter.envs.settings import Settings
from teeter.experiments.evaluation.duels import Arena, Cell
from teeter.experiments.evaluation.ladder import Gauntlets, climb, default_games, rungs
from teeter.experiments.evaluation.playing import line_up, rotations, schedule
from teeter.experiments.evaluation.records import MAX_AGENTS, MAX_GAMES, Plan
from teeter.experiments.evaluation.results import Evaluation, Table
from teeter.experiments.evaluation.statistics import rate, summarise
from teeter.experiments.execution.runner import Runner
from teeter.experiments.progress import OnProgress, checked_progress, part_of

# Of a folder of checkpoints, this many play, evenly spaced from the first to the last.
CHECKPOINTS_ENTERED = 6


class _Arguments(Settings):
    games: int = Field(ge=1, le=MAX_GAMES)
    seed: int = Field(ge=0)
    search: int = Field(0, ge=0, le=MAX_GAMES)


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
        `.games` has a record of each game, `.summary()` the statistics, and `.save(path)` writes
        them as a results file.

    Raises:
        ValueError: An argument cannot be used, or an agent chose an illegal action.
        RuntimeError: An agent raised something, the workers keep dying, or
            MuJoCo cannot simulate a step.
    """
    chosen, given, runner = Game(game, options), as_list(agents), Runner(workers, cluster)
    progress = checked_progress(progress)
    checked = _Arguments.parse({"games": games, "seed": seed}, "evaluate", "argument")
    entrants = resolve_agents(with_checkpoints(given), chosen, network)
    plan = Plan(kind="tournament", games=checked.games)
    if len(entrants) > min(chosen.players, len(given)):
        _check_round_robin(entrants)
        plan = Plan(kind="round_robin", games=checked.games)
    with runner:
        return carry_out(Arena(chosen, entrants, checked.seed, runner, progress), plan)


def gauntlet(
    game: str,
    agent: AgentLike | Mapping[str, AgentLike],
    games: int | None = None,
    *,
    search: int = 0,
    options: Mapping[str, object] | None = None,
    seed: int = 0,
    network: Networks = None,
    workers: int | None = 1,
    cluster: str | None = None,
    progress: OnProgress | None = None,
) -> Evaluation | Gauntlets:
    """Play an agent against each rung of the ladder, for a rating and its worst result.

    Args:
        game: As for `teeter.make`, or "all" for each of the games.
        agent: As for `teeter.evaluate`, or a dictionary with one for each game's name. In a name
            or a path, "{game}" stands for the game's name.
        games: How many against each rung. By default, as many as take a few minutes in all.
        search: How many against the top rung, "search:16", which is slow and is not rated.
        options: The game's options. With any that change how the rungs fare, there is no rating.
        seed: Seeds the deals and the agents.
        network: The class, or a list of the classes, that paths to your own network's weights need.
        workers: Processes that play. One means this process, and None one for each core.
        cluster: The address of a Dask scheduler, whose workers then play.
        progress: Called after each game with the share that is done, and a note.

    Returns:
        An `Evaluation`, whose `.summary()` has the `rating`, the `worst` result and all the
        `bouts`. For "all", a dictionary of those by game, which has `.summary()` and `.save` too.

    Raises:
        ValueError: An argument cannot be used, or an agent chose an illegal action.
        RuntimeError: An agent raised something, the workers keep dying, or
            MuJoCo cannot simulate a step.
    """
    is_all = canonical(str(game)) == "all"
    runner, progress, ready = Runner(workers, cluster), checked_progress(progress), []
    # Everything is checked for every game, before any is played.
    for chosen in [Game(name, options) for name in (GAMES if is_all else [game])]:
        given = {"games": default_games(chosen) if games is None else games, "search": search}
        checked = _Arguments.parse(given | {"seed": seed}, "gauntlet", "argument")
        agents = [_agent_for(chosen, agent), *rungs(chosen, checked.search > 0)]
        plan = Plan(kind="gauntlet", games=checked.games, search=checked.search)
        ready.append((chosen, resolve_agents(agents, chosen, network), plan))
    results = Gauntlets()
    with runner:
        for number, (chosen, entrants, plan) in enumerate(ready):
            own = part_of(progress, number, len(ready))
            results[chosen.name] = climb(Arena(chosen, entrants, checked.seed, runner, own), plan)
    return results if is_all else results[chosen.name]


def _agent_for(game: Game, agent: AgentLike | Mapping[str, AgentLike]) -> AgentLike:
    if isinstance(agent, Mapping):
        by_game = {find_id(name): each for name, each in agent.items()}
        if game.id not in by_game:
            raise InputError(f"the dictionary of agents has none for {game.name}")
        agent = by_game[game.id]
    if isinstance(agent, str | Path) and "{game}" in str(agent):
        return type(agent)(str(agent).replace("{game}", game.name))
    return agent


def carry_out(arena: Arena, plan: Plan) -> Evaluation:
    kinds = {"tournament": tournament, "round_robin": round_robin, "gauntlet": climb}
    return kinds[plan.kind](arena, plan)


def tournament(arena: Arena, plan: Plan) -> Evaluation:
    """The entrants fill the seats, and rotate through them."""
    seating = line_up(arena.entrants, arena.game)
    records = arena.play(schedule(rotations(seating), plan.games, arena.seed), plan.games)
    statistics = summarise([entrant.name for entrant in seating], records)
    table: Table = [["agent", "games", *VERDICTS, "win_rate", "low", "high", "mean_score"]]
    standings = []
    for agent in statistics["agents"]:
        name, won, (low, high) = agent["name"], agent["wins"]["rate"], agent["wins"]["interval"]
        counts = [agent[verdict]["count"] for verdict in VERDICTS]
        table.append([name, agent["games"], *counts, won, low, high, agent["mean_score"]])
        standings.append(f"{name}: wins {won:.1%} ({low:.0%} to {high:.0%})")
    return arena.result(statistics, table, standings, plan)


def round_robin(arena: Arena, plan: Plan) -> Evaluation:
    """A duel for each pair of entrants, all on the same deals, and ratings from them."""
    entrants, names = arena.entrants, [entrant.name for entrant in arena.entrants]
    pairs, games = list(combinations(range(len(names)), 2)), plan.games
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
    statistics = {"games_a_pair": games, "ratings": ratings, **counts}
    return arena.result(statistics, table, standings, plan)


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
