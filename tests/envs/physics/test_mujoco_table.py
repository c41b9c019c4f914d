import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import teeter
from teeter import Block
from teeter.envs.geometry.block import TABLE
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics.modes import MODES
from teeter.envs.physics.mujoco_table import MujocoTable
from teeter.envs.physics.scene import World
from teeter.envs.physics.wait import Wait

JENGA, WEIGHT = (0.075, 0.025, 0.015), 0.019 * 9.81
X = np.array([1.0, 0, 0])


def flat(x, level):
    return Block(JENGA, (x, 0, 0.0075 + 0.015 * level))


def stored(name):
    with np.load(Path(__file__).with_name(name)) as arrays:
        return Structure(**arrays)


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


@pytest.mark.parametrize("light", [0.001, 0.0101, 0.05])
def test_a_light_plate_does_not_sink_under_many_heavy_ones(table, light):
    masses = [light] + [0.5] * 20
    plates = [
        Block((0.06, 0.06, 0.005), (0, 0, 0.0325 + 0.005 * n), mass=mass)
        for n, mass in enumerate(masses)
    ]
    base = Block((0.1, 0.1, 0.03), (0, 0, 0.015), mass=0.3)
    assert not table.build(dict(enumerate([base, *plates]))).fallen
    assert table.structure.bottom[1] == pytest.approx(0.03, abs=5e-5)


@pytest.mark.parametrize("plays_on", [False, True])
def test_a_column_that_takes_longer_than_the_wait_to_buckle_is_not_handed_on(table, plays_on):
    table.world = replace(table.world, wait=2.0, plays_on=plays_on)
    on_end = [Block((0.015, 0.025, 0.075), (1e-7 * n, 0, 0.075 * (n + 0.5))) for n in range(22)]
    table.structure = Structure.of(dict(enumerate(on_end)))
    assert table.wait().fallen


def test_a_post_on_a_knife_edge_is_not_at_rest_because_a_neighbour_props_it(table):
    """The last position of a game of the domino tower. The post slips off in half a second."""
    table.structure = stored("propped_post.npz")
    assert table.wait().fallen == {22}


def test_a_column_that_is_stiff_the_way_it_settles_but_buckles_across_is_not_at_rest(table):
    """From Agnej: 20 blocks on end, which turn as they rise."""
    table.structure = stored("twisted_column.npz")
    assert table.wait().fallen


@pytest.mark.parametrize(
    ("game", "seed"), [("domino_tower", 14), ("domino_tower", 19), ("jenga", 3), ("jenga", 5)]
)
def test_a_block_that_is_pushed_against_a_neighbour_is_proved_to_rest(game, seed, monkeypatch):
    """These random games have such moves. A rehearsal of the wait costs fifty times as much."""
    rehearsals, env = [], teeter.make(game)
    monkeypatch.setattr(Wait, "_rehearse", lambda wait: rehearsals.append(wait))
    env.reset(seed=seed)
    agent = teeter.agents.load("random", env, seed)
    while not env.match.is_over:
        env.step(agent.act(env.last()[0]))
    assert not rehearsals
