"""The estimate of balance, against sums done by hand."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from teeter import Block
from teeter.envs.geometry.balance import Balance
from teeter.envs.geometry.block import TABLE
from teeter.envs.geometry.footings import outlines, shared_areas, span
from teeter.envs.geometry.loads import by_lever, rows_under, unit_loads
from teeter.envs.geometry.structure import Structure

CENTRES = (-0.05, 0, 0.0075), (0.05, 0, 0.0075), (0, 0, 0.0225), (0, 0.01, 0.0375)
BRIDGE = Structure.of({n: Block((0.075, 0.025, 0.015), at) for n, at in enumerate(CENTRES)})


def on_a_footprint(x, y, heading=0.0, is_round=False):
    """A kilogram on a footprint about (1, 2), with half sides of 3 and 1 or a radius of 3."""
    sides = outlines(np.array([[1, 2, heading, 3, 1.0]]), np.array([is_round]))
    return Balance(unit_loads(np.array([[x, y]])), sides)


def test_weight_passes_down_a_stack_and_divides_under_a_bridge():
    loads = by_lever(BRIDGE, rows_under(BRIDGE, {0: {TABLE}, 1: {TABLE}, 2: {0, 1}, 3: {2}}))
    assert loads[:, 0] == pytest.approx(0.019 * np.array([2, 2, 2, 1]))
    assert loads[2, 1:] / loads[2, 0] == pytest.approx([0, 0.005])


def test_a_bridge_bears_on_the_span_of_its_legs():
    assert span(BRIDGE, 2, np.array([0, 1])) == pytest.approx([0, 0, 0, 0.0375, 0.0125])
    assert span(BRIDGE, 2, np.array([1])) == pytest.approx([0.025, 0, 0, 0.0125, 0.0125])


def test_two_squares_at_45_degrees_share_an_octagon():
    squares = np.array([[0, 0, 0, 1, 1], [0, 0, math.pi / 4, 1, 1]])
    moments, outlines = shared_areas(squares[:1], squares[1:], np.ones((1, 1), bool))
    assert moments[0, 0, 0] == pytest.approx([8 * (math.sqrt(2) - 1), 0, 0])
    assert len(np.unique(outlines[0].round(9), axis=0)) == 8
    assert outlines[0, :, 0] == pytest.approx(1)


@pytest.mark.parametrize(
    ("balance", "margin"),
    [
        (lambda: on_a_footprint(3.5, 2), 0.5),
        (lambda: on_a_footprint(3.5, 2, heading=math.pi / 2), -1.5),
        (lambda: on_a_footprint(4, 6, is_round=True), -2),
    ],
)
def test_a_margin_is_how_far_inside_its_footing_a_load_bears(balance, margin):
    assert balance().margins == pytest.approx([margin])


def test_an_equal_load_moves_the_bearing_half_way_to_it():
    added = unit_loads(np.array([[[7.0, 2]], [[1, 5]]]))
    assert on_a_footprint(1, 2).margins_with(added).ravel() == pytest.approx([0, -0.5])


@given(st.floats(-4, 4), st.floats(-4, 4), st.booleans(), st.floats(-0.7, 0.7))
def test_a_load_that_uses_up_its_room_is_on_the_edge(heading, angle, is_round, offset):
    way = np.array([math.cos(angle), math.sin(angle)])
    [room] = on_a_footprint(1 + offset, 2, heading, is_round).room(way)
    moved = on_a_footprint(*(1 + offset, 2) + room * way, heading, is_round)
    assert room > 0
    assert moved.margins == pytest.approx([0], abs=1e-9)
