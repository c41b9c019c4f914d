import copy
from dataclasses import replace

import numpy as np
import pytest

from teeter.envs.games.agnej import carry as carrying
from teeter.envs.games.agnej.carry import CarryTable, Route
from teeter.envs.games.agnej.offers import PIECE
from teeter.envs.geometry import rotations
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics.hand import SPEED
from teeter.envs.physics.laws import FINE
from teeter.envs.physics.modes import MODES
from teeter.envs.physics.scene import World
from teeter.experiments.studies.agnej import bridge, carry, stack

EAST = np.array([1.0, 0.0, 0.0])
each_mode = pytest.mark.parametrize("physics", ["quick", "full"])


def table_of(physics, *places):
    """Flat blocks, each given by its x in millimetres and its level."""
    table = CarryTable(World(MODES[physics]), 0, np.random.default_rng(0))
    blocks = [PIECE.at((x / 1000, 0, 0.015 * (level + 0.5))) for x, level in places]
    assert not table.build(dict(enumerate(blocks))).fallen
    return table


def arrivals(riders, carries):
    return sum(carry(stack(riders, n), 0, n % 8) == "arrive" for n in range(carries))


@each_mode
def test_riders_arrive_and_leave_the_table_with_the_block(physics):
    table = table_of(physics, (0, 0), (0, 1), (0, 2), (0, 3))
    report, riders = table.carry_out(1, {2, 3}, EAST, 0.2)
    assert (report.fallen, report.stuck, riders) == (set(), False, {2, 3})
    assert table.structure.ids.tolist() == list(table.supports) == [0]


@each_mode
def test_the_last_block_leaves_an_empty_table(physics):
    table = table_of(physics, (0, 0))
    assert carry(table, 0, 0) == "arrive"
    assert (len(table.structure), table.supports) == (0, {})


def test_the_odds_fall_with_the_load():
    assert arrivals(2, 20) == 20
    assert 17 <= arrivals(10, 40) <= 31
    assert arrivals(20, 20) < 5


def test_it_is_the_tilt_that_loses_riders(monkeypatch):
    monkeypatch.setattr(carrying, "TILT", 0)
    assert arrivals(16, 6) == 6


@each_mode
def test_lifting_one_leg_of_a_bridge_brings_it_down(physics):
    assert {carry(bridge(n, physics=physics), 0, 2 * n) for n in range(4)} == {"fall"}


@each_mode
def test_taking_a_counterweight_brings_down_what_it_held(physics):
    table = table_of(physics, (0, 0), (45, 1), (15, 2))
    report, _ = table.carry_out(2, (), -EAST, 0.2)
    assert report.fallen == {1}


@each_mode
@pytest.mark.parametrize(("way", "end"), [(0, "fall"), (4, "arrive")])
def test_a_load_knocks_over_what_stands_in_its_way(physics, way, end):
    table = table_of(physics, (0, 0), *((100, level) for level in range(5)))
    assert carry(table, 0, way) == end


@each_mode
def test_a_load_passes_over_a_low_block(physics):
    assert carry(table_of(physics, (0, 0), (0, 1), (100, 0)), 0, 0) == "arrive"


def test_a_load_too_heavy_for_the_grip_is_dropped():
    table = table_of("quick", *((0, level) for level in range(34)))
    assert carry(table, 0, 0) == "drop"


def test_a_load_too_far_off_centre_for_the_grip_is_dropped(monkeypatch):
    monkeypatch.setattr(carrying, "TILT", 0)
    for x, end in ((0, "arrive"), (32, "drop")):
        table = table_of("quick", (0, 0), *((x, level) for level in range(1, 20)))
        assert carry(table, 0, 2) == end


def test_quick_and_full_agree_on_ten_riders():
    agreed = 0
    for number in range(10):
        quick = stack(10, number)
        full = copy.deepcopy(quick)
        full.world = replace(full.world, mode=MODES["full"])
        agreed += carry(quick, 0, number % 8) == carry(full, 0, number % 8)
    assert agreed >= 9


@pytest.mark.parametrize("seed", range(5))
def test_the_hand_keeps_a_block_width_clear_and_to_its_speed_and_ends_level(seed):
    route = Route.draw(0.3 * EAST, 6.0, 9.81, np.random.default_rng(seed))
    start = Structure.of({0: PIECE.at((0, 0, 0.0075), rotations.yaw(seed))})
    poses = route.poses(start.pose[0])
    travelling = poses[route.shift[:, 0] > 0]
    assert start.where(np.zeros(len(travelling), int)).at(travelling).lowest.min() >= 0.025
    assert np.linalg.norm(np.diff(route.shift, axis=0), axis=1).max() <= SPEED * FINE * 1.001
    assert route.tilt[-1] == pytest.approx([1, 0, 0, 0])


@pytest.mark.parametrize(
    ("riders", "end"), [(0, "arrive"), (3, "arrive"), (12, "fall"), (20, "drop")]
)
def test_the_film_shows_the_carry_among_all_the_blocks_and_changes_nothing(riders, end):
    plain = table_of("quick", *((0, level) for level in range(riders + 1)), (-120, 0))
    plain.rng = np.random.default_rng(3)
    filmed = copy.deepcopy(plain)
    filmed.motions = []
    assert carry(plain, 0, 0) == carry(filmed, 0, 0) == end
    assert np.array_equal(plain.structure.pose, filmed.structure.pose)
    shown = {actor.id: actor for actor in filmed.motions[0].actors}
    assert (sorted(shown), filmed.motions[0].held) == (list(range(riders + 2)), [0])
    assert shown[0].poses[-1][2] > 0.025
