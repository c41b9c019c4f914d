"""Tasks on worker processes, which leave Ctrl-C to their parent and do not outlive it.

They are loky's. Each starts afresh, since a fork loses threads, but it does not import the
parent's script, and classes from that script or a notebook travel with the task.
"""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import contextmanager, suppress
from itertools import islice
from multiprocessing import resource_tracker
from typing import Any, TypeVar

import loky
import psutil

from teeter.envs.errors import WorkerError
from teeter.experiments.execution.deadlines import LONGEST_DEAF_WAIT, seconds_left

Result = TypeVar("Result")

# A pool that breaks this often with no result in between has a task that kills its worker.
MAX_BREAKS = 3
WORKER_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    # In bytes. By default loky takes a worker that loads torch late for one that leaks.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",
}


class Pool:
    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._executor: Any = None

    def map(
        self, jobs: Iterable[Callable[[], Result]], ahead: int, deadline: float
    ) -> Iterator[Result]:
        """Each job's result in order. If a worker dies, the jobs that were lost are run again."""
        waiting, breaks = iter(jobs), 0
        pending: deque[tuple[Callable[[], Result], Future[Result]]] = deque()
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

    def _submit(self, job: Callable[[], Result]) -> Future[Result]:
        if self._executor is None:
            self._executor = loky.ProcessPoolExecutor(
                self._workers,
                initializer=start_worker,
                initargs=[os.getpid()],
                env=WORKER_ENVIRONMENT,
            )
        future: Future[Result] = Future()
        try:
            with interrupts_blocked():
                future = self._executor.submit(job)
        except BrokenExecutor as error:
            future.set_exception(error)
        return future


def _succeeded(future: Future[Result]) -> bool:
    return future.done() and not future.cancelled() and future.exception() is None


@contextmanager
def interrupts_blocked() -> Iterator[None]:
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


def start_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does."""

    def exit_with_parent() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
