import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import teeter
from teeter.envs.core import presenting
from teeter.envs.render.caption import captioned


def test_other_threads_draw_the_same_frame_and_can_close():
    env = teeter.make("jenga", levels=2, render_mode="rgb_array")
    env.reset(seed=0)
    first = env.render()
    with ThreadPoolExecutor(2) as threads:
        assert all((frame == first).all() for frame in threads.map(lambda _: env.render(), "ab"))
        threads.submit(env.close).result()
        threads.submit(env.render).result()
    assert (env.render() == first).all()
    env.close()


@pytest.mark.parametrize("letters", ["ëü", "жλ", "中文"])
def test_a_caption_tells_letters_apart_that_are_not_ascii(letters):
    env = teeter.make("jenga", levels=2)
    env.reset(seed=0)
    blank, view = np.zeros((240, 320, 3), np.uint8), presenting.view(env.match)
    one, other = (captioned(blank, view, "", [f"Zo{letter}"]) for letter in letters)
    assert (one != other).any()


def test_a_wrong_mujoco_gl_stops_only_what_draws(tmp_path):
    program = """
import os
from teeter.experiments.cli.app import main
assert main("eval jenga random --option levels=2 --games 1 --workers 1".split()) == 0
assert main("record jenga random --out a.mp4".split()) == 2
assert os.environ["MUJOCO_GL"] == "vulkan"
"""
    environment = {**os.environ, "MUJOCO_GL": "vulkan"}
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True
    )
    assert (done.returncode, done.stderr[:29]) == (0, b"teeter: MUJOCO_GL is 'vulkan'")
