"""The words over a picture."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from teeter.envs.arrays import Pixels
from teeter.envs.render import font
from teeter.envs.render.palette import PLAYERS
from teeter.envs.render.text import title
from teeter.envs.render.views import View

# The share of a picture's height that the bar at its foot takes.
BAR = 0.09
_INK, _SHADE = (245, 245, 245), (14, 17, 23)
# The corner's text and its fainter lines, by whether the background is light.
_CORNER_INKS = {False: (_INK, (185, 192, 205)), True: (_SHADE, (85, 92, 105))}


class Caption(NamedTuple):
    """The turn, scores and notes in the corner, and the move or the result along the foot."""

    title: str
    players: tuple[str, ...]
    notes: tuple[str, ...]
    line: str
    mover: int | None

    @staticmethod
    def of(view: View, words: str, names: Sequence[str]) -> "Caption":
        """A note such as "player_1 holds" stands beside that player's score."""
        notes, players = {f"{k:.30}": f"{v:.60}" for k, v in list(view.caption.items())[:12]}, []
        for seat, score in enumerate(view.scores):
            who = f"player_{seat} "
            own = [f", {k[len(who) :]} {notes.pop(k)}" for k in list(notes) if k.startswith(who)]
            name = f" ({names[seat]:.24})" if seat < len(names) else ""
            players.append(f"player_{seat}{name}: score {score:g}{''.join(own)}")
        others = tuple(f"{label}: {value}" for label, value in notes.items())
        mover = None if view.result else view.mover
        return Caption(title(view), tuple(players), others, (view.result or words)[:200], mover)

    def corner(self, size: tuple[int, int]) -> tuple[int, int]:
        """How far the words in the corner reach, with a little room, to the right and down."""
        _, _, right, bottom = _layer(size, self._replace(line=""), False).getbbox() or (0,) * 4
        return right + min(size) // 60, bottom + min(size) // 60


def captioned(pixels: Pixels, caption: Caption, on_light: bool = False) -> Pixels:
    """A copy of the picture, with the caption over it."""
    pixels = pixels.copy()
    for area, clear, ink in _patches((pixels.shape[1], pixels.shape[0]), caption, on_light):
        pixels[area] = (pixels[area] * clear + ink) // 255
    return pixels


@lru_cache(maxsize=2)
def _patches(size: tuple[int, int], caption: Caption, on_light: bool) -> list[tuple[Any, ...]]:
    """Where the corner and the foot are, how much of the picture shows there, and what is added."""
    layer, foot, patches = _layer(size, caption, on_light), int(size[1] * (1 - BAR)), []
    for top, bottom in ((0, foot), (foot, size[1])):
        band = layer.crop((0, top, size[0], bottom))
        if box := band.getbbox():
            patch = np.array(band.crop(box), np.uint16)
            area = slice(top + box[1], top + box[3]), slice(box[0], box[2])
            opacity = patch[..., 3:].repeat(3, axis=2)
            patches.append((area, 255 - opacity, patch[..., :3] * opacity + 127))
    return patches


def _layer(size: tuple[int, int], caption: Caption, on_light: bool) -> Image.Image:
    title, players, notes, line, mover = caption
    strong, faint = _CORNER_INKS[on_light]
    width, height = size
    unit = max(6, min(width, height) // 36)
    layer = Image.new("RGBA", size)
    pen = ImageDraw.Draw(layer)

    def write(x: float, y: float, text: str, ink: tuple[int, ...], scale: float = 1) -> None:
        text = font.legible(" ".join(text.splitlines()))
        fit = min(scale, (width - x - unit) / max(1, sized_font(unit).getlength(text)))
        pen.text((x, y), text, ink, sized_font(max(4, int(unit * fit))), "lm")

    def chip(y: float, seat: int) -> None:
        colour = tuple(round(255 * part) for part in PLAYERS[seat])
        pen.rounded_rectangle((unit, y - unit * 0.4, unit * 1.8, y + unit * 0.4), unit // 5, colour)

    write(unit, 1.7 * unit, title, strong, 1.6)
    for row, text in enumerate([*players, *notes]):
        y = (3.7 + 1.4 * row) * unit
        if row < len(players):
            chip(y, row)
        write(
            2.3 * unit if row < len(players) else unit, y, text, strong if row == mover else faint
        )
    if line:
        y = height * (1 - BAR / 2)
        pen.rectangle((0, height * (1 - BAR), width, height), (*_SHADE, 215))
        if mover is not None:
            chip(y, mover)
        write(unit if mover is None else 2.3 * unit, y, line, _INK, 1.2)
    return layer


@cache
def sized_font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font.FILE, size)
