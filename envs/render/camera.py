"""Draws a director's frames."""

from teeter.envs.arrays import Pixels
from teeter.envs.render.canvas import Canvas
from teeter.envs.render.caption import captioned
from teeter.envs.render.director import Frame
from teeter.envs.render.lens import Lens, Shot
from teeter.envs.render.painting import Finish


class Camera:
    """While it stays where it is, a frame costs only what has changed since the last."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._size = size
        self._last: tuple[Shot, Canvas] | None = None

    def draw(self, frame: Frame) -> Pixels:
        if self._last is None or self._last[0] != frame.shot:
            self._last = frame.shot, Canvas(Lens.of(frame.shot, *self._size), Finish())
        return captioned(self._last[1].draw(frame.shapes), frame.caption)
