"""A game in characters."""

from teeter.envs.render.views import View


def as_text(view: View, last_move: str) -> str:
    scores = "  ".join(f"player_{seat} {score:g}" for seat, score in enumerate(view.scores))
    lines = [view.diagram, f"{title(view).lower()}   {scores}"]
    lines += (f"{key}: {value}" for key, value in view.caption.items())
    lines += [last_move, view.result or f"player_{view.mover} to move"]
    return "\n".join(filter(None, lines))


def title(view: View) -> str:
    """People count turns from 1, so this is the turn that is being played."""
    return "Game over" if view.result else f"Turn {view.turn + 1}"


def printable(text: str) -> str:
    """One line, with no control characters for a terminal to obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
