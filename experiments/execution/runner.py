"""Runs pure tasks on worker processes or a cluster, and gives their results in order."""

import math
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Self, TypeVar

import cloudpickle

from teeter.envs.errors import InputError
from teeter.experiments.execution.deadlines import alarm

if TYPE_CHECKING:
    from teeter.experiments.execution.cluster import Cluster
    from teeter.experiments.execution.pool import Pool

Task = TypeVar("Task")
Output = TypeVar("Output")

MAX_WORKERS = 512
# Windows can wait on only so many processes. Fewer workers give the same results.
_MOST_ON_WINDOWS = 60
# Tasks handed out for each worker, so that none waits behind a slow one.
_AHEAD = 16


def in_tasks(items: Iterable[Task], size: int) -> Iterator[list[Task]]:
    """The items, this many at a time."""
    left = iter(items)
    while batch := list(islice(left, size)):
        yield batch


def checked_workers(workers: int | None) -> int:
    """None means one for each core that this process may use, within a container's quota."""
    if workers is None:
        import loky

        workers = min(loky.cpu_count(), MAX_WORKERS)
    if workers not in range(1, MAX_WORKERS + 1):
        raise InputError(f"workers must be 1 to {MAX_WORKERS}, not {workers!r}")
    return min(int(workers), _MOST_ON_WINDOWS if sys.platform == "win32" else MAX_WORKERS)


class Runner:
    """Use it in a `with` block. With one worker, tasks run in this process."""

    def __init__(
        self, workers: int | None = 1, cluster: str | None = None, patience: float = math.inf
    ) -> None:
        """With neither, each core has a worker. An empty cluster gets `patience` seconds."""
        self.workers, self._patience = checked_workers(workers), patience
        # When `map` gives up and raises `TimeIsUp`, by `time.monotonic`.
        self.deadline = math.inf
        if not isinstance(cluster, str | None):
            raise InputError(
                f"cluster is an address like tcp://127.0.0.1:8786, not {cluster!r:.60}"
            )
        if cluster is not None and workers not in (None, 1):
            raise InputError("give workers or a cluster, not both: a cluster has its own workers")
        self.is_inline = self.workers == 1 and cluster is None
        self._address = cluster
        self._backend: Cluster | Pool | None = None

    def __enter__(self) -> Self:
        if self._address is not None:
            from teeter.experiments.execution.cluster import Cluster

            self._backend = Cluster(self._address, self._patience)
            self.workers = self._backend.threads()
        elif not self.is_inline:
            from teeter.experiments.execution.pool import Pool

            self._backend = Pool(self.workers)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._backend is not None:
            self._backend.close()

    def map(self, work: Callable[[Task], Output], tasks: Iterable[Task]) -> Iterator[Output]:
        """Each task's result. If a worker dies, the tasks that were lost with it are run again."""
        if self._backend is None:
            return (self._run_here(work, task) for task in tasks)
        return self._backend.map((partial(work, task) for task in tasks), _AHEAD, self.deadline)

    def check_sendable(self, things: Iterable[tuple[str, object]]) -> None:
        """Raise `InputError`, with its name, for the first thing that cannot reach a worker."""
        if self.is_inline:
            return
        for name, thing in things:
            try:
                parcel = cloudpickle.dumps(thing)
            except Exception as error:  # Pickling runs the user's code, which can raise anything.
                failure = _in_words(error)
            else:
                failure = next(self.map(_failure_to_load, [parcel]))
            if failure:
                raise InputError(
                    f'"{name}" cannot be sent to a worker ({failure}); make it picklable and '
                    "importable there, or use one worker"
                )

    def _run_here(self, work: Callable[[Task], Output], task: Task) -> Output:
        with alarm(self.deadline):
            return work(task)


def _failure_to_load(parcel: bytes) -> str:
    try:
        pickle.loads(parcel)
    except Exception as error:
        return _in_words(error)
    return ""


def _in_words(error: Exception) -> str:
    return f"{type(error).__name__}: {error!s:.200}"
