import pytest
from runner_tasks import die_once

from teeter.envs.errors import WorkerError
from teeter.experiments.execution.runner import Runner


def test_a_cluster_evaluates_validates_and_outlives_a_worker(command, dask, tmp_path):
    for line in (
        "eval jenga careful random --option levels=3 --games 10",
        "validate jenga --part zwick",
    ):
        here, there = (
            command(f"{line} --json {w}")
            for w in ("--workers 1", f"--cluster {dask.scheduler_address}")
        )
        assert (here.pop("timing")["workers"], there.pop("timing")["workers"]) == (1, 2)
        assert here == there
    with Runner(cluster=dask.scheduler_address) as runner:
        assert list(runner.map(die_once, [(n, tmp_path / "died") for n in range(9)])) == [*range(9)]
        with pytest.raises(FileNotFoundError):
            next(runner.map(open, [tmp_path / "missing"]))
        dask.close()
        for _ in range(2):
            with pytest.raises(WorkerError, match="lost the cluster"):
                next(runner.map(abs, [1]))
    assert (tmp_path / "died").exists()
