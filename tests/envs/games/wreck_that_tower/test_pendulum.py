import copy
import math

import numpy as np
import pytest

from teeter import Block
from teeter.envs.games.wreck_that_tower.pendulum import (
    ARM,
    ARM_ID,
    BALL_ID,
    POISED,
    RADIUS,
    PendulumTable,
)
from teeter.envs.geometry.rotations import yaw
from teeter.envs.physics import rest
from teeter.envs.physics.modes import MODES
from teeter.envs.physics.scene import World

EAST, NORTH = np.array([1.0, 0, 0]), np.array([0, 1.0, 0])
BASE = Block((0.1, 0.1, 0.03), (0, 0, 0.015), mass=0.3)
BALL = 0.125
PLATE, ON_END, POST = (0.06, 0.03, 0.012), (0.06, 0.012, 0.06), (0.02, 0.02, 0.06)

each_mode = pytest.mark.parametrize("physics", ["quick", "full"])


def table_with(*sizes, physics="quick", ball=BALL, base=BASE):
    blocks, floor = {0: base}, 0.03
    for size in sizes:
        blocks[len(blocks)] = Block(size, (0, 0, floor + size[2] / 2))
        floor += size[2]
    table = PendulumTable(World(MODES[physics], plays_on=True), 0, np.random.default_rng(0), ball)
    assert not table.build(blocks).fallen
    return table


def test_the_ball_arrives_at_the_speed_of_a_free_fall_through_its_arm():
    with table_with().pull_back(EAST) as ball:
        assert ball.speed == 0
        ball.descend()
        assert ball.speed == pytest.approx(math.sqrt(2 * 9.81 * ARM), rel=0.005)


def test_the_blow_keeps_momentum_loses_energy_and_does_not_lift_the_base():
    with table_with().pull_back(EAST) as ball:
        ball.descend()
        before = ball.speed
        ball.strike()
        base = ball.scene.velocity[0]
        assert BALL * ball.speed - BASE.mass * base[0] == pytest.approx(BALL * before, rel=0.01)
        assert 0 < -base[0] - ball.speed < 0.5 * before
        assert abs(base[2]) < 0.01


def test_friction_slows_the_base_at_mu_g_after_the_blow():
    with table_with().pull_back(EAST) as ball:
        ball.descend()
        ball.strike()
        rest.run(ball.scene, 0.004)  # Until the ball has left it.
        before = ball.scene.velocity[0, 0]
        rest.run(ball.scene, 0.02)
        assert (ball.scene.velocity[0, 0] - before) / 0.02 == pytest.approx(0.4 * 9.81, rel=0.03)


def test_the_arm_is_set_up_wherever_the_base_stands():
    home, away = table_with(), table_with(base=BASE.at((0.3, -0.2, 0.015), yaw(0.7)))
    outward = np.array([math.cos(0.7), math.sin(0.7), 0])
    home.swing(EAST)
    away.swing(outward)
    slid = -home.structure.position[0, 0]
    assert 0.03 < slid < 0.06
    assert away.structure.position[0] == pytest.approx(
        (0.3, -0.2, 0.015) - slid * outward, abs=1e-4
    )


@each_mode
def test_nothing_falls_from_a_squat_tower_and_everything_from_a_slender_one(physics):
    assert not table_with(PLATE, PLATE, physics=physics).swing(EAST).fallen
    assert table_with(ON_END, ON_END, physics=physics).swing(NORTH).fallen == {1, 2}


@each_mode
def test_the_side_matters(physics):
    assert not table_with(ON_END, ON_END, physics=physics).swing(EAST).fallen


def test_a_light_ball_does_nothing():
    assert not table_with(POST, POST, ball=0.02).swing(EAST).fallen
    assert table_with(POST, POST).swing(EAST).fallen


def test_the_ball_never_strikes_a_block_that_reaches_over_its_path():
    table = table_with()
    table.build({0: BASE, 1: Block((0.1, 0.03, 0.03), (0.04, 0, 0.045))})
    with table.pull_back(EAST) as ball:
        ball.descend()
        ball.strike()
        assert ball.scene.velocity[0, 0] < -0.4
        assert ball.scene.velocity[1, :3] == pytest.approx([0, 0, 0], abs=0.02)


@pytest.mark.parametrize("ball", [0.03, BALL, 0.3])
@pytest.mark.parametrize("heading", [0, 0.7])
def test_the_ball_shoves_the_base_as_far_in_quick_as_mujocos_does(ball, heading):
    base, slid = BASE.at((0, 0, 0.015), yaw(heading)), []
    for physics in ("quick", "full"):
        table = table_with((0.09, 0.09, 0.01), physics=physics, ball=ball, base=base)
        table.swing(np.array([math.cos(heading), math.sin(heading), 0]))
        slid.append(table.structure.position[0, :2])
    assert np.linalg.norm(slid[0] - slid[1]) < 0.02 * np.linalg.norm(slid[1])


def test_a_film_follows_fallen_blocks_to_the_table_though_quick_does_not_wait():
    table = table_with(ON_END, ON_END, physics="quick")
    table.motions = []
    table.clear_away(table.swing(NORTH).fallen)
    swing, lift = ({a.id: a.poses for a in motion.actors} for motion in table.motions[:2])
    for block in (1, 2):
        assert swing[block][-1][2] < 0.04
        assert lift[block][0] == pytest.approx(swing[block][-1], abs=1e-4)


@each_mode
def test_a_film_shows_the_ball_fall_from_level_to_the_base_and_changes_nothing(physics):
    plain = table_with(POST, POST, physics=physics)
    filmed = copy.deepcopy(plain)
    filmed.motions = []
    assert filmed.swing(NORTH) == plain.swing(NORTH)
    assert np.array_equal(filmed.structure.pose, plain.structure.pose)
    (motion,) = filmed.motions
    paths = {actor.id: np.array(actor.poses)[:, :3] for actor in motion.actors}
    pivot = np.array([0, 0.05 + RADIUS, 0.015 + ARM])
    assert motion.times[:2] == [0, POISED]
    assert paths[BALL_ID][1] == pytest.approx(pivot + ARM * NORTH, abs=1e-4)
    assert np.linalg.norm(paths[BALL_ID] - pivot, axis=1) == pytest.approx(ARM, abs=1e-4)
    assert paths[BALL_ID][:, 2].min() == pytest.approx(0.015, abs=5e-4)
    assert paths[ARM_ID] == pytest.approx((pivot + paths[BALL_ID]) / 2, abs=1e-4)
