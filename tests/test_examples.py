"""The scripts in examples/ run. The notebooks are run by nbmake."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import teeter

FOLDER = Path(__file__).parent.parent / "examples"
# The first downloads a model and the second only measures. The others have tests of their own.
LEFT_OUT = ("small_model", "prompt_lengths", "text_stand_in", "puzzle_solver")
EXAMPLES = sorted(path for path in FOLDER.glob("*.py") if path.stem not in LEFT_OUT)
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


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("jenga", {"levels": 5}),
        ("agnej", {}),
        ("domino_tower", {}),
        ("wreck_that_tower", {"deck": {"place_3": 4}}),  # So that the cards decide nothing.
    ],
)
def test_the_stand_in_beats_random_from_the_text_alone(game, options):
    agent = teeter.agents.from_text(runpy.run_path(FOLDER / "text_stand_in.py")["SCRIPTS"][game])
    found = teeter.evaluate(game, [agent, "random"], 2, options=options | {"observation": "poses"})
    assert found.summary()["agents"][0]["wins"]["count"] == 2
    assert found.summary()["replies"][f"{game} object"]["retries"] == 0
