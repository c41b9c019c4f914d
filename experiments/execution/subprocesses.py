"""Objects that live in worker processes, and whose methods are called on all of them at once.

A pool hands each task to whichever worker is free. These workers keep their state between calls.
"""

import os
import traceback
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

from loky.backend import get_context

from teeter.envs.errors import WorkerError
from teeter.experiments.execution.pool import WORKER_ENVIRONMENT, interrupts_blocked, start_worker

Worker = tuple[Any, "Connection[Any, Any]"]  # A process, and the pipe to it.


class Subprocesses:
    """After a call has raised, replies may still be on their way, so it must be closed."""

    def __init__(self, objects: Iterable[object]) -> None:
        self._workers: list[Worker] = []
        self._finalizer = weakref.finalize(self, _stop, self._workers)
        context = get_context("loky")
        for kept in objects:
            ours, theirs = context.Pipe()
            process = context.Process(
                target=_serve,
                args=(kept, theirs, os.getpid()),
                daemon=True,
                env=WORKER_ENVIRONMENT,
            )
            # Once only the worker holds its end, its death shows as the end of the pipe.
            with theirs, interrupts_blocked():
                process.start()
                self._workers.append((process, ours))

    def call(self, method: str, argument: object) -> list[Any]:
        """Each object's result, in order. What one of them raises is raised here."""
        with _noticing_death():
            for _, pipe in self._workers:
                pipe.send((method, argument))
            replies = [pipe.recv() for _, pipe in self._workers]
        for reply in replies:
            if isinstance(reply, Exception):
                raise reply
        return replies

    def close(self) -> None:
        self._finalizer()


@contextmanager
def _noticing_death() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        raise WorkerError("a worker died, and its games are lost; call reset()") from None


def _stop(workers: list[Worker]) -> None:
    for process, pipe in workers:
        process.terminate()
        process.join()
        pipe.close()


def _serve(kept: object, pipe: "Connection[Any, Any]", parent: int) -> None:
    start_worker(parent)
    with suppress(EOFError, OSError):  # The parent has gone.
        while True:
            method, argument = pipe.recv()
            try:
                reply = getattr(kept, method)(argument)
            except Exception as error:
                error.add_note(f"In a worker:\n{traceback.format_exc()}")
                reply = error
            pipe.send(reply)
