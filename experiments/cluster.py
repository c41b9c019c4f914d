"""Tasks on a Dask cluster, which itself runs again what a dead worker lost."""

import logging
import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from importlib import metadata
from itertools import islice
from typing import Any, TypeVar

from teeter.envs.core.errors import InputError, WorkerError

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
            raise InputError('--cluster needs Dask: install Teeter\'s extra "cluster"') from None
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
        return max(1, sum(self._client.nthreads().values()))

    def map(self, jobs: Iterable[Callable[[], Result]], ahead: int) -> Iterator[Result]:
        """Each job's result in order, with `ahead` of them handed out for each thread."""
        from distributed import KilledWorker

        waiting, pending = iter(jobs), deque[Any]()
        try:
            room = ahead * self.threads()
            while True:
                fresh = islice(waiting, room - len(pending))
                pending.extend(self._client.submit(job, pure=False) for job in fresh)
                if not pending:
                    return
                yield pending.popleft().result()
        except KilledWorker:
            raise WorkerError("the cluster's workers keep dying on the same task") from None
        except (CancelledError, OSError):
            raise WorkerError(f"lost the cluster at {self._address}") from None

    def close(self) -> None:
        self._client.close()

    def _check_workers(self) -> None:
        if not self._client.nthreads():
            print(f"teeter: waiting for a worker to join {self._address}", file=sys.stderr)
            self._client.wait_for_workers(1)
        ours = metadata.version("teeter")
        for worker, theirs in self._client.run(
            metadata.version, "teeter", on_error="return"
        ).items():
            if theirs != ours:
                raise InputError(f"the worker at {worker} does not have Teeter {ours} installed")
