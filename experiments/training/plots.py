"""Pictures of training curves."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from teeter.agents.weights import checkpoint_steps
from teeter.configs.loading import differences, read_resolved
from teeter.envs.errors import InputError, unknown
from teeter.envs.render.font import legible
from teeter.envs.render.palette import PLAYERS
from teeter.experiments.evaluation.plots import STYLE
from teeter.experiments.evaluation.results import short_names
from teeter.experiments.training.curves import Curves, read_curves
from teeter.experiments.training.run_folder import RunFolder


@rc_context(STYLE)
def draw_curves(
    runs: Sequence[Path], tags: Sequence[str], labelled: Mapping[str, Sequence[Path]] | None = None
) -> Figure:
    """A group shares a line, its mean, and a band.

    Of the `runs` that have no label, those that differ only in seed and length make a group.
    """
    members = dict(labelled or {})
    for name, alike in _by_config(runs).items():
        if members.setdefault(name, alike) is not alike:
            raise InputError(f'"{name}" is both a label and the name of a run')
    groups = {name: [_curves(run) for run in group] for name, group in members.items()}
    known = sorted({tag for group in groups.values() for curves in group for tag in curves})
    if not known:
        raise InputError(f"{next(iter(members.values()))[0]} has no curves yet")
    if strays := [tag for tag in tags if tag not in known]:
        raise unknown("curve", strays[0], known)
    tags = tags or [
        t for t in ("league/rating", "wins/random", "wins/careful", "game/turns") if t in known
    ]
    columns = min(len(tags), 2)
    rows = -(-len(tags) // columns)
    figure = Figure((5 * columns, 3.2 * rows + 0.11 * len(groups)), layout="constrained")
    lines = {}
    for number, tag in enumerate(tags, 1):
        axes = figure.add_subplot(rows, columns, number, xlabel="decisions", title=legible(tag))
        for place, (label, group) in enumerate(groups.items()):
            if found := [curves[tag] for curves in group if tag in curves]:
                name = legible(label) + (f", {len(group)} runs" if len(group) > 1 else "")
                lines[name] = _draw_group(axes, found, _style(place))
    figure.legend(
        lines.values(), lines, loc="outside lower center", ncols=2, frameon=False, handlelength=4
    )
    return figure


def _by_config(runs: Sequence[Path]) -> dict[str, list[Path]]:
    """The runs, under the name of the first that has their config."""
    groups: dict[Path, list[Path]] = defaultdict(list)
    configs = {}
    for run in dict.fromkeys(runs):
        configs[run] = config = read_resolved(_folder(run).config).model_copy(update={"seed": 0})
        first = next(other for other in configs if not differences(configs[other], config))
        groups[first].append(run)
    return dict(zip(short_names([str(run) for run in groups]), groups.values(), strict=True))


def _curves(run: Path) -> Curves:
    return read_curves(_folder(run).events, max(checkpoint_steps(run), default=0))


def _folder(run: Path) -> RunFolder:
    folder = RunFolder(run)
    if not (folder.config.is_file() and folder.events.is_dir()):
        raise InputError(f"{run}: not a run folder")
    return folder


def _style(place: int) -> dict[str, Any]:
    """Once the colours are used up, they come again with dashes, and then with dots between."""
    lap, colour = divmod(place, len(PLAYERS))
    return {
        "color": PLAYERS[colour],
        "linestyle": (0, (4, 1.5, *(1, 1.5) * (lap - 1))) if lap else "-",
    }


def _draw_group(
    axes: Axes, curves: Sequence[Mapping[int, float]], style: Mapping[str, Any]
) -> Line2D:
    """The mean and the range, at every step of every run, for as long as all the runs last.

    A mean of fewer runs would jump, so before and after that each run has a thin line of its own.
    """
    points = [np.array(sorted(curve.items())).T for curve in curves]
    first, last = max(map(min, curves)), min(map(max, curves))
    steps = np.array(sorted({step for curve in curves for step in curve if first <= step <= last}))
    values = np.array([np.interp(steps, at, found) for at, found in points])
    axes.fill_between(steps, values.min(0), values.max(0), color=style["color"], alpha=0.2, lw=0)
    [mean] = axes.plot(steps, values.mean(0), marker="." * (len(steps) == 1), **style)
    for at, found in points:
        for outside, edge in ((at < first, first), (at > last, last)):
            if outside.any():
                alone = np.union1d(at[outside], np.clip(edge, at[0], at[-1]))
                axes.plot(
                    alone,
                    np.interp(alone, at, found),
                    lw=0.6,
                    marker="." * (len(alone) == 1),
                    **style,
                )
    return mean
