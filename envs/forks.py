"""What a forked process has inherited but cannot use, since a fork keeps only one thread."""

import ctypes
import os
import sys

ADVICE = (
    'start the process with "spawn", as in multiprocessing.get_context("spawn") or '
    'gymnasium.make_vec(..., vector_kwargs={"context": "spawn"})'
)
TORCH = "torch"

_inherited: set[str] = set()


def is_inherited(what: str) -> bool:
    """Whether it was started before this process was forked. Its threads would be waited for."""
    return what in _inherited


def _after_fork() -> None:
    if "torch" in sys.modules:
        _inherited.add(TORCH)
    # The caller may have drawn with MuJoCo directly. Without a display, it frees nothing.
    if getattr(egl := sys.modules.get("mujoco.egl"), "EGL_DISPLAY", None) is not None:
        vars(egl)["EGL_DISPLAY"] = None
        if hasattr(libc := ctypes.CDLL(None), "on_exit"):
            # Mesa's exit handler would wait for ever for its threads. This one comes first, once
            # Python has shut down, and ends the process with the same status.
            libc.on_exit(libc._exit, None)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
