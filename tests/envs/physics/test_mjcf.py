import dataclasses

import mujoco
import numpy as np
import pytest
from playing import actions, small

import teeter


def furthest_move(text, seconds):
    """In metres, as stock MuJoCo simulates it."""
    model = mujoco.MjModel.from_xml_string(text)
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, round(seconds / model.opt.timestep))
    return np.abs(data.qpos - model.qpos0).reshape(-1, 7)[:, :3].max()


@pytest.mark.parametrize("game", teeter.GAMES)
def test_a_position_that_stands_has_the_same_blocks_and_stands_in_stock_mujoco(game):
    env = small(game, max_turns=4)
    env.reset(seed=0)
    for action in actions(env, daring=0):
        env.step(action)
    assert env.infos["player_0"]["outcome"] == "max_turns"
    model, blocks = mujoco.MjModel.from_xml_string(env.to_mjcf()), env.blocks()
    assert np.allclose(model.qpos0.reshape(-1, 7), [b.position + b.quaternion for b in blocks])
    assert np.allclose(model.body_mass[1:], [block.mass for block in blocks])
    assert furthest_move(env.to_mjcf(), 2) < 5e-4


def test_a_tower_on_one_side_block_falls_in_stock_mujoco_and_on_the_middle_one_stands():
    env = teeter.single_seat("jenga", seat=0, levels=4)
    env.reset(seed=0)
    table, whole = env.aec.match.table, env.aec.match.table.structure
    table.structure = whole.without([3, 4])
    assert furthest_move(env.to_mjcf(), 1) > 0.01
    table.structure = whole.without([3, 5])
    assert furthest_move(env.to_mjcf(), 1) < 1e-3


def test_the_model_has_the_tables_friction_and_gravity_even_when_it_is_bare():
    env = teeter.make("agnej", gravity=1.6)
    env.reset(seed=0)
    table = env.match.table
    table.world = dataclasses.replace(table.world, friction=0.25)
    model = mujoco.MjModel.from_xml_string(env.to_mjcf())
    assert (model.geom_friction[:, 0].tolist(), model.opt.gravity[2]) == ([0.25], -1.6)
