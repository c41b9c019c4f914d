"""Compiled code is kept for as long as it is right, and no longer."""

import errno
import importlib
import os
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from teeter.envs import compiled

SOURCES = {
    "inner": """
from typing import NamedTuple
import numpy as np
from teeter.envs.compiled import kernel, part
NUMBER, TABLE = 10, np.array([100])
class Pair(NamedTuple):
    first: int
    second: int
@part
def nothing(): return 0
@kernel
def deepest(): return 1000 + nothing()
@kernel
def callee(): return deepest() + TABLE[0]
""",
    "outer": """
from teeter.envs.compiled import kernel
from kernels import inner
from kernels.inner import Pair, callee
@kernel
def caller(pair: Pair): return callee() + inner.NUMBER + pair.first
""",
}


@pytest.fixture
def package(tmp_path, monkeypatch):
    folder = tmp_path / "kernels"
    folder.mkdir()
    for name, source in SOURCES.items():
        (folder / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    return folder


def call():
    """What a new process would get, and whether it would have to compile."""
    outer = importlib.import_module("kernels.outer")
    try:
        return outer.caller(outer.Pair(1, 2)), bool(outer.caller.stats.cache_misses)
    finally:
        for name in ("kernels", "kernels.inner", "kernels.outer"):
            del sys.modules[name]


def edit(package, old, new):
    (package / "inner.py").write_text(SOURCES["inner"].replace(old, new))


def test_a_kernel_is_compiled_once(package):
    assert call() == (1111, True)
    edit(package, "import numpy as np", "import numpy as np  # No matter.")
    assert call() == (1111, False)


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [
        ("return 1000", "return 2000", 2111),
        ("return 0", "return 5", 1116),
        ("[100]", "[200]", 1211),
        ("= 10,", "= 20,", 1121),
        ("first: int\n    second: int", "second: int\n    first: int", 1112),
    ],
)
def test_a_kernel_follows_an_edit_to_another_file(package, old, new, result):
    call()
    edit(package, old, new)
    assert call() == (result, True)


def test_old_code_does_not_run_after_a_full_disk_kept_the_new_from_being_saved(
    package, monkeypatch
):
    def only_the_index(source, target):
        if target.endswith(".nbc"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        os.rename(source, target)

    call()
    edit(package, "return 1000", "return 20000")
    edited = SOURCES["outer"].replace("callee() +", "1 + callee() +")
    (package / "outer.py").write_text(edited)
    with monkeypatch.context() as full_disk:
        full_disk.setattr(os, "replace", only_the_index)
        assert call() == (20112, True)
    assert [call(), call()] == [(20112, True), (20112, False)]


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_made_again(package, files):
    call()
    for file in (package / "__pycache__").glob(files):
        file.write_bytes(file.read_bytes()[:40])
    assert [call(), call()] == [(1111, True), (1111, False)]


def test_kernels_run_where_nothing_can_be_written(package, monkeypatch, caplog):
    (package / "__pycache__").touch()  # Not even root can make a folder in a file.
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(package / "__pycache__"))
    compiled._say_that_nothing_is_kept.cache_clear()
    assert call() == (1111, True)
    assert caplog.text.count("NUMBA_CACHE_DIR") == 1


SOLVING = """
import numpy as np
from teeter.envs.compiled import kernel
from teeter.envs.physics.solver.banded import solve_in_place

@kernel
def solve(band, used, x): solve_in_place(band, used, x)

rng = np.random.default_rng(0)
band, x = rng.random((20, 3, 36)), rng.random((20, 6))
band[:, 0, ::7] += 50
solve(band, np.ones((20, 3), bool), x)
print(len(solve.stats.cache_misses), x.tobytes().hex())
"""


def test_the_process_that_compiles_gets_the_same_bits_as_those_that_load(tmp_path):
    (tmp_path / "solving.py").write_text(SOLVING)
    (compiled_first, first), (compiled_second, second) = (
        subprocess.check_output([sys.executable, tmp_path / "solving.py"]).split() for _ in "ab"
    )
    assert (compiled_first, compiled_second, first) == (b"1", b"0", second)


def test_no_kernel_has_fastmath_with_which_those_bits_would_differ():
    sources = Path(compiled.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if "fastmath" in path.read_text()] == ["compiled.py"]
    assert not compiled.kernel(lambda: 0).targetoptions["fastmath"]


def test_a_repeated_kernel_runs_the_version_for_its_own_types():
    total = numba.njit(lambda values: values[0] + values[1])
    of_floats = compiled.repeatedly(total)
    assert [of_floats((0.5, 1.0)), of_floats((2.0, 0.25))] == [1.5, 2.25]
    of_integers = compiled.repeatedly(total)
    assert [repr(of_integers((1, 2))) for _ in range(2)] == ["3", "3"]
    assert of_floats((0.5, 0.25)) == 0.75
