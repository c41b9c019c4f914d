"""Pictures of tournaments and of training curves."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from teeter.configs.training import differences, read_resolved
from teeter.envs.core.arrays import Floats
from teeter.envs.core.errors import InputError, unknown
from teeter.envs.core.files import replacing
from teeter.envs.view.palette import PLAYERS
from teeter.experiments.console import printable
from teeter.experiments.outputs import point_shares, short_names
from teeter.experiments.training.curves import Curves, read_curves
from teeter.experiments.training.run_folder import RunFolder

# Names are text, whatever dollar signs they hold.
_STYLE: Any = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}
_POINTS = 200


def save(figure: Figure, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch, rc_context(_STYLE):
        figure.savefig(scratch, dpi=110)


@rc_context(_STYLE)
def tournament(result: Mapping[str, Any]) -> Figure:
    """A round robin's ratings and matrix, or else each agent's wins."""
    entries = result.get("ratings") or result["agents"]
    names = [printable(name)[-40:] for name in short_names([entry["name"] for entry in entries])]
    size = 1.6 + 0.45 * len(names)
    figure = Figure((6 + size * ("ratings" in result), size), layout="constrained")
    figure.suptitle(result["game"])
    if "ratings" not in result:
        wins = [(agent["wins"]["rate"], *agent["wins"]["interval"]) for agent in entries]
        _intervals(figure.subplots(), names, 100 * np.array(wins), "games won, %")
        return figure
    left, right = figure.subplots(1, 2, width_ratios=[4, size], sharey=True)
    shares = point_shares(result)
    right.imshow(shares, cmap="RdBu", vmin=-0.25, vmax=1.25, aspect="auto")
    for (row, column), share in np.ndenumerate(shares):
        if row != column:
            right.text(column, row, f"{100 * share:.0f}", ha="center", va="center")
    right.set_xticks(range(len(names)), [str(n + 1) for n in range(len(names))])
    right.set_xlabel("% of the points against agent")
    ratings = np.array([(entry["rating"], *entry["interval"]) for entry in entries])
    _intervals(left, [f"{name}  {n}" for n, name in enumerate(names, 1)], ratings, "Elo")
    return figure


@rc_context(_STYLE)
def training(runs: Sequence[Path], tags: Sequence[str]) -> Figure:
    """Runs that differ only in seed and length share a line, their mean, and a band."""
    groups = _by_config(runs)
    known = sorted({tag for group in groups.values() for curves in group for tag in curves})
    if not known:
        raise InputError(f"{runs[0]} has no curves yet")
    if strays := [tag for tag in tags if tag not in known]:
        raise unknown("curve", strays[0], known)
    tags = tags or [
        t for t in ("league/rating", "wins/random", "wins/careful", "game/turns") if t in known
    ]
    columns = min(len(tags), 2)
    rows = -(-len(tags) // columns)
    figure = Figure((5 * columns, 3.2 * rows), layout="constrained")
    labels, lines = short_names([str(run) for run in groups]), {}
    for number, tag in enumerate(tags, 1):
        axes = figure.add_subplot(rows, columns, number, xlabel="decisions", title=printable(tag))
        for place, (label, group) in enumerate(zip(labels, groups.values(), strict=True)):
            if found := [curves[tag] for curves in group if tag in curves]:
                steps, values = _aligned(found)
                colour = PLAYERS[place % len(PLAYERS)]
                axes.fill_between(
                    steps, values.min(0), values.max(0), color=colour, alpha=0.2, lw=0
                )
                name = printable(label) + (f", {len(group)} runs" if len(group) > 1 else "")
                [lines[name]] = axes.plot(
                    steps, values.mean(0), color=colour, marker="." * (len(steps) == 1)
                )
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=2, frameon=False)
    return figure


def _intervals(axes: Axes, names: Sequence[str], rows: Floats, label: str) -> None:
    places = np.arange(len(names))
    axes.hlines(places, rows[:, 1], rows[:, 2], color=PLAYERS[1])
    axes.plot(rows[:, 0], places, "o", color=PLAYERS[1])
    axes.set_yticks(places, names)
    axes.set(xlabel=f"{label}, with 95 % intervals", ylim=(len(names) - 0.5, -0.5))
    axes.grid(axis="x", alpha=0.3)


def _by_config(runs: Sequence[Path]) -> dict[Path, list[Curves]]:
    """The runs' curves, under the first run that has their config."""
    groups: dict[Path, list[Curves]] = defaultdict(list)
    configs = {}
    for run in runs:
        folder = RunFolder(run)
        if not (folder.config.is_file() and folder.events.is_dir()):
            raise InputError(f"{run}: not a run folder")
        configs[run] = config = read_resolved(folder.config).model_copy(update={"seed": 0})
        first = next(other for other in configs if not differences(configs[other], config))
        groups[first].append(read_curves(folder.events))
    return groups


def _aligned(curves: Sequence[Mapping[int, float]]) -> tuple[Floats, Floats]:
    """The curves on common steps. One that has ended sooner than the others is masked there."""
    ends = np.array([max(curve) for curve in curves])
    steps = np.unique(np.linspace(min(min(curve) for curve in curves), ends.max(), _POINTS))
    points = [np.array(sorted(curve.items())).T for curve in curves]
    values = [np.interp(steps, at, found) for at, found in points]
    return steps, np.ma.masked_array(values, steps > ends[:, None])
