"""The estimate of balance, against sums done by hand."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from teeter import Block
from teeter.envs.geometry.balance import Balance
from teeter.envs.geometry.block import TABLE
from teeter.envs.geometry.footings import (
    MAX_CORNERS,
    MAX_SIDES,
    moments_of,
    on_several,
    outline,
    shared_area,
    wrap,
)
from teeter.envs.geometry.footprints import footprint
from teeter.envs.geometry.loads import by_lever, joints_of, unit_loads
from teeter.envs.geometry.structure import Structure

CENTRES = (-0.05, 0, 0.0075), (0.05, 0, 0.0075), (0, 0, 0.0225), (0, 0.01, 0.0375)
BRIDGE = Structure.of({n: Block((0.075, 0.025, 0.015), at) for n, at in enumerate(CENTRES)})


def on_a_footprint(x, y, heading=0.0, is_round=False):
    """A kilogram on a footprint about (1, 2), with half sides of 3 and 1 or a radius of 3."""
    sides = np.empty((1, 4, 4))
    outline((1.0, 2.0, math.cos(heading), math.sin(heading), 3.0, 1.0), is_round, sides, 0, 0)
    return Balance(unit_loads(np.array([[x, y]])), sides)


def test_weight_passes_down_a_stack_and_divides_under_a_bridge():
    joints = joints_of(BRIDGE, {0: {TABLE}, 1: {TABLE}, 2: {0, 1}, 3: {2}})
    loads = by_lever(BRIDGE.solids, joints)
    assert loads[:, 0] == pytest.approx(0.019 * np.array([2, 2, 2, 1]))
    assert loads[2, 1:] / loads[2, 0] == pytest.approx([0, 0.005])


@pytest.mark.parametrize(
    ("legs", "margins"), [([0, 1], [0.0125, 0.0025]), ([1], [-0.0125, 0.0025])]
)
def test_a_bridge_bears_on_the_outline_around_what_it_shares_with_its_legs(legs, margins):
    sides = np.empty((2, MAX_SIDES, 4))
    for row in sides:
        on_several(footprint(BRIDGE.solids[2]), BRIDGE.solids, np.array(legs), row)
    found = Balance(unit_loads(np.array([[0, 0], [0.035, 0]])), sides).margins
    assert found == pytest.approx(margins)


def test_two_squares_at_45_degrees_share_an_octagon():
    corners, sides = np.empty((2 * MAX_CORNERS, 2)), np.empty((MAX_SIDES, 4))
    square, turned = ((0.0, 0.0, math.cos(a), math.sin(a), 1.0, 1.0) for a in (0, math.pi / 4))
    count = shared_area(square, turned, corners, 0)
    assert moments_of(corners, 0, count)[0] == pytest.approx([8 * (math.sqrt(2) - 1), 0, 0])
    wrap(corners, count, sides)
    assert sides[:9, 0] == pytest.approx([1] * 8 + [math.inf])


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
