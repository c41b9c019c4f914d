"""Stills for figures: views side by side, from a chosen camera and on a chosen background."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import ImageColor

from teeter.envs.arrays import Pixels
from teeter.envs.errors import InputError, canonical
from teeter.envs.render.canvas import Canvas
from teeter.envs.render.caption import BAR, Caption, captioned
from teeter.envs.render.labels import Rose, labelled
from teeter.envs.render.lens import AZIMUTH, CORNERS, ELEVATION, Lens, Shot, parse_size
from teeter.envs.render.painting import Finish
from teeter.envs.render.palette import BACKDROP
from teeter.envs.render.shapes import Shapes
from teeter.envs.render.staging import Thing, standing
from teeter.envs.render.views import Actor, Colour, View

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
# The most of its width or height that the blocks give up to a caption.
_MOST_WORDS = 0.7
# Scenery fades to this share under a caption.
_UNDER_WORDS = 0.15
# m. A table top's thickness, which is less than a mat's, and its room around what lies on it.
_VENEER, _RIM = 1e-4, 0.03
# m. What is framed when the table is bare.
_BARE = CORNERS * 0.05
# Luma, from 0 to 1. On a background that is lighter than this, captions are dark.
_LIGHT, _LUMA = 0.55, (0.3, 0.59, 0.11)


class Still:
    """How to draw. The arguments are a user's, and are checked at once."""

    def __init__(self, size: object, camera: object, captions: object, background: object) -> None:
        self.size = parse_size(size, MIN_SIDE, MAX_SIDE)
        around, above = _parse_camera(camera)
        self._shot = Shot((0.0, 0.0, 0.0), 0.0, around + 180, -above)
        if not isinstance(captions, bool | np.bool_):
            raise InputError(f"captions is True or False, not {captions!r:.60}")
        self._captions, self._background = bool(captions), _parse_background(background)
        # What to write on the blocks, by their ids, and the directions to show in the corners.
        self.labels: tuple[Mapping[int, str], Sequence[Rose]] | None = None

    def draw(self, shown: Sequence[tuple[View, str]], names: Sequence[str] = ()) -> Pixels:
        """Views, each with the words of the move that led to it, in a row and at one scale."""
        views = [view for view, _ in shown]
        table = _table_top(views, self._background)
        staged = [standing([*table, *view.scenery, *view.actors], view) for view in views]
        # The camera goes by the blocks, and takes in the scenery only where there are none.
        has_blocks = any(view.actors for view in views)
        framed = [_shapes(view.actors if has_blocks else view.scenery, view) for view in views]
        captions = [Caption.of(view, words, names) for view, words in shown]
        return np.hstack(list(map(self._panel, staged, captions, self._lenses(framed, captions))))

    def _lenses(self, framed: Sequence[Shapes], captions: Sequence[Caption]) -> list[Lens]:
        """They differ only by a step to the side, which puts each view in the middle."""
        shot, right = self._shot, self._shot.axes[:, 0]
        groups = [shapes.corners if len(shapes.half) else _BARE[None] for shapes in framed]
        steps = [right * ((group @ right).min() + (group @ right).max()) / 2 for group in groups]
        things = np.concatenate([group - step for group, step in zip(groups, steps, strict=True)])

        def fitting(left: float = 0, top: float = 0) -> Lens:
            margins = _MARGIN + np.array([[left, top], [0, BAR * self._captions]])
            return Lens.fitting(shot, things.reshape(-1, 3), *self.size, margins)

        lens = fitting()
        if self._captions:
            corner = np.max([caption.corner(self.size) for caption in captions], axis=0)
            if (lens.project(things)[..., :2].min(axis=1) < corner).all(axis=1).any():
                left, top = np.minimum(corner / self.size - _MARGIN / 2, _MOST_WORDS).tolist()
                choices = fitting(left=left), fitting(top=top)
                lens = max(choices, key=lambda each: each.eye @ shot.axes[:, 2])
        return [lens._replace(eye=lens.eye + step) for step in steps]

    def _panel(self, things: Sequence[Thing], caption: Caption, lens: Lens) -> Pixels:
        def on(background: Colour, is_light: bool) -> Pixels:
            canvas = Canvas(lens, Finish(background, samples=13))
            pixels = canvas.draw(Shapes.of(things))
            if self.labels:
                names = [self.labels[0].get(thing.actor.id, "") for thing in things]
                pixels = labelled(pixels, canvas.surfaces, names, self.labels[1], self._shot.axes)
            if not self._captions:
                return pixels
            right, bottom = caption.corner(self.size)
            corner, plain = pixels[:bottom, :right], (255 * np.array(background)).round()
            corner[:] = (plain + _UNDER_WORDS * (corner - plain)).round()
            return captioned(pixels, caption, is_light)

        if self._background is not None:
            return on(self._background, bool(np.dot(self._background, _LUMA) > _LIGHT))
        # A pixel is as clear as it is lighter on white than on black.
        black, white = on((0, 0, 0), True).astype(np.float32), on((1, 1, 1), True)
        opacity = (255 - (white[..., :1] - black[..., :1])).clip(0, 255)
        colour = (255 * black / opacity.clip(1)).clip(0, 255)
        return np.dstack([colour, opacity]).round().astype(np.uint8)


def _shapes(actors: Sequence[Actor], view: View) -> Shapes:
    return Shapes.of(standing(actors, view))


def _table_top(views: Sequence[View], background: Colour | None) -> list[Actor]:
    """A mat looks like the ground. So blocks beside it need a table, or they seem to float."""
    mats = [_shapes(view.scenery, view).corners for view in views if view.scenery]
    blocks = [_shapes(view.actors, view).corners for view in views if view.actors]
    if not (mats and blocks):
        return []
    mat, lying = (np.concatenate(each).reshape(-1, 3) for each in (mats, blocks))
    lying = lying[lying[:, 2] < _RIM / 10, :2]
    if not ((lying < mat[:, :2].min(axis=0)) | (lying > mat[:, :2].max(axis=0))).any():
        return []
    side = min(100, 2 * (max(np.abs(mat[:, :2]).max(), np.abs(lying).max()) + _RIM))
    red, green, blue = (0.7 * part + 0.3 * 0.6 for part in background or (1, 1, 1))
    size, pose = (side, side, _VENEER), (0, 0, _VENEER / 2, 1, 0, 0, 0)
    return [Actor(id=-1, shape="box", size=size, poses=[pose], colour=(red, green, blue))]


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
