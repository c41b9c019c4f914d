"""Runs pure tasks on worker processes or a cluster, and gives their results in order."""

import multiprocessing
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Self, TypeVar

from teeter.envs.core.errors import InputError, WorkerError
from teeter.experiments import worker

if TYPE_CHECKING:
    from teeter.experiments.cluster import Cluster

Task = TypeVar("Task")
Result = TypeVar("Result")

MAX_WORKERS = 512
# A pool that breaks this often with no result in between has a task that kills its worker.
MAX_BREAKS = 3
# Tasks handed out for each worker, so that none waits behind a slow one.
_AHEAD = 16
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def in_tasks(items: Iterable[Task], size: int) -> Iterator[list[Task]]:
    """The items, this many at a time."""
    left = iter(items)
    while batch := list(islice(left, size)):
        yield batch


def core_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_WORKERS)


class Runner:
    """Use it in a `with` block. With one worker, tasks run in this process."""

    def __init__(self, workers: int | None = None, cluster: str | None = None) -> None:
        if workers is not None and cluster is not None:
            raise InputError("give --workers or --cluster, not both: a cluster has its own workers")
        self.workers = core_count() if workers is None else workers
        if not 1 <= self.workers <= MAX_WORKERS:
            raise InputError(f"workers must be 1 to {MAX_WORKERS}, not {workers}")
        self.is_inline = self.workers == 1 and cluster is None
        self._address = cluster
        self._cluster: Cluster | None = None
        self._executor: Executor | None = None

    def __enter__(self) -> Self:
        if self._address is not None:
            from teeter.experiments.cluster import Cluster

            self._cluster = Cluster(self._address)
            self.workers = self._cluster.threads()
        # Workers inherit these, and must have them before they import numpy.
        self._environment = {name: os.environ.get(name) for name in _ONE_THREAD}
        os.environ.update(_ONE_THREAD)
        return self

    def __exit__(self, *exception: object) -> None:
        self._shut_down()
        if self._cluster is not None:
            self._cluster.close()
        for name, value in self._environment.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value

    def map(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Each task's result. If a worker dies, the tasks that were lost with it are run again."""
        if self.is_inline:
            return map(work, tasks)
        if self._cluster is not None:
            return self._cluster.map((partial(work, task) for task in tasks), _AHEAD)
        return self._map_on_pool(work, tasks)

    def _map_on_pool(
        self, work: Callable[[Task], Result], tasks: Iterable[Task]
    ) -> Iterator[Result]:
        waiting, breaks = iter(tasks), 0
        pending: deque[tuple[Task, Future[Result]]] = deque()
        while True:
            fresh = islice(waiting, _AHEAD * self.workers - len(pending))
            pending.extend((task, self._submit(work, task)) for task in fresh)
            if not pending:
                return
            try:
                result = pending[0][1].result()
            except BrokenExecutor:
                breaks += 1
                if breaks >= MAX_BREAKS:
                    raise WorkerError(f"workers died {breaks} times on the same task") from None
                self._shut_down()
                pending = deque((t, f if _done(f) else self._submit(work, t)) for t, f in pending)
                continue
            pending.popleft()
            breaks = 0
            yield result

    def _submit(self, work: Callable[[Task], Result], task: Task) -> Future[Result]:
        if self._executor is None:
            context = multiprocessing.get_context("spawn")  # A fork after EGL hangs.
            hung_up, self._line = context.Pipe(duplex=False)
            self._executor = ProcessPoolExecutor(self.workers, context, worker.start, (hung_up,))
        try:
            with worker.born_deaf():
                return self._executor.submit(worker.run, partial(work, task))
        except BrokenExecutor as error:
            lost: Future[Result] = Future()
            lost.set_exception(error)
            return lost

    def _shut_down(self) -> None:
        if self._executor is not None:
            self._line.close()
            self._executor.shutdown(cancel_futures=True)
            self._executor = None


def _done(future: Future[Result]) -> bool:
    return future.done() and not future.cancelled() and future.exception() is None
