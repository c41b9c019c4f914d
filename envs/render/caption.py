"""The words over a picture."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from teeter.envs.arrays import Pixels
from teeter.envs.render import font
from teeter.envs.render.palette import PLAYERS
from teeter.envs.render.views import View

# The share of a picture's height that the bar at its foot takes.
BAR = 0.09
_INK, _FAINT, _SHADE = (245, 245, 245), (185, 192, 205), (14, 17, 23)


def captioned(pixels: Pixels, view: View, words: str, names: Sequence[str]) -> Pixels:
    """The turn, scores and caption in the corner, and the move or the result along the foot."""
    players = [
        f"player_{seat}{f' ({names[seat]:.24})' if seat < len(names) else ''}   {score:g}"
        for seat, score in enumerate(view.scores)
    ]
    notes = [f"{label:.30}: {value:.60}" for label, value in list(view.caption.items())[:12]]
    title = "Game over" if view.result else f"Turn {view.turn + 1}"
    line = view.result or words
    mover = None if view.result else view.mover
    image = Image.fromarray(pixels)
    layer = _layer(image.size, title, tuple(players), tuple(notes), line[:200], mover)
    image.paste(layer, mask=layer)
    return np.array(image)


@lru_cache(maxsize=2)
def _layer(
    size: tuple[int, int],
    title: str,
    players: tuple[str, ...],
    notes: tuple[str, ...],
    line: str,
    mover: int | None,
) -> Image.Image:
    width, height = size
    unit = max(6, min(width, height) // 36)
    layer = Image.new("RGBA", size)
    pen = ImageDraw.Draw(layer)

    def write(x: float, y: float, text: str, ink: tuple[int, ...], scale: float = 1) -> None:
        text = font.legible(" ".join(text.splitlines()))
        fit = min(scale, (width - x - unit) / max(1, _font(unit).getlength(text)))
        pen.text((x, y), text, ink, _font(max(4, int(unit * fit))), "lm")

    def chip(y: float, seat: int) -> None:
        colour = tuple(round(255 * part) for part in PLAYERS[seat])
        pen.rounded_rectangle((unit, y - unit * 0.4, unit * 1.8, y + unit * 0.4), unit // 5, colour)

    write(unit, 1.7 * unit, title, _INK, 1.6)
    for row, text in enumerate([*players, *notes]):
        y = (3.7 + 1.4 * row) * unit
        if row < len(players):
            chip(y, row)
        write(2.3 * unit if row < len(players) else unit, y, text, _INK if row == mover else _FAINT)
    if line:
        y = height * (1 - BAR / 2)
        pen.rectangle((0, height * (1 - BAR), width, height), (*_SHADE, 215))
        if mover is not None:
            chip(y, mover)
        write(unit if mover is None else 2.3 * unit, y, line, _INK, 1.2)
    return layer


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font.FILE, size)
