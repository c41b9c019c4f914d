import json
import logging
import os
import shlex

import pytest
from hypothesis import HealthCheck, settings

# Tests run side by side, so each keeps to one core.
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LP_NUM_THREADS"):
    os.environ.setdefault(name, "1")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


@pytest.fixture
def command(capfd, tmp_path, monkeypatch):
    """Runs a command line in an empty folder. Gives its output, or its one line of error."""
    from teeter.experiments.cli.app import main

    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        assert main(shlex.split(line)) == status
        out, err = capfd.readouterr()
        if status in (1, 2) and not out:
            assert (err[:8], err.count("\n")) == ("teeter: ", 1)
            return err
        assert status != 2
        return json.loads(out) if "--json" in line else out

    return run


@pytest.fixture
def batches(monkeypatch):
    """The size of each call of a network in this process."""
    from teeter.agents.networks import inference

    sizes, predict = [], inference.predict

    def counted(network, observations):
        sizes.append(len(observations))
        return predict(network, observations)

    monkeypatch.setattr(inference, "predict", counted)
    return sizes


@pytest.fixture
def dask():
    with _local_cluster(2) as local:
        yield local


@pytest.fixture
def empty_dask():
    with _local_cluster(0) as local:
        yield local


def _local_cluster(workers):
    """A scheduler, and workers in processes of their own, on the loopback interface only."""
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        silence_logs=logging.CRITICAL,
    )
