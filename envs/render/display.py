"""An environment's render modes. The painter loads when the first picture is asked for."""

import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from teeter.envs.errors import canonical, unknown
from teeter.envs.render.text import as_text
from teeter.envs.render.views import Motion, View
from teeter.envs.render.window import Window, has_screen

if TYPE_CHECKING:
    from teeter.envs.render.director import Camera, Director

RENDER_MODES = ("human", "ansi", "rgb_array")
RENDER_FPS = 30
_SIZE = (640, 480)


class Display:
    def __init__(self, mode: str | None) -> None:
        self.mode = None if mode is None else canonical(str(mode))
        if self.mode is not None and self.mode not in RENDER_MODES:
            raise unknown("render_mode", mode, RENDER_MODES)
        # Whether motions are shown, and so are worth filming.
        self.animated = self.mode == "human" and has_screen()
        self._crew: tuple[Director, Camera] | None = None
        self._window: Window | None = None

    def __reduce__(self) -> tuple[type, tuple[str | None]]:
        return Display, (self.mode,)

    def __deepcopy__(self, memo: object) -> "Display":
        return Display(self.mode)

    def update(self, view: Callable[[], View], motions: Sequence[Motion], last_move: str) -> None:
        """In `human` mode, show each step as it is taken."""
        if self.mode == "human":
            self._show(view(), motions, last_move)

    def render(self, view: View, last_move: str) -> Any:
        if self.mode == "ansi":
            return as_text(view, last_move)
        if self.mode == "rgb_array":
            director, camera = _crew()
            return camera.draw(next(director.hold(view, last_move, 0)))
        if self.mode == "human":
            self._show(view, [], last_move)
        else:
            warnings.warn("render() does nothing without a render_mode", stacklevel=3)
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
        self._crew = self._window = None

    def _show(self, view: View, motions: Sequence[Motion], last_move: str) -> None:
        if self.animated and self._window is None:
            self._window = Window.open(RENDER_FPS)
            self.animated = self._window is not None
        if self._window is None:
            print(as_text(view, last_move), end="\n\n")
            return
        director, camera = self._crew = self._crew or _crew()
        for frame in director.step(self._window.shown or view, motions, view, last_move):
            self._window.show(camera.draw(frame))
        self._window.shown = view


def _crew() -> tuple["Director", "Camera"]:
    from teeter.envs.render.director import Camera, Director

    return Director(_SIZE, RENDER_FPS), Camera(_SIZE)
