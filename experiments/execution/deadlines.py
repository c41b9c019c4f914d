"""Ending work at a time on the clock of `time.monotonic`. Infinity means never."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from teeter.envs.errors import TimeIsUp

# s. How long a task in this process may overrun. Only one that hangs should be broken into.
GRACE = 30.0
# s. On Windows, Ctrl-C is not heard while a thread waits for a lock.
LONGEST_DEAF_WAIT = 0.5
# s. Longer waits overflow some systems' timers.
_LONGEST_WAIT = 1e6


def seconds_left(deadline: float) -> float:
    """How long to wait before asking again. Once there is no time left, it raises `TimeIsUp`."""
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeIsUp
    return min(left, _LONGEST_WAIT)


@contextmanager
def alarm(deadline: float) -> Iterator[None]:
    """Raise `TimeIsUp` in a block that runs far past the deadline.

    That takes Unix's alarm clock, which only the main thread has, and only if the caller has no use
    for it.
    """
    left = seconds_left(deadline)
    if (
        left == _LONGEST_WAIT
        or not hasattr(signal, "setitimer")
        or threading.current_thread() is not threading.main_thread()
        or signal.getsignal(signal.SIGALRM) != signal.SIG_DFL
        or any(signal.getitimer(signal.ITIMER_REAL))
    ):
        yield
        return
    signal.signal(signal.SIGALRM, _ring)
    try:
        signal.setitimer(signal.ITIMER_REAL, left + GRACE, GRACE)
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)


def _ring(*arguments: object) -> NoReturn:
    raise TimeIsUp
