import socket
import threading

import pytest
from runner_tasks import die_once

import teeter
from teeter.envs.errors import AgentError, WorkerError
from teeter.experiments.execution import cluster
from teeter.experiments.execution.runner import Runner


def raising_a_lock():
    class Faulty:
        def __init__(self, env, seed):
            raise ValueError(threading.Lock())

        def act(self, observation): ...

    return Faulty


def test_a_cluster_evaluates_validates_and_outlives_a_worker(command, dask, tmp_path, monkeypatch):
    for line in (
        "eval jenga careful random --option levels=3 --games 10",
        "puzzles agnej random --count 12",
        "validate jenga --part zwick",
    ):
        here, there = (
            command(f"{line} --json {w}")
            for w in ("--workers 1", f"--cluster {dask.scheduler_address}")
        )
        assert (here.pop("timing")["workers"], there.pop("timing")["workers"]) == (1, 2)
        assert here == there
    with pytest.raises(AgentError, match="raised ValueError"):
        teeter.evaluate("agnej", raising_a_lock(), 1, cluster=dask.scheduler_address)
    with Runner(cluster=dask.scheduler_address) as runner:
        assert list(runner.map(die_once, [(n, tmp_path / "died") for n in range(9)])) == [*range(9)]
        with pytest.raises(FileNotFoundError):
            next(runner.map(open, [tmp_path / "missing"]))
        for package in ("mujoco", "numpy", "torch"):  # As if the workers had just joined.
            with monkeypatch.context() as patch:
                patch.setitem(cluster.versions(), package, "0.1")
                with pytest.raises(WorkerError, match=f"has {package} .*, not 0.1"):
                    next(runner.map(abs, [1]))
        dask.close()
        for _ in range(2):
            with pytest.raises(WorkerError, match="lost the cluster"):
                next(runner.map(abs, [1]))
    assert (tmp_path / "died").exists()


def test_minutes_end_the_wait_for_a_first_worker(empty_dask, monkeypatch, tmp_path):
    monkeypatch.setattr(cluster, "PATIENCE", 1)
    with pytest.raises(RuntimeError, match="no worker joined"):
        teeter.train("agnej", tmp_path / "run", minutes=1e-3, cluster=empty_dask.scheduler_address)
    assert not (tmp_path / "run").exists()


def test_a_tls_address_without_certificates_gets_one_line(command):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        line = f"eval jenga random --cluster tls://127.0.0.1:{deaf.getsockname()[1]}"
        assert "needs certificates" in command(line, 2)
