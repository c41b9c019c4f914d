"""An environment's render modes. Graphics load when the first picture is asked for."""

import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from teeter.envs.errors import canonical, unknown
from teeter.envs.render.text import as_text
from teeter.envs.render.views import Motion, View
from teeter.envs.render.window import Window, has_screen

if TYPE_CHECKING:
    from teeter.envs.render.director import Director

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
        self._director: Director | None = None
        self._window: Window | None = None

    def __reduce__(self) -> tuple[type, tuple[str | None]]:
        return Display, (self.mode,)

    def update(self, view: Callable[[], View], motions: Sequence[Motion], last_move: str) -> None:
        """In `human` mode, show each step as it is taken."""
        if self.mode == "human":
            self._show(view(), motions, last_move)

    def render(self, view: View, last_move: str) -> Any:
        if self.mode == "ansi":
            return as_text(view, last_move)
        if self.mode == "rgb_array":
            return self._direct().still(view, last_move)
        if self.mode == "human":
            self._show(view, [], last_move)
        else:
            warnings.warn("render() does nothing without a render_mode", stacklevel=3)
        return None

    def close(self) -> None:
        for part in (self._director, self._window):
            if part is not None:
                part.close()
        self._director = self._window = None

    def _show(self, view: View, motions: Sequence[Motion], last_move: str) -> None:
        if self.animated and self._window is None:
            self._window = Window.open(RENDER_FPS)
            self.animated = self._window is not None
        if self._window is None:
            print(as_text(view, last_move), end="\n\n")
            return
        for frame in self._direct().step(self._window.shown or view, motions, view, last_move):
            self._window.show(frame)
        self._window.shown = view

    def _direct(self) -> "Director":
        if self._director is None:
            from teeter.envs.render.director import Director

            self._director = Director(*_SIZE, RENDER_FPS)
        return self._director
