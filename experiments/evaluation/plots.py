"""Pictures of evaluations."""

import textwrap
from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from teeter.envs.arrays import Floats
from teeter.envs.files import replacing
from teeter.envs.render.font import legible
from teeter.envs.render.palette import PLAYERS
from teeter.envs.render.views import Colour
from teeter.experiments.evaluation.results import Evaluation, short_names

# Names are text, whatever dollar signs they hold.
STYLE: Any = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}


def save(figure: Figure, path: Path) -> None:
    with replacing(path) as scratch, rc_context(STYLE):
        figure.savefig(scratch, dpi=110)


@rc_context(STYLE)
def draw(result: Evaluation) -> Figure:
    return _draw_comparison(result) if "groups" in result.statistics else _draw_standings(result)


def _draw_standings(result: Evaluation) -> Figure:
    """A round robin's ratings and matrix, or else each agent's wins."""
    rows, is_round_robin = result.table[1:], "ratings" in result.statistics
    names = [legible(name)[-40:] for name in short_names([row[0] for row in rows])]
    size = 1.6 + 0.45 * len(names)
    figure = Figure((6 + size * is_round_robin, size), layout="constrained")
    figure.suptitle(str(result.game.id))
    if not is_round_robin:
        entries = result.statistics["agents"]
        wins = [(agent["wins"]["rate"], *agent["wins"]["interval"]) for agent in entries]
        _intervals(figure.subplots(), names, 100 * np.array(wins), "games won, %")
        return figure
    left, right = figure.subplots(1, 2, width_ratios=[4, size], sharey=True)
    ratings, shares = np.hsplit(np.array([row[1:] for row in rows], float), [3])
    right.imshow(shares, cmap="RdBu", vmin=-0.25, vmax=1.25, aspect="auto")
    for (row, column), share in np.ndenumerate(shares):
        if row != column:
            right.text(column, row, f"{100 * share:.0f}", ha="center", va="center")
    right.set_xticks(range(len(names)), [str(n + 1) for n in range(len(names))])
    right.set_xlabel("% of the points against agent")
    _intervals(left, [f"{name}  {n}" for n, name in enumerate(names, 1)], ratings, "Elo")
    return figure


def _draw_comparison(result: Evaluation) -> Figure:
    """A panel for each fixed opponent, and one for the groups against each other."""
    panels: dict[str, dict[str, Any]] = defaultdict(dict)
    for entry in result.statistics["meetings"]:
        group, rival = (legible(entry[key])[-40:] for key in ("group", "against"))
        if entry["against"] in result.statistics["groups"]:
            panels["against each other"][f"{group} against {rival}"] = entry
        else:
            panels[f"against {rival}"][group] = entry
    colours = dict(zip(result.statistics["groups"], cycle(PLAYERS)))
    heights = [len(rows) + 0.5 for rows in panels.values()]
    figure = Figure((7, 0.8 + 0.5 * len(panels) + 0.35 * sum(heights)), layout="constrained")
    figure.suptitle(textwrap.fill(legible(result.title), 70))
    grid = figure.subplots(len(panels), sharex=True, squeeze=False, height_ratios=heights)
    for axes, (title, rows) in zip(grid[:, 0], panels.items(), strict=True):
        for place, entry in enumerate(rows.values()):
            _draw_runs(axes, place, entry, colours[entry["group"]])
        axes.axvline(50, color="0.6", lw=0.8, zorder=0)
        axes.set_yticks(range(len(rows)), list(rows))
        axes.set(xlim=(-2, 102), ylim=(len(rows) - 0.3, -0.7))
        axes.set_title(title, loc="left", fontsize="medium")
        axes.grid(axis="x", alpha=0.3)
    axes.set_xlabel("% of the points: each run, the mean, and its 95 % interval")
    return figure


def _draw_runs(axes: Axes, place: int, entry: dict[str, Any], colour: Colour) -> None:
    runs = 100 * np.array(entry["by_run"])
    axes.plot(runs, np.full(len(runs), place + 0.28), "^", color=colour, ms=4, alpha=0.6)
    axes.plot(100 * entry["points"], place, "o", color=colour)
    if entry["interval"]:
        low, high = entry["interval"]
        axes.hlines(place, 100 * low, 100 * high, color=colour)


def _intervals(axes: Axes, names: Sequence[str], rows: Floats, label: str) -> None:
    places = np.arange(len(names))
    axes.hlines(places, rows[:, 1], rows[:, 2], color=PLAYERS[1])
    axes.plot(rows[:, 0], places, "o", color=PLAYERS[1])
    axes.set_yticks(places, names)
    axes.set(xlabel=f"{label}, with 95 % intervals", ylim=(len(names) - 0.5, -0.5))
    axes.grid(axis="x", alpha=0.3)
