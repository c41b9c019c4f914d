"""The life of a worker process. It leaves Ctrl-C to its parent, and does not outlive it."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from typing import TypeVar

Result = TypeVar("Result")

# Held except during a task. A worker that died while sending a result would hang its pool.
_between_tasks = threading.Lock()


@contextmanager
def born_deaf() -> Iterator[None]:
    """Processes that start in this block do not hear a Ctrl-C that comes while they import."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def start(line: Connection) -> None:
    """Once the parent closes its end of the line, the worker abandons its task."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _between_tasks.acquire()
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    threading.Thread(target=_exit_when_hung_up, args=[line], daemon=True).start()


def run(job: Callable[[], Result]) -> Result:
    _between_tasks.release()
    try:
        return job()
    finally:
        _between_tasks.acquire()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _exit_when_hung_up(line: Connection) -> None:
    wait([line])
    _between_tasks.acquire()
    os._exit(1)
