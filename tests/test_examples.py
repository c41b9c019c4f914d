"""The scripts in examples/ run. The notebooks are run by nbmake."""

import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = sorted((Path(__file__).parent.parent / "examples").glob("*.py"))
# Those that use torch share a process, since loading it is most of what they cost.
WITH_TORCH = [
    path for path in EXAMPLES if path.stem.startswith(("expert", "sb3", "tianshou", "torchrl"))
]
IN_TURN = """
import runpy, sys
for path in sys.argv[1:]:
    sys.argv = [path, *["--minutes", "0.01", "--games", "1"] * ("expert" in path)]
    names = runpy.run_path(path, run_name="__main__")
    if "tianshou" in path:
        steps, _ = names["collector"].buffer.sample(0)
        steps, read = steps[~steps.done], names["layout"].read
        turns = read(steps.obs_next.obs).header["turn"] - read(steps.obs.obs).header["turn"]
        assert set(turns.round()) == {0, 2}, "the next observation is not the learner's"
    print("Ran", path)
"""


def output_of(*arguments, folder):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize(
    "example", [path for path in EXAMPLES if path not in WITH_TORCH], ids=lambda path: path.stem
)
def test_an_example_runs_without_a_warning(example, tmp_path):
    assert output_of(example, folder=tmp_path)


def test_the_trainers_run_without_a_warning_and_tianshou_learns_from_its_own_seat(tmp_path):
    printed = output_of("-c", IN_TURN, *WITH_TORCH, folder=tmp_path)
    assert printed.count("Ran ") == 4
    assert (tmp_path / "expert.safetensors").exists()
    assert "careful" in printed.partition("Ran ")[0]
    assert printed.count("4 games of teeter/jenga") == 2
