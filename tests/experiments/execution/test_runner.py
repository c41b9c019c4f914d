import multiprocessing
import os
import subprocess
import sys
import time
from contextlib import suppress
from io import StringIO

import psutil
import pytest
from runner_tasks import die_always, die_once, sleep, square

from teeter.envs.errors import TimeIsUp, WorkerError
from teeter.experiments.execution import deadlines
from teeter.experiments.execution.runner import Runner


def test_results_come_in_order_and_only_the_workers_environment_changes():
    before = dict(os.environ)
    with Runner(2) as runner:
        assert list(runner.map(square, range(50))) == [n * n for n in range(50)]
        assert next(runner.map(os.getenv, ["MKL_NUM_THREADS"])) == "1"
        assert dict(os.environ) == before


def test_a_dead_worker_loses_no_task(tmp_path):
    with Runner(2) as runner:
        assert list(runner.map(die_once, [(n, tmp_path / "died") for n in range(9)])) == [*range(9)]
    assert (tmp_path / "died").exists()


def test_leaving_abandons_a_task_that_would_never_end():
    with Runner(2) as runner:
        next(runner.map(sleep, [0, 1e6, 1e6, 1e6]))
    assert not multiprocessing.active_children()


@pytest.mark.parametrize("workers", [1, 2])
def test_a_task_that_hangs_ends_at_the_deadline(workers, monkeypatch):
    monkeypatch.setattr(deadlines, "GRACE", 0.01)
    with Runner(workers) as runner:
        runner.deadline = time.monotonic() + 0.05
        with pytest.raises(TimeIsUp):
            next(runner.map(sleep, [1e6]))


def test_windows_gets_no_more_workers_than_it_can_wait_for(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert (Runner(60).workers, Runner(200).workers) == (60, 60)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has control groups")
def test_by_default_there_are_no_more_workers_than_a_containers_quota(monkeypatch):
    quota, exists, opened = "/sys/fs/cgroup/cpu.max", os.path.exists, open
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(64)))
    monkeypatch.setattr(os.path, "exists", lambda path: path == quota or exists(path))
    monkeypatch.setattr(
        "builtins.open",
        lambda path, *a, **k: StringIO("300000 100000") if path == quota else opened(path, *a, **k),
    )
    assert Runner(None).workers == 3


def test_a_task_that_always_kills_its_worker_is_an_error():
    with Runner(2) as runner, pytest.raises(WorkerError, match="died"):
        list(runner.map(die_always, [0]))


def test_workers_do_not_outlive_a_parent_that_is_killed():
    program = """
import os, time
from teeter.experiments.execution.runner import Runner
with Runner(2) as runner:
    for worker in runner.map(lambda seconds: time.sleep(seconds) or os.getpid(), [0, 1e6, 1e6]):
        print(worker, flush=True)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    with suppress(psutil.NoSuchProcess):
        deadline = time.monotonic() + 60
        while worker.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)
