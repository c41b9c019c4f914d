from contextlib import nullcontext

import numpy as np
import pytest

from teeter import Block
from teeter.envs.errors import SimulationError
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics import mujoco_engine, rest, stack_engine
from teeter.envs.physics.laws import COARSE, FINE, LONG
from teeter.envs.physics.scene import Scene, World
from teeter.envs.physics.self_check import check_mujoco


def in_the_air(height):
    return Scene(Structure.of({0: Block((0.02,) * 3, (0, 0, height))}), World())


def test_a_second_scene_leaves_the_first_ones_blocks_alone():
    with in_the_air(1) as first, in_the_air(2) as second:
        rest.run(second, 0.1)
        assert first.pose[0, 2] == 1
        assert second.pose[0, 2] == pytest.approx(2 - 9.81 * 0.1**2 / 2, abs=0.002)


def test_an_engine_goes_to_the_next_scene_and_keeps_nothing_of_the_last():
    with in_the_air(1) as first:
        engine = first.engine
        rest.run(first, 0.1)
    with in_the_air(2) as second:
        assert second.engine is engine
        assert (second.time, np.abs(second.velocity).max()) == (0, 0)
        with pytest.raises(AttributeError):
            _ = first.structure


def test_a_scene_goes_on_in_the_other_engine_from_where_it_was():
    with in_the_air(1) as whole, in_the_air(1) as handed:
        for compiled in (True, False, True):
            handed.hand_over(compiled)
            rest.run(handed, 0.05)
        rest.run(whole, 0.15)
        assert handed.time == pytest.approx(whole.time)
        assert handed.pose == pytest.approx(whole.pose, abs=1e-9)


def test_mujoco_takes_a_step_that_the_compiled_solver_cannot_solve(monkeypatch):
    monkeypatch.setattr(stack_engine, "TOLERANCE", 0.0)
    with Scene(
        Structure.of({0: Block((0.02,) * 3, (0, 0, 0.01))}), World(), compiled=True
    ) as scene:
        scene.step(FINE, times=5)
        assert (scene.compiled, scene.time) == (False, pytest.approx(5 * FINE))


@pytest.mark.parametrize("islands", [1, 20, 30])
def test_a_solve_that_does_not_converge_is_an_error_in_any_island(islands, monkeypatch):
    """Lone cubes are solved in a few iterations. The jumble after them needs many more."""
    cubes = [Block((0.02,) * 3, (0.1 * n, 1, 0.01)) for n in range(islands - 1)]
    jumble = [Block((0.075, 0.025, 0.015), (0, 0, 0.0075 + 0.015 * n)) for n in range(10)]
    for blocks, fails in ((cubes, False), (cubes + jumble, True)):
        with Scene(Structure.of(dict(enumerate(blocks))), World()) as scene:
            monkeypatch.setattr(scene.engine.model.opt, "iterations", 4)
            scene.velocity[len(cubes) :] = np.random.default_rng(0).normal(0, 0.1, (10 * fails, 6))
            with pytest.raises(SimulationError, match="converge") if fails else nullcontext():
                scene.step(COARSE)


@pytest.mark.parametrize("field", ["gap", "frame"])
def test_a_mujoco_that_reads_our_contacts_otherwise_is_refused(field, monkeypatch):
    def garbled(found, geom, gap, position, frame, solimp):
        hand_over(found, geom, gap, position, frame, solimp)
        if field == "gap":
            gap[: len(found)] *= 2
        else:
            frame[: len(found), 3:] = 0

    hand_over = mujoco_engine._hand_over
    monkeypatch.setattr(mujoco_engine, "_hand_over", garbled)
    check_mujoco.cache_clear()
    with pytest.raises(RuntimeError, match="does not rest and slide as it should in MuJoCo"):
        in_the_air(1)


def test_a_fatal_error_of_mujocos_is_a_runtime_error(monkeypatch):
    monkeypatch.setattr(mujoco_engine._idle, "engines", [])
    with in_the_air(0.01) as scene:
        scene.engine.model.opt.solver = 9
        with pytest.raises(RuntimeError, match="MuJoCo could not take a step"):
            scene.step(FINE)


@pytest.mark.parametrize("dt", [FINE, COARSE, LONG])
@pytest.mark.parametrize("compiled", [False, True])
def test_a_stack_on_a_slope_does_not_creep(dt, compiled):
    stack = [Block((0.075, 0.025, 0.015), (0, 0, 0.0075 + 0.015 * n)) for n in range(6)]
    with Scene(Structure.of(dict(enumerate(stack))), World(slope=0.1), compiled=compiled) as scene:
        places = []
        for _ in range(2):
            for _ in range(round(0.4 / dt)):
                scene.step(dt)
            places.append(scene.pose[-1, 0])
    assert abs(places[1] - places[0]) / 0.4 < 1e-5
