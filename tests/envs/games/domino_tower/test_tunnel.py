"""Pushing a block in between walls."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teeter.envs.games.domino_tower.tunnel import MujocoTunnelTable
from teeter.envs.geometry.block import Block
from teeter.envs.geometry.clearance import gaps
from teeter.envs.physics import mujoco_table
from teeter.envs.physics.hand import Hand
from teeter.envs.physics.laws import COARSE, FINE
from teeter.envs.physics.modes import MODES
from teeter.envs.physics.scene import World

# A floor, two walls 33 mm apart, and a roof.
TUNNEL = {
    1: Block((0.048, 0.048, 0.01), (0, 0, 0.005)),
    2: Block((0.048, 0.0075, 0.024), (0, -0.02025, 0.022)),
    3: Block((0.048, 0.0075, 0.024), (0, 0.02025, 0.022)),
    4: Block((0.048, 0.048, 0.0075), (0, 0, 0.03775)),
}
OUTSIDE = np.array([0.1, 0, 0])


def stick(x=0.0, y=0.0):
    return Block((0.096, 0.015, 0.015), (x, y, 0.0175))


def table(hand_error=0.0, seed=0, physics="quick", extra=None):
    built = MujocoTunnelTable(World(MODES[physics]), hand_error, np.random.default_rng(seed))
    assert not built.build({**TUNNEL, **(extra or {})}).fallen
    return built


@pytest.mark.parametrize("physics", ["quick", "full"])
@pytest.mark.parametrize(("depth", "falls"), [(0, False), (0.023, False), (0.025, True)])
def test_a_block_stays_while_its_centre_is_over_the_floor(physics, depth, falls):
    built = table(physics=physics)
    built.push_in(0, stick(depth), OUTSIDE)
    assert built.structure.block(0).position == pytest.approx(stick(depth).position, abs=1e-4)
    assert (0 in built.wait().fallen) == falls


@settings(max_examples=40)
@given(st.integers(0, 1000), st.sampled_from([-0.0085, 0, 0.0085]), st.floats(0, 0.01))
def test_the_walls_guide_any_miss(seed, lane, hand_error):
    built = table(hand_error, seed)
    walls = built.structure
    built.push_in(0, stick(y=lane), OUTSIDE)
    assert gaps(built.structure.only([0]), walls)[0].min() >= 0
    assert abs(built.structure.block(0).position[1]) < 0.016
    assert np.array_equal(built.structure.without([0]).pose, walls.pose)


def test_the_walls_stop_a_miss_toward_them_but_not_one_along_them():
    places = []
    for seed in range(60):
        built = table(0.0015, seed)
        built.push_in(0, stick(y=0.0085), OUTSIDE)
        places.append(built.structure.block(0).position)
    x, y, _ = np.array(places).T
    assert 0.001 < x.std() < 0.002
    assert y.min() < 0.007 < y.max() < 0.00901


def test_a_post_beside_the_way_in_guides_the_block_too():
    beside = {5: Block((0.015, 0.015, 0.05), (0.08, 0.0155, 0.025))}
    for seed in range(20):
        built = table(0.003, seed, extra=beside)
        built.push_in(0, stick(), OUTSIDE)
        pushed = built.structure.only([0])
        passing = pushed.shifted(pushed.lengthwise[0] * 0.08)
        assert gaps(passing, built.structure.only([5]))[0][0] > -1e-4


def test_a_video_shows_the_block_coming_from_the_side():
    built = table()
    built.motions = []
    built.push_in(0, stick(), OUTSIDE)
    (actor,) = (actor for actor in built.motions[0].actors if actor.id == 0)
    assert np.subtract(actor.poses[0], actor.poses[-1])[:3] == pytest.approx(OUTSIDE, abs=1e-4)


@pytest.mark.parametrize(("close_call", "last"), [(1e-6, FINE), (1.0, COARSE)])
def test_quick_makes_a_nudge_again_in_fine_steps_if_it_was_close(close_call, last, monkeypatch):
    post = Block((0.015, 0.015, 0.096), (0.1, 0, 0.048))
    quick, steps, move_to = table(extra={5: post}), [], Hand.move_to
    monkeypatch.setattr(mujoco_table, "CLOSE_CALL", close_call)
    monkeypatch.setattr(Hand, "move_to", lambda *call: steps.append(call[2]) or move_to(*call))
    quick.nudge(5, np.array([0.0, 1.0, 0.0]))
    assert (steps[0], steps[-1]) == (COARSE, last)
    assert quick.world.mode == MODES["quick"]
