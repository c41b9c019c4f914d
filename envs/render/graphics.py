"""An OpenGL context that needs no display and no environment variable."""

import ctypes.util
import os
import sys
from importlib import import_module
from typing import Any

from teeter.envs import forks
from teeter.envs.errors import GraphicsError

_ADVICE = (
    "pictures need OpenGL. On Debian or Ubuntu: apt install libegl1 libgl1-mesa-dri; "
    "on Fedora: dnf install mesa-libEGL mesa-dri-drivers"
)
_LIBRARIES = {"egl": "EGL", "osmesa": "OSMesa"}
_OF_THE_SYSTEM = {"linux": (*_LIBRARIES, "glx"), "win32": ("wgl",), "darwin": ("cgl",)}
_BACK_ENDS = (*_OF_THE_SYSTEM.get(sys.platform, ()), "glfw")
# All that MuJoCo accepts in MUJOCO_GL.
_ON, _OFF = (
    ("", "enable", "enabled", "on", "true", "1"),
    ("disable", "disabled", "off", "false", "0"),
)
_SETTINGS = (*_BACK_ENDS, *_ON, *_OFF)


def disarm_bad_setting() -> None:
    """If `MUJOCO_GL` cannot work, load MuJoCo without it. Even `eval` would fail otherwise."""
    chosen = _chosen()
    if chosen in _SETTINGS and (chosen not in _LIBRARIES or _is_installed(chosen)):
        return
    given, os.environ["MUJOCO_GL"] = os.environ["MUJOCO_GL"], "disable"
    try:
        import_module("mujoco")
    finally:
        os.environ["MUJOCO_GL"] = given


def check_not_forked() -> None:
    if forks.is_inherited(forks.GRAPHICS):
        raise GraphicsError(f"a process that was forked after drawing cannot draw; {forks.ADVICE}")


def open_context(width: int, height: int) -> Any:
    """A context from the back end in `MUJOCO_GL`, or else from one that is installed."""
    check_not_forked()
    if (chosen := _chosen()) not in _SETTINGS:
        raise GraphicsError(
            f"MUJOCO_GL is {chosen!r:.40}; unset it, or choose from {', '.join(_BACK_ENDS)}"
        )
    if sys.platform == "linux" and chosen != "glfw":
        wanted = [chosen] if chosen in _LIBRARIES else list(_LIBRARIES)
        backend = next(filter(_is_installed, wanted), None)
        if backend is None:
            raise GraphicsError(
                f"no {' or '.join(map(_LIBRARIES.__getitem__, wanted))} library: {_ADVICE}"
            )
        module = f"mujoco.{backend}"
    else:
        module = "mujoco"
    try:
        context = import_module(module).GLContext(width, height)
        with context.as_current():
            forks.note_start(forks.GRAPHICS)
    except Exception as error:  # Each back end fails in its own way.
        raise GraphicsError(f"{_ADVICE} ({type(error).__name__}: {error!s:.100})") from error
    return context


def _chosen() -> str:
    return os.environ.get("MUJOCO_GL", "").strip().lower()


def _is_installed(backend: str) -> bool:
    return ctypes.util.find_library(_LIBRARIES[backend]) is not None
