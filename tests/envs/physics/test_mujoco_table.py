import pickle

import numpy as np
import pytest

from teeter import Block
from teeter.envs.geometry.block import TABLE
from teeter.envs.physics.modes import MODES
from teeter.envs.physics.mujoco_table import MujocoTable
from teeter.envs.physics.scene import World

JENGA, WEIGHT = (0.075, 0.025, 0.015), 0.019 * 9.81
X = np.array([1.0, 0, 0])


def flat(x, level):
    return Block(JENGA, (x, 0, 0.0075 + 0.015 * level))


@pytest.fixture(params=["quick", "full"])
def table(request):
    table = MujocoTable(World(MODES[request.param]), 0.0, np.random.default_rng(0))
    table.build({0: flat(0, 0), 1: flat(0, 1)})
    return table


def test_it_knows_what_rests_on_what_and_what_would_slide_it(table):
    assert table.supports == {0: {TABLE}, 1: {0}}
    assert table.resistance == pytest.approx({0: 0.4 * 3 * WEIGHT, 1: 0.4 * WEIGHT}, rel=0.02)


def test_a_block_set_down_over_the_edge_falls_and_the_others_stay(table):
    table.set_down({2: flat(0.045, 2)})
    assert table.wait().fallen == {2}


def test_a_nudge_takes_the_riders_along(table):
    assert not table.nudge(0, X).fallen
    assert table.structure.position[:, 0] == pytest.approx([0.005, 0.005], abs=2e-4)


def test_clearing_away_a_support_drops_its_load(table):
    assert table.clear_away([0]).fallen == {1}


def test_the_hand_misses_by_its_error():
    table = MujocoTable(World(), 0.0015, np.random.default_rng(0))
    misses = []
    for _ in range(300):
        table.structure = table.structure.without([0])
        table.set_down({0: flat(0, 0)})
        misses.append(
            [*table.structure.position[0, :2] * 1000, np.degrees(table.structure.heading[0])]
        )
    assert np.std(misses, axis=0) == pytest.approx([1.5] * 3, rel=0.15)


def test_a_filmed_collapse_is_played_out_to_the_table(table):
    table.motions = []
    table.set_down({2: flat(0.07, 2)})
    table.wait()
    assert table.motions[-1].actors[2].poses[-1][2] < 0.03 < table.structure.position[2, 2] + 0.005


def test_it_is_small_plain_data(table):
    assert len(pickle.dumps(table)) < 3000
