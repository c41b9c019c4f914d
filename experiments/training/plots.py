"""Pictures of training curves."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from teeter.configs.loading import differences, read_resolved
from teeter.envs.arrays import Floats
from teeter.envs.errors import InputError, unknown
from teeter.envs.render.palette import PLAYERS
from teeter.envs.render.text import printable
from teeter.experiments.evaluation.names import short_names
from teeter.experiments.evaluation.plots import STYLE
from teeter.experiments.training.curves import Curves, read_curves
from teeter.experiments.training.run_folder import RunFolder

_POINTS = 200


@rc_context(STYLE)
def draw_curves(runs: Sequence[Path], tags: Sequence[str]) -> Figure:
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
