"""Who plays whom in a tournament, a round robin and the gauntlet, and what each reports."""

from itertools import combinations
from typing import Any

import numpy as np

from teeter.envs.core.game import Game
from teeter.envs.core.progress import VERDICTS
from teeter.experiments.evaluation.duels import Arena, Cell
from teeter.experiments.evaluation.playing import line_up, rotations, schedule
from teeter.experiments.evaluation.results import Evaluation, Table
from teeter.experiments.evaluation.statistics import rate, summarise, wilson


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
