"""The state of a game in words, as HTML. Every word that it is given stays text."""

from collections.abc import Sequence
from html import escape

from teeter.envs.render.palette import PLAYERS
from teeter.envs.render.text import printable
from teeter.envs.render.views import View
from teeter.experiments.browser.stage import rgb
from teeter.experiments.evaluation.names import short_names


def scoreboard(view: View, names: Sequence[str], last_move: str) -> str:
    title = "Game over" if view.result else f"Turn {view.turn + 1}"
    short = dict(zip(unique := list(dict.fromkeys(names)), short_names(unique), strict=True))
    rows = []
    for seat, score in enumerate(view.scores):
        name = f" ({short[names[seat]]:.40})" if seat < len(names) else ""
        to_move = " <b>to move</b>" * (seat == view.mover and not view.result)
        chip = f'<span style="color:rgb{rgb(PLAYERS[seat])}">&#9632;</span>'
        rows.append(_row(f"{chip} {_text(f'player_{seat}{name}')}{to_move}", f"{score:g}"))
    rows += [_row(_text(label), _text(value)) for label, value in view.caption.items()]
    lines = [f"<b>{_text(view.result)}</b>" if view.result else "", _text(last_move)]
    return paragraph(
        f'<h3 style="margin:0">{title}</h3><table style="width:100%">{"".join(rows)}</table>'
        + "".join(f"<div>{line}</div>" for line in lines if line),
        markup=True,
    )


def paragraph(text: str, markup: bool = False) -> str:
    style = "padding:0.2em 0.8em 0.6em;font-size:0.9em;overflow-wrap:anywhere"
    return f'<div style="{style}">{text if markup else _text(text)}</div>'


def _row(left: str, right: str) -> str:
    return f'<tr><td>{left}</td><td style="text-align:right">{right}</td></tr>'


def _text(words: str) -> str:
    return escape(printable(words[:300]))
