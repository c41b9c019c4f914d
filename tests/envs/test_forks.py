"""Whatever the parent has loaded or drawn, a forked child works or says to use spawn."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
import os, sys, warnings
import gymnasium, torch, teeter
from own_networks import Flat

warnings.simplefilter("ignore")
torch.set_num_threads(2)
(torch.rand(600, 600) @ torch.rand(600, 600)).exp()  # Starts torch's threads.
drawn = teeter.make("agnej", render_mode="rgb_array")
drawn.reset(seed=0)
frame = drawn.render()
tiny = {"steps": 1, "games_per_update": 2, "options": {"max_turns": 2}, "network": Flat}
run = teeter.train("agnej", "run", **tiny)

games = gymnasium.make_vec(
    "teeter/agnej-v1", 2, "async", {"context": "fork"}, opponent=["trained", run], seat=1
)
for seed in range(3):
    games.reset(seed=seed)
games.close()

if (child := os.fork()) == 0:
    fresh = teeter.make("agnej", render_mode="rgb_array")
    fresh.reset(seed=0)
    print((drawn.render() == frame).all(), (fresh.render() == frame).all())
    try:
        teeter.train("agnej", "a", threads=2, **tiny)
    except (RuntimeError, ValueError) as error:
        print("spawn" in str(error))
    print(teeter.train("agnej", "b", **tiny).finished)
    drawn.close()
    sys.exit(7)
status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
print(status, (drawn.render() == frame).all(), torch.get_num_threads())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")
def test_a_child_plays_draws_and_trains_after_its_parent_used_threads_and_drew(tmp_path):
    plain = {name: value for name, value in os.environ.items() if "_NUM_THREADS" not in name}
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        cwd=tmp_path,
        env={**plain, "PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
        timeout=300,  # Only a hang takes this long.
    )
    assert (done.stdout.split(), done.stderr) == (["True"] * 4 + ["7", "True", "2"], "")
