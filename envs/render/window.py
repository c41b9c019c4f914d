"""A plain window that shows frames, for the `human` mode."""

import os
import sys
import time
from typing import Any

from teeter.envs.arrays import Pixels
from teeter.envs.render.views import View


def has_screen() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY"))


class Window:
    def __init__(self, root: Any, label: Any, fps: int) -> None:
        self._root, self._label, self._period = root, label, 1 / fps
        self._due = 0.0
        self.shown: View | None = None
        # Closing the window only hides it: the program that plays the game goes on.
        root.protocol("WM_DELETE_WINDOW", root.withdraw)

    @staticmethod
    def open(fps: int) -> "Window | None":
        """A window, or None where Tk is missing or cannot reach the screen."""
        try:
            import tkinter
        except ImportError:
            return None
        try:
            root = tkinter.Tk(className="Teeter")
        except tkinter.TclError:
            return None
        label = tkinter.Label(root, borderwidth=0)
        label.pack()
        return Window(root, label, fps)

    def show(self, frame: Pixels) -> None:
        from PIL import Image, ImageTk

        time.sleep(max(0.0, self._due - time.monotonic()))
        self._due = time.monotonic() + self._period
        self._image = ImageTk.PhotoImage(Image.fromarray(frame), master=self._root)
        self._label.configure(image=self._image)
        self._root.update()

    def close(self) -> None:
        self._root.destroy()
