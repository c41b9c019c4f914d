"""The gauntlet: the ladder of opponents that it plays, and the rating that follows."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from teeter.envs.core.game import Game
from teeter.envs.core.materials import spelt_out
from teeter.envs.core.progress import VERDICTS
from teeter.envs.errors import InputError
from teeter.envs.files import checked_path
from teeter.experiments.evaluation.duels import Arena, Cell
from teeter.experiments.evaluation.records import Plan, write_results
from teeter.experiments.evaluation.results import Evaluation, Table
from teeter.experiments.evaluation.statistics import mean_rating, over_deals, performance
from teeter.experiments.progress import part_of

# It stands for the rated rungs, how they play, and their ratings. None of those may change.
LADDER = "v1"
# The top rung. It is too slow to play unasked, and grows stronger, so it is no part of the rating.
SEARCH = "search:16"
# Options that change no game between two rungs, and so leave their ratings true.
_FREE_OPTIONS = ("observation", "picture_size", "placing", "reward", "illegal", "info")


class Ladder(NamedTuple):
    # Against each rung, unless the user says otherwise.
    games: int
    # Each rung's share of the points against `careful`, in Elo. docs/opponents.md has the command.
    ratings: Mapping[str, int]


LADDERS = {
    "teeter/jenga-v1": Ladder(
        50,
        {
            "random": -759,
            "careful": 0,
            "style:middles": 35,
            "style:sides": 0,
            "style:low": 70,
            "style:leaning": 147,
            "trained:v1": 269,
        },
    ),
    "teeter/agnej-v1": Ladder(
        100,
        {
            "random": -676,
            "careful": 0,
            "style:early_vote": 0,
            "style:on_end": 156,
            "style:thin_margin": 92,
            "style:trapper": 139,
            "trained:v2": 363,
        },
    ),
    "teeter/domino_tower-v1": Ladder(
        50,
        {
            "random": -798,
            "careful": 0,
            "style:nudger": -70,
            "style:on_end": -56,
            "style:high": 28,
            "style:thin_margin": 28,
            "style:trapper": -164,
            "trained:v1": 14,
        },
    ),
    "teeter/wreck_that_tower-v1": Ladder(
        100,
        {
            "random": -407,
            "careful": 0,
            "style:on_end": -26,
            "style:thin_margin": 17,
            "style:tall_first": 9,
            "style:trapper": 179,
            "trained:v1": 61,
        },
    ),
}
# Against each rung of a game that has no ladder.
_GAMES = 100


def rungs(game: Game, search: bool = False) -> list[str]:
    """A game with no ladder has the same kinds of opponent, as far as it has them."""
    styles = (f"style:{style}" for style in game.spec.styles)
    usual = ["random", "careful", *styles, *["trained"] * bool(game.spec.trained)]
    ladder = LADDERS.get(str(game.id))
    return [*(ladder.ratings if ladder else usual), *[SEARCH] * search]


def default_games(game: Game) -> int:
    ladder = LADDERS.get(str(game.id))
    return ladder.games if ladder else _GAMES


def climb(arena: Arena, plan: Plan) -> Evaluation:
    """The first entrant has a duel with each of the others, all on the same deals."""
    (tried, *rivals), game, progress = arena.entrants, arena.game, arena.progress
    if [rival.name for rival in rivals] != rungs(game, plan.search > 0):
        raise InputError(f"its opponents are not those of the ladder {LADDER}")
    cells = [Cell(0, n, tried, rival, arena.seed) for n, rival in enumerate(rivals, 1)]
    count, parts = len(rungs(game)), 1 + (plan.search > 0)
    arena.progress = part_of(progress, 0, parts)
    rated = arena.duels(cells[:count], plan.games)
    arena.progress = part_of(progress, 1, parts)
    duels = rated + arena.duels(cells[count:], plan.search)

    reason = _why_unrated(game)
    ratings = {} if reason else LADDERS[str(game.id)].ratings
    bouts: list[dict[str, Any]] = [
        {"against": rival.name, "games": len(duel.points), "points": duel.share}
        | {"interval": over_deals(duel.points, duel.deals), **duel.verdicts}
        | {"turns": duel.mean_turns, "rung_rating": ratings.get(rival.name)}
        for rival, duel in zip(rivals, duels, strict=True)
    ]
    points = [taken for duel in rated for taken in duel.points]
    share = float(np.mean(points))
    interval = over_deals(points, [deal for duel in rated for deal in duel.deals])
    rating = None if reason else performance(share, interval, len(points), [*ratings.values()])
    found = {
        "agent": tried.name,
        "ladder": LADDER if str(game.id) in LADDERS else None,
        "games": plan.games,
        "points": share,
        "interval": interval,
        "rating": rating,
        "unrated": reason,
        "bouts": bouts,
        "worst": min(bouts, key=lambda bout: bout["points"]),
    }
    lines = [f"against {bout['against']}: {_points(bout)}" for bout in bouts]
    return arena.result(found, _table(game, found), [*lines, *verdict(found)], plan)


def verdict(found: Mapping[str, Any]) -> list[str]:
    """What a gauntlet comes to, in two sentences."""
    name, rating, worst = found["agent"], found["rating"], found["worst"]
    if rating is None:
        first = f"{name} has no rating, since {found['unrated']}."
    else:
        low, high = (None if end is None else f"{round(end):+}" for end in rating["interval"])
        reach = f"{low} to {high}" if low and high else f"{low} or more" if low else "any"
        reach = f"{high} or less" if high and not low else reach
        first = f"{name} is rated {round(rating['elo']):+} ({reach})"
        first += f" on the ladder {found['ladder']}, where careful is 0."
    where = f" in {worst['game']}" if "game" in worst else ""
    return [first, f"Its worst result is {_points(worst)}, against {worst['against']}{where}."]


class Gauntlets(dict[str, Evaluation]):
    """What `teeter.gauntlet("all", ...)` returns: each game's `Evaluation`, by the game's name."""

    def summary(self) -> dict[str, Any]:
        """The mean of the ratings, the worst result of all, and each game's own summary."""
        each = {name: result.summary() for name, result in self.items()}
        reason = next((found["unrated"] for found in each.values() if found["unrated"]), None)
        worst = [found["worst"] | {"game": name} for name, found in each.items()]
        return {
            "agent": ", ".join(dict.fromkeys(found["agent"] for found in each.values())),
            "ladder": LADDER,
            "rating": None if reason else mean_rating([found["rating"] for found in each.values()]),
            "unrated": reason,
            "worst": min(worst, key=lambda bout: bout["points"]),
            "gauntlets": each,
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one results file for all the games, in place of any that is there."""
        write_results(checked_path(path, "path"), [result.stored() for result in self.values()])

    @property
    def table(self) -> Table:
        tables = [result.table for result in self.values()]
        return [tables[0][0], *(row for table in tables for row in table[1:])]

    @property
    def overall(self) -> list[str]:
        return [f"Over the {len(self)} games", *(f"  {line}" for line in verdict(self.summary()))]

    def __repr__(self) -> str:
        return "\n".join([*map(repr, self.values()), *self.overall])


def _why_unrated(game: Game) -> str | None:
    if str(game.id) not in LADDERS:
        return f"{game.name} has no ladder"
    usual, now = (spelt_out(each.stored_options()) for each in (Game(game.name), game))
    changed = [name for name in now if name not in _FREE_OPTIONS and now[name] != usual[name]]
    return f"the rungs are rated only with the default {', '.join(changed)}" if changed else None


def _points(bout: Mapping[str, Any]) -> str:
    return "{points:.1%} ({interval[0]:.0%} to {interval[1]:.0%})".format(**bout)


def _table(game: Game, found: Mapping[str, Any]) -> Table:
    rating = found["rating"] or {"elo": None, "interval": [None, None]}
    whole = [found["agent"], str(game.id), found["ladder"], rating["elo"], *rating["interval"]]
    table: Table = [["against", "points", "low", "high", *VERDICTS, "turns"]]
    table[0] += "agent", "game", "ladder", "rating", "rating_low", "rating_high"
    for bout in found["bouts"]:
        counts = [bout[key] for key in (*VERDICTS, "turns")]
        table.append([bout["against"], bout["points"], *bout["interval"], *counts, *whole])
    return table
