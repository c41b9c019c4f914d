"""An OpenGL context that needs no display and no environment variable."""

import ctypes.util
import os
import sys
from importlib import import_module
from typing import Any

from teeter.envs.errors import GraphicsError

_ADVICE = (
    "pictures need OpenGL. On Debian or Ubuntu: apt install libegl1 libgl1-mesa-dri; "
    "on Fedora: dnf install mesa-libEGL mesa-dri-drivers"
)
_LIBRARIES = {"egl": "EGL", "osmesa": "OSMesa"}


def open_context(width: int, height: int) -> Any:
    """A current context from the back end in `MUJOCO_GL`, or else from one that is installed."""
    chosen = os.environ.get("MUJOCO_GL", "").strip().lower()
    if sys.platform == "linux" and chosen != "glfw":
        wanted = [chosen] if chosen in _LIBRARIES else list(_LIBRARIES)
        backend = next(
            (name for name in wanted if ctypes.util.find_library(_LIBRARIES[name])), None
        )
        if backend is None:
            raise GraphicsError(
                f"no {' or '.join(map(_LIBRARIES.__getitem__, wanted))} library: {_ADVICE}"
            )
        module = f"mujoco.{backend}"
    else:
        module = "mujoco"
    try:
        context = import_module(module).GLContext(width, height)
        context.make_current()
    except Exception as error:  # Each back end fails in its own way.
        raise GraphicsError(f"{_ADVICE} ({type(error).__name__}: {error!s:.100})") from error
    return context
