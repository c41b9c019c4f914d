"""Keeping a user's `mjcb_time` out of our steps.

MuJoCo's callbacks belong to the whole process. Our models switch off the stages that call the
others, but every stage reads this clock.
"""

import threading
from collections.abc import Callable
from typing import TypeVar

import mujoco

T = TypeVar("T")


class _StandIn:
    """A clock that stands still for one thread, and is the user's for all the others."""

    thread: int
    users: Callable[[], float]

    def __call__(self) -> float:
        return 0.0 if threading.get_ident() == self.thread else self.users()


# There is only one, and it is never freed, because another thread may be about to call it.
_stand_in, _lock = _StandIn(), threading.Lock()


def without_users_clock(work: Callable[..., T], *given: object) -> T:
    if mujoco.get_mjcb_time() is None:
        return work(*given)
    with _lock:
        if (users := mujoco.get_mjcb_time()) is not None:
            _stand_in.thread, _stand_in.users = threading.get_ident(), users
            mujoco.set_mjcb_time(_stand_in)
        try:
            return work(*given)
        finally:
            if mujoco.get_mjcb_time() is _stand_in:
                mujoco.set_mjcb_time(users)
