"""MuJoCo's callbacks belong to the whole process, and a user may have set them for a robot."""

import threading
from collections import Counter

import mujoco
import numpy as np
import pytest

import teeter
from teeter.envs.physics import mujoco_engine

NAMES = [name.removeprefix("set_") for name in dir(mujoco) if name.startswith("set_mjcb_")]


@pytest.fixture
def robot():
    model = mujoco.MjModel.from_xml_string(
        "<mujoco><worldbody><body><joint/><geom size='1'/></body></worldbody></mujoco>"
    )
    return model, mujoco.MjData(model)


@pytest.fixture
def calls(robot, monkeypatch):
    """Sets every callback, and counts its calls by thread. Our models are then compiled anew."""
    monkeypatch.setattr(mujoco_engine._idle, "engines", [])
    counted = Counter()

    def counting(name):
        return lambda *given: counted.update([(name, threading.current_thread().name)]) or 0

    theirs = {name: counting(name) for name in NAMES}
    for name, callback in theirs.items():
        getattr(mujoco, f"set_{name}")(callback)
    yield counted
    left = {name: getattr(mujoco, f"get_{name}")() for name in NAMES}
    for name in NAMES:
        getattr(mujoco, f"set_{name}")(None)
    assert left == theirs


def swing():
    env = teeter.make("wreck_that_tower", physics="full")
    env.reset(seed=0)
    table = env.match.table
    for number in (1, 2, 3):
        table.set_down({number: teeter.Block((0.03,) * 3, (0, 0, 0.015 + 0.03 * number))})
        assert not table.wait().fallen
    table.swing(np.array([1.0, 0, 0]))
    return table.structure.pose


def test_none_runs_in_our_physics_or_changes_it(request):
    without = swing()
    calls = request.getfixturevalue("calls")
    assert np.array_equal(swing(), without)
    assert not calls


def test_a_robot_in_another_thread_keeps_its_callbacks_meanwhile(robot, calls):
    mujoco.mj_step(*robot)
    in_one_step, steps = {name: count for (name, _), count in calls.items()}, 0
    assert {"mjcb_control", "mjcb_passive", "mjcb_time"} <= set(in_one_step)
    calls.clear()
    game = threading.Thread(target=swing)
    game.start()
    while game.is_alive():
        mujoco.mj_step(*robot)
        steps += 1
    here = threading.current_thread().name
    assert calls == {(name, here): count * steps for name, count in in_one_step.items()}
