import multiprocessing
import os

import pytest
from runner_tasks import die_always, die_once, sleep, square

from teeter.experiments.runner import Runner, WorkerError


def test_results_come_in_order_and_the_environment_is_put_back():
    before = dict(os.environ)
    with Runner(2) as runner:
        assert list(runner.map(square, range(50))) == [n * n for n in range(50)]
    assert dict(os.environ) == before


def test_a_dead_worker_loses_no_task(tmp_path):
    with Runner(2) as runner:
        assert list(runner.map(die_once, [(n, tmp_path / "died") for n in range(9)])) == [*range(9)]
    assert (tmp_path / "died").exists()


def test_leaving_abandons_a_task_that_would_never_end():
    with Runner(2) as runner:
        next(runner.map(sleep, [0, 1e6, 1e6, 1e6]))
    assert not multiprocessing.active_children()


def test_a_task_that_always_kills_its_worker_is_an_error():
    with Runner(2) as runner, pytest.raises(WorkerError, match="died"):
        list(runner.map(die_always, [0]))
