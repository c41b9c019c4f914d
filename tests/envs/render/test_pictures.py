import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import teeter
from teeter.envs.core import presenting
from teeter.envs.render.caption import Caption, captioned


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
    one, other = (captioned(blank, Caption.of(view, "", [f"Zo{letter}"])) for letter in letters)
    assert (one != other).any()


def test_a_wrong_mujoco_gl_stops_neither_games_nor_videos(tmp_path):
    program = """
import os, sys
from teeter.experiments.cli.app import main
assert main("record jenga random --option levels=2 --size 64x64 --out a.mp4".split()) == 0
assert os.environ["MUJOCO_GL"] == "vulkan" and "OpenGL" not in sys.modules
"""
    environment = {**os.environ, "MUJOCO_GL": "vulkan"}
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, check=True)
