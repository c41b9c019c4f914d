"""A game in characters."""

import numpy as np

from teeter.envs.geometry.structure import Structure
from teeter.envs.render.views import View

# m. The width and height of one character in an elevation.
CELL = np.array([0.005, 0.01])
_MARKS = "#=%+@*"


def as_text(view: View, last_move: str) -> str:
    lines = [
        view.diagram,
        status(view),
        *(f"{key}: {value}" for key, value in view.caption.items()),
    ]
    lines += [last_move, view.result or f"player_{view.mover} to move"]
    return "\n".join(filter(None, lines))


def status(view: View) -> str:
    scores = "  ".join(f"player_{seat} {score:g}" for seat, score in enumerate(view.scores))
    return f"{title(view).lower()}   {scores}"


def title(view: View) -> str:
    """People count turns from 1, so this is the turn that is being played."""
    return "Game over" if view.result else f"Turn {view.turn + 1}"


def elevation(structure: Structure) -> str:
    """The blocks seen from the front and from the side, for games with no diagram of their own."""
    if not len(structure):
        return "(the table is empty)"
    reach = structure.reach(np.broadcast_to(np.eye(3), (len(structure), 3, 3)))
    low, high = structure.position - reach, structure.position + reach
    height = max(1, round(high[:, 2].max() / CELL[1]))
    panels = []
    for axis in (0, 1):
        left = low[:, axis].min()
        cell = max(CELL[0], (high[:, axis].max() - left) / 38)
        panel = np.full((height, round((high[:, axis].max() - left) / cell) + 1), " ")
        for row in np.argsort(-structure.position[:, 1 - axis]):
            x0, x1 = (round((edge[row, axis] - left) / cell) for edge in (low, high))
            z0, z1 = (max(0, round(edge[row, 2] / CELL[1])) for edge in (low, high))
            mark = _MARKS[structure.ids[row] % len(_MARKS)]
            panel[z0 : max(z1, z0 + 1), x0 : max(x1, x0 + 1)] = mark
        panels.append(["".join(line) for line in panel[::-1]] + ["-" * panel.shape[1]])
    return "\n".join("   ".join(pair).rstrip() for pair in zip(*panels, strict=True))


def printable(text: str) -> str:
    """One line, with no control characters for a terminal to obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
