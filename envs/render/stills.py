"""Stills for figures: views side by side, from a chosen camera and on a chosen background."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import ImageColor

from teeter.envs.arrays import Pixels
from teeter.envs.errors import InputError, canonical
from teeter.envs.render.canvas import Canvas
from teeter.envs.render.caption import BAR, Caption, captioned
from teeter.envs.render.lens import AZIMUTH, CORNERS, ELEVATION, Lens, Shot, parse_size
from teeter.envs.render.painting import Finish
from teeter.envs.render.palette import BACKDROP
from teeter.envs.render.shapes import Shapes
from teeter.envs.render.staging import standing
from teeter.envs.render.views import Colour, View

MIN_SIDE, MAX_SIDE = 8, 4096
# Where each camera stands, in degrees: around the table from the x axis, and above the table.
CAMERAS = {
    "corner": (AZIMUTH - 180, -ELEVATION),
    "front": (-90.0, 5.0),
    "side": (0.0, 5.0),
    "top": (-90.0, 90.0),
}
# The share of a picture that is left free at each side.
_MARGIN = 0.05
# m. What is framed when the table is bare.
_BARE = CORNERS * 0.05
# Luma, from 0 to 1. On a background that is lighter than this, captions are dark.
_LIGHT, _LUMA = 0.55, (0.3, 0.59, 0.11)


class Still:
    """How to draw. The arguments are a user's, and are checked at once."""

    def __init__(self, size: object, camera: object, captions: object, background: object) -> None:
        self.size = parse_size(size, MIN_SIDE, MAX_SIDE)
        self._around, self._above = _parse_camera(camera)
        if not isinstance(captions, bool | np.bool_):
            raise InputError(f"captions is True or False, not {captions!r:.60}")
        self._captions, self._background = bool(captions), _parse_background(background)

    def draw(self, shown: Sequence[tuple[View, str]], names: Sequence[str] = ()) -> Pixels:
        """Views, each with the words of the move that led to it, in a row and at one scale."""
        staged = [Shapes.of(standing([*view.scenery, *view.actors], view)) for view, _ in shown]
        captions = [Caption.of(view, words, names) for view, words in shown]
        return np.hstack(list(map(self._panel, staged, captions, self._lenses(staged))))

    def _lenses(self, staged: Sequence[Shapes]) -> list[Lens]:
        """They differ only by a step to the side, which puts each view in the middle."""
        shot = Shot((0.0, 0.0, 0.0), 0.0, self._around + 180, -self._above)
        right = shot.axes[:, 0]
        groups = [shapes.corners.reshape(-1, 3) if len(shapes.half) else _BARE for shapes in staged]
        steps = [right * ((group @ right).min() + (group @ right).max()) / 2 for group in groups]
        points = np.concatenate([group - step for group, step in zip(groups, steps, strict=True)])
        lens = Lens.fitting(shot, points, *self.size, _MARGIN, BAR if self._captions else 0)
        return [lens._replace(eye=lens.eye + step) for step in steps]

    def _panel(self, shapes: Shapes, caption: Caption, lens: Lens) -> Pixels:
        def on(background: Colour, is_light: bool) -> Pixels:
            pixels = Canvas(lens, Finish(background, samples=13)).draw(shapes)
            return captioned(pixels, caption, is_light) if self._captions else pixels

        if self._background is not None:
            return on(self._background, bool(np.dot(self._background, _LUMA) > _LIGHT))
        # A pixel is as clear as it is lighter on white than on black.
        black, white = on((0, 0, 0), True).astype(np.float32), on((1, 1, 1), True)
        opacity = (255 - (white[..., :1] - black[..., :1])).clip(0, 255)
        colour = (255 * black / opacity.clip(1)).clip(0, 255)
        return np.dstack([colour, opacity]).round().astype(np.uint8)


def _parse_camera(camera: Any) -> tuple[float, float]:
    if isinstance(camera, str) and canonical(camera) in CAMERAS:
        return CAMERAS[canonical(camera)]
    try:
        around, above = map(float, camera.split(",") if isinstance(camera, str) else camera)
    except (TypeError, ValueError, OverflowError):
        around = above = np.nan
    if not (abs(around) <= 360 and 0 <= above <= 90):
        raise InputError(
            f"a camera is {', '.join(CAMERAS)}, or an azimuth of -360 to 360 degrees and an "
            f"elevation of 0 to 90, like 30,20; not {camera!r:.60}"
        )
    return around, above


def _parse_background(background: Any) -> Colour | None:
    """None is transparent."""
    if background is None:
        return BACKDROP
    if isinstance(background, str) and canonical(background) == "transparent":
        return None
    try:
        parts: Any = (
            ImageColor.getrgb(background.strip()) if isinstance(background, str) else background
        )
        red, green, blue = parts
        if all(isinstance(part, int | np.integer) and 0 <= part <= 255 for part in parts):
            return red / 255, green / 255, blue / 255
    except (TypeError, ValueError):
        pass
    raise InputError(
        'a background is a colour like "white", "#f0f0f0" or three whole numbers from 0 to 255, '
        f'or "transparent"; not {background!r:.60}'
    )
