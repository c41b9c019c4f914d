"""Tasks on a Dask cluster, which itself runs again what a dead worker lost."""

import logging
import pickle
import re
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import cache
from importlib import metadata
from itertools import islice
from typing import Any, TypeVar

import cloudpickle

from teeter.envs.errors import AgentError, InputError, TimeIsUp, WorkerError
from teeter.experiments.execution.deadlines import seconds_left

Output = TypeVar("Output")

# s. How long a scheduler may take to answer.
PATIENCE = 5
# s. How often an empty cluster is asked whether a worker has joined.
_POLL = 0.2
# Another version of any of these may give other results.
_PACKAGES = ("teeter", "mujoco", "numba", "numpy", "torch")
_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[\w:]+\]):\d{1,5}")


class Cluster:
    def __init__(self, address: str, patience: float) -> None:
        """It waits for a first worker for `patience` seconds, or at least for `PATIENCE`."""
        if not _ADDRESS.fullmatch(address):
            raise InputError(f'a cluster\'s address is like tcp://127.0.0.1:8786, not "{address}"')
        try:
            import distributed
        except ImportError:
            raise InputError(
                'Dask is missing: install Teeter\'s extra "cluster" to use', "cluster"
            ) from None
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # Errors are raised.
        self._address = address
        if address.startswith("tls://"):
            _check_certificates(address)
        try:
            self._client: Any = distributed.Client(address, timeout=PATIENCE, set_as_default=False)
        except (OSError, RuntimeError, ValueError, OverflowError):
            raise InputError(f"no Dask scheduler answers at {address}") from None
        try:
            self._check_workers(time.monotonic() + max(patience, PATIENCE))
        except BaseException:
            self.close()
            raise

    def threads(self) -> int:
        with self._while_connected():
            return sum(self._client.nthreads().values())

    def map(
        self, jobs: Iterable[Callable[[], Output]], ahead: int, deadline: float
    ) -> Iterator[Output]:
        """Each job's result in order, with `ahead` of them handed out for each thread."""
        waiting, pending = iter(jobs), deque[Any]()
        room = ahead * max(1, self.threads())
        while True:
            with self._while_connected():
                # As bytes, so that the scheduler need not import a user's agent.
                fresh = map(cloudpickle.dumps, islice(waiting, room - len(pending)))
                pending.extend(
                    self._client.submit(_run, job, versions(), pure=False) for job in fresh
                )
                if not pending:
                    return
                result = self._result(pending.popleft(), deadline)
            yield result

    def close(self) -> None:
        self._client.close()

    def _result(self, future: Any, deadline: float) -> Any:
        from distributed import KilledWorker

        while True:
            try:
                return future.result(timeout=min(PATIENCE, seconds_left(deadline)))
            except KilledWorker:
                raise WorkerError("the cluster's workers keep dying on the same task") from None
            except TimeoutError:
                if future.status == "error":  # The task's own.
                    raise
                self._wait_for_a_worker(deadline)

    def _wait_for_a_worker(self, deadline: float) -> None:
        if not self.threads():
            print(f"teeter: waiting for a worker to join {self._address}", file=sys.stderr)
            while not self.threads():
                time.sleep(min(_POLL, seconds_left(deadline)))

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

    def _check_workers(self, deadline: float) -> None:
        """Those that are there now. One that joins later is checked by the tasks that it gets."""
        try:
            self._wait_for_a_worker(deadline)
        except TimeIsUp:
            raise WorkerError(f"no worker joined {self._address} in time") from None
        for package, ours in versions().items():
            found = self._client.run(metadata.version, package, on_error="return")
            for worker, theirs in found.items():
                if _release(str(theirs)) != ours:
                    raise InputError(f"the worker at {worker} does not have {package} {ours}")


@cache
def versions() -> dict[str, str]:
    return {package: _release(metadata.version(package)) for package in _PACKAGES}


def _release(version: str) -> str:
    """Without its build, since the learner may have torch for CUDA where the workers do not."""
    return version.partition("+")[0]


def _check_certificates(address: str) -> None:
    from distributed import Security

    try:
        if Security().get_connection_args("client")["ssl_context"] is not None:
            return
        why = "Dask's configuration names none"
    except (OSError, ValueError) as error:
        why = f"Dask's cannot be used: {error!s:.200}"
    raise InputError(f"{address} needs certificates, and {why}; see its keys distributed.comm.tls")


def _run(job: bytes, wanted: dict[str, str]) -> Any:
    for package, found in versions().items():
        if found != wanted.get(package):
            raise WorkerError(
                f"a worker of the cluster has {package} {found}, not {wanted.get(package)}"
            )
    try:
        work = pickle.loads(job)
    except ImportError as error:
        raise WorkerError(f"a worker of the cluster cannot load an agent: {error}") from None
    try:
        return work()
    except AgentError as error:
        story = str(error)
    raise AgentError(story)  # Anew, since Dask would send its cause too, which may not pickle.
