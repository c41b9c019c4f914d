"""Tasks on a Dask cluster, which itself runs again what a dead worker lost."""

import logging
import pickle
import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib import metadata
from itertools import islice
from typing import Any, TypeVar

import cloudpickle

from teeter.envs.errors import InputError, WorkerError

Result = TypeVar("Result")

# s. How long a scheduler may take to answer.
PATIENCE = 5
_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[\w:]+\]):\d{1,5}")


class Cluster:
    def __init__(self, address: str) -> None:
        if not _ADDRESS.fullmatch(address):
            raise InputError(f'a cluster\'s address is like tcp://127.0.0.1:8786, not "{address}"')
        try:
            import distributed
        except ImportError:
            raise InputError('a cluster needs Dask: install Teeter\'s extra "cluster"') from None
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # Errors are raised.
        self._address = address
        try:
            self._client: Any = distributed.Client(address, timeout=PATIENCE, set_as_default=False)
        except (OSError, RuntimeError, ValueError, OverflowError):
            raise InputError(f"no Dask scheduler answers at {address}") from None
        try:
            self._check_workers()
        except BaseException:
            self.close()
            raise

    def threads(self) -> int:
        with self._while_connected():
            return sum(self._client.nthreads().values())

    def map(self, jobs: Iterable[Callable[[], Result]], ahead: int) -> Iterator[Result]:
        """Each job's result in order, with `ahead` of them handed out for each thread."""
        waiting, pending = iter(jobs), deque[Any]()
        room = ahead * max(1, self.threads())
        while True:
            with self._while_connected():
                # As bytes, so that the scheduler need not import a user's agent.
                fresh = map(cloudpickle.dumps, islice(waiting, room - len(pending)))
                pending.extend(self._client.submit(_run, job, pure=False) for job in fresh)
                if not pending:
                    return
                result = self._result(pending.popleft())
            yield result

    def close(self) -> None:
        self._client.close()

    def _result(self, future: Any) -> Any:
        from distributed import KilledWorker

        while True:
            try:
                return future.result(timeout=PATIENCE)
            except KilledWorker:
                raise WorkerError("the cluster's workers keep dying on the same task") from None
            except TimeoutError:
                if future.status == "error":  # The task's own.
                    raise
                self._wait_for_a_worker()

    def _wait_for_a_worker(self) -> None:
        if not self.threads():
            print(f"teeter: waiting for a worker to join {self._address}", file=sys.stderr)
            self._client.wait_for_workers(1)

    @contextmanager
    def _while_connected(self) -> Iterator[None]:
        """Without its scheduler, Dask's client raises errors of any kind."""
        from distributed.comm import CommClosedError

        try:
            yield
        except Exception as error:
            if self._client.status == "running" and not isinstance(
                error, CancelledError | CommClosedError
            ):
                raise
            raise WorkerError(f"lost the cluster at {self._address}") from None

    def _check_workers(self) -> None:
        self._wait_for_a_worker()
        ours = metadata.version("teeter")
        for worker, theirs in self._client.run(
            metadata.version, "teeter", on_error="return"
        ).items():
            if theirs != ours:
                raise InputError(f"the worker at {worker} does not have Teeter {ours} installed")


def _run(job: bytes) -> Any:
    try:
        work = pickle.loads(job)
    except ImportError as error:
        raise WorkerError(f"a worker of the cluster cannot load an agent: {error}") from None
    return work()
