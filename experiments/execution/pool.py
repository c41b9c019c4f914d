"""Tasks on worker processes, which leave Ctrl-C to their parent and do not outlive it.

They are loky's. Each starts afresh, since a fork loses threads, but it does not import the
parent's script, and classes from that script or a notebook travel with the task.
"""

import os
import signal
import threading
import traceback
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import contextmanager, suppress
from itertools import islice
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import loky
import psutil

from teeter.envs.errors import WorkerError
from teeter.experiments.execution.deadlines import LONGEST_DEAF_WAIT, seconds_left

Output = TypeVar("Output")
Worker = tuple[Any, "Connection[Any, Any]"]  # A process, and the pipe to it.

# A pool that breaks this often with no result in between has a task that kills its worker.
MAX_BREAKS = 3
_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    # In bytes. By default loky takes a worker that loads torch late for one that leaks.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",
}


class Pool:
    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._executor: Any = None

    def map(
        self, jobs: Iterable[Callable[[], Output]], ahead: int, deadline: float
    ) -> Iterator[Output]:
        """Each job's result in order. If a worker dies, the jobs that were lost are run again."""
        waiting, breaks = iter(jobs), 0
        pending: deque[tuple[Callable[[], Output], Future[Output]]] = deque()
        while True:
            fresh = islice(waiting, ahead * self._workers - len(pending))
            pending.extend((job, self._submit(job)) for job in fresh)
            if not pending:
                return
            while not wait([pending[0][1]], min(LONGEST_DEAF_WAIT, seconds_left(deadline))).done:
                continue
            try:
                result = pending[0][1].result()
            except BrokenExecutor:
                breaks += 1
                if breaks >= MAX_BREAKS:
                    raise WorkerError(f"workers died {breaks} times on the same task") from None
                self.close()
                pending = deque((j, f if _succeeded(f) else self._submit(j)) for j, f in pending)
                continue
            pending.popleft()
            breaks = 0
            yield result

    def close(self) -> None:
        """Abandon whatever is under way."""
        if self._executor is not None:
            self._executor.shutdown(kill_workers=True)
            self._executor = None

    def _submit(self, job: Callable[[], Output]) -> Future[Output]:
        if self._executor is None:
            self._executor = loky.ProcessPoolExecutor(
                self._workers,
                initializer=_start_worker,
                initargs=[os.getpid()],
                env=_ENVIRONMENT,
            )
        future: Future[Output] = Future()
        try:
            with _interrupts_blocked():
                future = self._executor.submit(job)
        except BrokenExecutor as error:
            future.set_exception(error)
        return future


class Subprocesses:
    """Objects that each stay in a worker of their own. A pool's tasks go to whichever is free.

    Bare pipes take half the time of an executor for each call. After a call has raised, replies may
    still be on their way, so it must be closed.
    """

    def __init__(self, objects: Iterable[object]) -> None:
        self._workers: list[Worker] = []
        self._finalizer = weakref.finalize(self, _stop, self._workers)
        context = loky.backend.get_context("loky")
        for kept in objects:
            ours, theirs = context.Pipe()
            process = context.Process(
                target=_serve,
                args=(kept, theirs, os.getpid()),
                daemon=True,
                env=_ENVIRONMENT,
            )
            # Once only the worker holds its end, its death shows as the end of the pipe.
            with theirs, _interrupts_blocked():
                process.start()
                self._workers.append((process, ours))

    def call(self, method: str, argument: object) -> list[Any]:
        """Each object's result, in order. What one of them raises is raised here."""
        try:
            for _, pipe in self._workers:
                pipe.send((method, argument))
            replies = [pipe.recv() for _, pipe in self._workers]
        except (EOFError, OSError):
            raise WorkerError("a worker died, and its games are lost; call reset()") from None
        for reply in replies:
            if isinstance(reply, Exception):
                raise reply
        return replies

    def close(self) -> None:
        self._finalizer()


def _stop(workers: list[Worker]) -> None:
    for process, pipe in workers:
        process.terminate()
        process.join()
        pipe.close()


def _serve(kept: object, pipe: "Connection[Any, Any]", parent: int) -> None:
    _start_worker(parent)
    with suppress(EOFError, OSError):  # The parent has gone.
        while True:
            method, argument = pipe.recv()
            try:
                reply = getattr(kept, method)(argument)
            except Exception as error:
                error.add_note(f"In a worker:\n{traceback.format_exc()}")
                reply = error
            pipe.send(reply)


def _succeeded(future: Future[Output]) -> bool:
    return future.done() and not future.cancelled() and future.exception() is None


@contextmanager
def _interrupts_blocked() -> Iterator[None]:
    """Processes that start in this block do not hear a Ctrl-C that comes while they import."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    resource_tracker.ensure_running()  # Starting it would lift the block.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does."""

    def exit_with_parent() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
