import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from teeter import Block
from teeter.envs.geometry import rotations
from teeter.envs.geometry.clearance import UP, gaps, sweep
from teeter.envs.geometry.falling import fallen
from teeter.envs.geometry.landing import Miss, land
from teeter.envs.geometry.structure import EMPTY, Structure

JENGA = (0.075, 0.025, 0.015)
BASE = Block((0.2, 0.2, 0.01), (0, 0, 0.005))
lengths = st.floats(-0.006, 0.006)


def one(position, turn=(0, 0, 0)):
    return Structure.of({9: Block(JENGA, position, rotations.about(turn))})


def beside(*ys):
    return Structure.of({0: BASE} | {n + 1: Block(JENGA, (0, y, 0.0175)) for n, y in enumerate(ys)})


def test_a_miss_toward_a_neighbour_stops_there_and_keeps_its_other_part():
    landed = land(one((0, 0, 0.0175)), beside(0.026), EMPTY, Miss(0.002, 0.004))
    assert landed.position[0] == pytest.approx((0.002, 0.001, 0.0175), abs=5e-5)


def test_a_miss_away_from_a_neighbour_is_kept():
    landed = land(one((0, 0, 0.0175)), beside(0.026), EMPTY, Miss(0, -0.004, 0.02))
    assert (landed.position[0, 1], landed.heading[0]) == pytest.approx((-0.004, 0.02))


def test_a_block_that_misses_its_support_is_let_go_in_the_air():
    assert land(one((0.2, 0, 0.0175)), beside(), EMPTY, Miss()).position[0, 2] == 0.0175


def test_a_block_is_seated_squarely_on_a_tilted_support():
    support = Structure.of({0: BASE.at((0, 0, 0.05), rotations.about((0.02, 0, 0)))})
    assert land(one((0, 0, 0.0625)), support, EMPTY, Miss()).up == pytest.approx(
        support.up, abs=1e-5
    )


@given(lengths, lengths, st.floats(-0.1, 0.1), st.sampled_from([(0.0255,), (0.0255, -0.0255)]))
def test_no_miss_puts_a_block_inside_another_or_on_a_neighbour(x, y, heading, neighbours):
    standing = beside(*neighbours)
    landed = land(one((0, 0, 0.0175)), standing, EMPTY, Miss(x, y, heading))
    assert gaps(landed, standing)[0].min() >= 0
    assert landed.bottom[0] == pytest.approx(0.01, abs=1e-4)


def test_a_sweep_says_where_a_block_enters_and_leaves_another():
    enter, leave = sweep(one((0, 0, 0.1)), beside(0.03), -UP)
    assert enter == pytest.approx([0.0825, np.inf])
    assert leave == pytest.approx([0.1075, -np.inf])


@pytest.mark.parametrize(
    ("before", "after", "down"),
    [
        (one((0, 0, 0.1)), one((0.05, 0, 0.093), (0, 0, 1)), False),
        (one((0, 0, 0.1)), one((0, 0, 0.092)), True),
        (one((0, 0, 0.1)), one((0, 0, 0.1), (0.08, 0, 0)), False),
        (one((0, 0, 0.1)), one((0, 0, 0.1), (0.09, 0, 0)), True),
        (one((0, 0, 0.1)), one((0, 0, 0.1), (np.pi / 2, 0, 0)), True),
        (one((0, 0, 0.0075)), one((0.1, 0, 0.0075)), False),
        (one((0, 0, 0.0125)), one((0, 0, 0.0075)), True),
    ],
)
def test_a_block_has_fallen_if_it_drops_leans_or_comes_to_touch_the_table(before, after, down):
    assert fallen(before, after).tolist() == [down]
