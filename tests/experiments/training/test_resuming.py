"""The same run gives the same bits, however it is stopped and wherever its games are played."""

import errno
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from filelock import FileLock
from training_runs import TINY_TOML, contents

from teeter.agents.networks.architecture import Architecture
from teeter.agents.weights import checkpoint, checkpoint_steps
from teeter.experiments.cli.app import main
from teeter.experiments.execution import cluster
from teeter.experiments.training.curves import read_curves
from teeter.experiments.training.state import read_state

STEPS = 180


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    (folder / "tiny.toml").write_text(TINY_TOML)
    start = ["train", "jenga", "--config", str(folder / "tiny.toml"), "--steps", str(STEPS)]
    assert main([*start, "--out", str(folder / "run"), "--workers", "1"]) == 0
    assert (
        read_state(folder / "run/state.safetensors", Architecture(), defaultdict(list))[0].updates
        >= 4
    )
    return folder / "run"


@pytest.fixture
def start(tmp_path):
    (tmp_path / "tiny.toml").write_text(TINY_TOML)
    return "train jenga --config tiny.toml --out run"


def ending(folder):
    curves = read_curves(folder / "tensorboard")
    files = [(folder / f"{name}.safetensors").read_bytes() for name in ("policy", "state")]
    return files, {tag: curve for tag, curve in curves.items() if not tag.startswith("time/")}


def test_a_run_that_is_stopped_and_resumed_ends_as_an_unbroken_one(command, start, unbroken):
    command(f"{start} --workers 1 --minutes 1e-9")
    command("train jenga --out run --resume --workers 1 --steps 40")
    command(f"{start} --resume --workers 1 --steps {STEPS}")
    assert ending(Path("run")) == ending(unbroken)


# The changes to a run's folder in one update: its curves, and three new files put in their places.
CHANGES = 4
# Trains, and is killed just before its nth change. Before each of the last few it copies the
# folder, which is what a kill there would have left.
KILLED = f"""
import os, runpy, shutil, signal, sys

left = int(sys.argv.pop(1))

def count(event, given):
    global left
    changes = event == "os.rename" or (event == "open" and given[2] & os.O_APPEND)
    if changes and os.path.abspath(str(given[0])).startswith(os.path.abspath("run")):
        if (left := left - 1) == 0:
            os.kill(os.getpid(), signal.SIGKILL)
        if left < {CHANGES}:
            shutil.copytree("run", f"left_{{left}}")

sys.addaudithook(count)
runpy.run_module("teeter.experiments.selfplay", run_name="__main__")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGKILL")
def test_a_run_that_is_killed_at_any_moment_resumes(command, start, unbroken):
    moment = random.Random(0).randrange(4 * CHANGES, 5 * CHANGES)
    script = [sys.executable, "-c", KILLED, str(moment), *start.split()[1:]]
    killed = subprocess.run([*script, "--workers", "1", "--steps", str(STEPS)])
    assert killed.returncode == -signal.SIGKILL
    reached = max(checkpoint_steps(Path("run")))
    assert 0 < reached < STEPS
    for left in range(1, CHANGES):
        line = f"train jenga --out left_{left} --resume --workers 1 --steps {reached + 1} --json"
        expected = checkpoint(unbroken, command(line)["steps"]).read_bytes()
        assert Path(f"left_{left}/policy.safetensors").read_bytes() == expected
    command("train jenga --out run --resume --workers 1")
    assert ending(Path("run")) == ending(unbroken)


def test_two_workers_give_the_bits_of_one_and_another_seed_does_not(command, start, unbroken):
    command(f"{start} --workers 2 --steps {STEPS}")
    assert ending(Path("run")) == ending(unbroken)
    command(f"{start}2 --workers 1 --steps 1 --seed 1")
    first = "checkpoints/000000000000.safetensors"
    assert Path("run2", first).read_bytes() != (unbroken / first).read_bytes()


def test_a_cluster_gives_the_bits_of_one_worker(command, start, unbroken, empty_dask):
    empty_dask.scale(1)
    command(f"{start} --cluster {empty_dask.scheduler_address} --steps {STEPS}")
    assert ending(Path("run")) == ending(unbroken)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("jenga --option levels=5", "trained with levels = 3, not 5"),
        ("jenga --seed 7", "trained with seed = 0, not 7"),
        ("jenga --against careful", "trained with opponents"),
        ("agnej", "for jenga, not agnej"),
        ("jenga --cluster 127.0.0.1:{port}", "no Dask scheduler answers"),
    ],
)
def test_a_refused_resume_leaves_the_folder_as_it_was(
    change, message, command, unbroken, monkeypatch
):
    before = contents(Path(shutil.copytree(unbroken, "run")))
    monkeypatch.setattr(cluster, "PATIENCE", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        line = f"train {change.format(port=deaf.getsockname()[1])} --out run --resume --steps 999"
        assert message in command(line, 2)
    assert contents(Path("run")) == before


def test_an_edited_config_a_damaged_state_and_a_run_in_use_are_refused(command, unbroken):
    line, folder = (
        "train jenga --out run --resume --workers 1",
        Path(shutil.copytree(unbroken, "run")),
    )
    with FileLock(folder / ".lock"):
        assert "still training" in command(line, 2)
    config, state = folder / "config.toml", folder / "state.safetensors"
    config.write_text(config.read_text().replace("\nepochs = 2", "\nepochs = 5"))
    assert "epochs = 2, not 5" in command(line, 2)
    state.write_bytes(state.read_bytes()[:-4096] + bytes(4096))
    assert "does not match its checksum" in command(line, 2)
    state.write_bytes(state.read_bytes()[:-9])
    assert "damaged" in command(line, 2)
    state.unlink()
    assert "no state.safetensors" in command(line, 2)
    config.write_text("")
    for reader in (line, "plot run --out a.png"):
        assert "run/config.toml: it names no game" in command(reader, 2)


def test_a_resume_reads_the_run_only_once_it_has_the_lock(command, start, unbroken, monkeypatch):
    """Or else it would roll back what another run saves just before it lets go."""
    command(f"{start} --workers 1 --steps 1")
    acquire = FileLock.acquire

    def once_another_run_has_ended(lock):
        shutil.copytree(unbroken, "run", dirs_exist_ok=True)
        return acquire(lock)

    monkeypatch.setattr(FileLock, "acquire", once_another_run_has_ended)
    assert command("train jenga --out run --resume --workers 1 --json")["steps"] >= STEPS
    assert Path("run/state.safetensors").read_bytes() == ending(unbroken)[0][1]


def test_a_resume_with_fewer_steps_than_were_made_changes_nothing(command, unbroken):
    before = contents(Path(shutil.copytree(unbroken, "run")))
    assert command("train jenga --out run --resume --steps 10 --workers 1 --json")["finished"]
    assert contents(Path("run")) == before


def test_a_full_disk_is_reported_and_the_last_checkpoint_survives(
    command, start, unbroken, monkeypatch
):
    command(f"{start} --workers 1 --steps 40")
    saved = {
        path: data
        for path, data in contents(Path("run")).items()
        if "tensorboard" not in path.parts
    }
    write = Path.write_bytes

    def half_written(path, data):
        if path.suffix != ".safetensors":
            return write(path, data)
        write(path, data[:100])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", half_written)
        error = command(f"{start} --workers 1 --steps {STEPS} --resume", 1)
    assert "state.safetensors: No space left" in error
    now = contents(Path("run"))
    assert all(now[path] == data for path, data in saved.items() if path.suffix == ".safetensors")
    assert not [path for path in now if "partial" in path.name]
    command(f"{start} --workers 1 --steps {STEPS} --resume")
    assert ending(Path("run")) == ending(unbroken)


def test_a_folder_that_cannot_be_made_is_reported(command, start):
    assert "cannot write there" in command(
        f"{start.removesuffix('run')}tiny.toml/run --workers 1", 2
    )
