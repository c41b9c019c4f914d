"""Pictures of evaluations."""

from collections.abc import Sequence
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
from teeter.experiments.evaluation.names import short_names
from teeter.experiments.evaluation.ratings import RoundRobin
from teeter.experiments.evaluation.results import Evaluation

# Names are text, whatever dollar signs they hold.
STYLE: Any = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}


def save(figure: Figure, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch, rc_context(STYLE):
        figure.savefig(scratch, dpi=110)


@rc_context(STYLE)
def draw_standings(result: Evaluation) -> Figure:
    """A round robin's ratings and matrix, or else each agent's wins."""
    names = [legible(name)[-40:] for name in short_names(result.names)]
    size = 1.6 + 0.45 * len(names)
    figure = Figure((6 + size * isinstance(result, RoundRobin), size), layout="constrained")
    figure.suptitle(str(result.game.id))
    if not isinstance(result, RoundRobin):
        entries = result.statistics["agents"]
        wins = [(agent["wins"]["rate"], *agent["wins"]["interval"]) for agent in entries]
        _intervals(figure.subplots(), names, 100 * np.array(wins), "games won, %")
        return figure
    left, right = figure.subplots(1, 2, width_ratios=[4, size], sharey=True)
    shares, entries = result.point_shares, result.statistics["ratings"]
    right.imshow(shares, cmap="RdBu", vmin=-0.25, vmax=1.25, aspect="auto")
    for (row, column), share in np.ndenumerate(shares):
        if row != column:
            right.text(column, row, f"{100 * share:.0f}", ha="center", va="center")
    right.set_xticks(range(len(names)), [str(n + 1) for n in range(len(names))])
    right.set_xlabel("% of the points against agent")
    ratings = np.array([(entry["rating"], *entry["interval"]) for entry in entries])
    _intervals(left, [f"{name}  {n}" for n, name in enumerate(names, 1)], ratings, "Elo")
    return figure


def _intervals(axes: Axes, names: Sequence[str], rows: Floats, label: str) -> None:
    places = np.arange(len(names))
    axes.hlines(places, rows[:, 1], rows[:, 2], color=PLAYERS[1])
    axes.plot(rows[:, 0], places, "o", color=PLAYERS[1])
    axes.set_yticks(places, names)
    axes.set(xlabel=f"{label}, with 95 % intervals", ylim=(len(names) - 0.5, -0.5))
    axes.grid(axis="x", alpha=0.3)
