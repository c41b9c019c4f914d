"""Teeter draws without OpenGL, but MuJoCo refuses to load if `MUJOCO_GL` is wrong."""

import ctypes.util
import os
import sys
from importlib import import_module

_LIBRARIES = {"egl": "EGL", "osmesa": "OSMesa"}
_OF_THE_SYSTEM = {"linux": (*_LIBRARIES, "glx"), "win32": ("wgl",), "darwin": ("cgl",)}
# All that MuJoCo accepts.
_SETTINGS = (
    *_OF_THE_SYSTEM.get(sys.platform, ()),
    *("glfw", "", "enable", "enabled", "on", "true", "1"),
    *("disable", "disabled", "off", "false", "0"),
)


def disarm_bad_setting() -> None:
    """If `MUJOCO_GL` cannot work, load MuJoCo without it."""
    chosen = os.environ.get("MUJOCO_GL", "").strip().lower()
    is_missing = chosen in _LIBRARIES and ctypes.util.find_library(_LIBRARIES[chosen]) is None
    if chosen in _SETTINGS and not is_missing:
        return
    given, os.environ["MUJOCO_GL"] = os.environ["MUJOCO_GL"], "disable"
    try:
        import_module("mujoco")
    finally:
        os.environ["MUJOCO_GL"] = given
