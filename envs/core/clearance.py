"""Whether blocks touch, and how far one can go before it does, by separating axes."""

import numpy as np

from teeter.envs.core.arrays import Floats
from teeter.envs.core.rotations import cross
from teeter.envs.core.structure import Structure

UP = np.array([0.0, 0.0, 1.0])


def gaps(piece: Structure, others: Structure) -> tuple[Floats, Floats]:
    """The gap from a single block to each of the others, and the direction away from it.

    An overlap is a negative gap. A gap is never overstated.
    """
    axes, apart, reach = _project(piece, others)
    gap = np.abs(apart) - reach
    rows, best = np.arange(len(others)), gap.argmax(axis=1)
    return gap[rows, best], axes[rows, best] * np.sign(apart[rows, best])[:, None]


def sweep(
    piece: Structure, others: Structure, direction: Floats, graze: float = 0.0
) -> tuple[Floats, Floats]:
    """Where a single block, moved along a line, enters and leaves each of the others.

    Distances are signed. One that it misses, or cuts by less than `graze`, gives (inf, -inf).
    """
    axes, apart, reach = _project(piece, others)
    rate = axes @ direction
    rate = np.where(np.abs(rate) < 1e-12, 1e-12, rate)
    middle, span = -apart / rate, (reach - graze) / np.abs(rate)
    enter, leave = (middle - span).max(axis=1), (middle + span).min(axis=1)
    hit = enter < leave
    return np.where(hit, enter, np.inf), np.where(hit, leave, -np.inf)


def _project(piece: Structure, others: Structure) -> tuple[Floats, Floats, Floats]:
    """Axes for each pair, the centres' distance along them, and the distance at which they touch.

    Faces and crossed edges decide it for boxes. The level line between the centres serves
    upright cylinders.
    """
    count = len(others)
    between = piece.position - others.position
    mine, theirs = piece.rotation.transpose(0, 2, 1), others.rotation.transpose(0, 2, 1)
    edges = cross(mine[:, :, None], theirs[:, None]).reshape(count, 9, 3)
    level = (between * [1, 1, 0])[:, None]
    axes = np.concatenate([np.broadcast_to(mine, theirs.shape), theirs, edges, level], axis=1)
    length = np.sqrt((axes * axes).sum(axis=2, keepdims=True))
    axes = np.where(length > 1e-7, axes / np.maximum(length, 1e-7), UP)
    apart = (axes * between[:, None]).sum(axis=2)
    return axes, apart, piece.reach(axes) + others.reach(axes)
