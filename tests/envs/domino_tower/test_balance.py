"""The estimate of balance, against sums done by hand and against the simulator."""

import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import teeter
from teeter.envs.core.rotations import yaw
from teeter.envs.core.structure import Structure
from teeter.envs.domino_tower.balance import balance
from teeter.envs.domino_tower.footing import footings
from teeter.envs.domino_tower.offers import ACROSS, Offers
from teeter.envs.domino_tower.options import DominoTowerOptions
from teeter.envs.domino_tower.pieces import STICK, dominoes

OPTIONS = DominoTowerOptions(storeys=3)
FLOOR = 0.063  # Of the top tunnel.
THROUGH = STICK.at((0, 0, FLOOR + 0.0075))


def post(x):
    return STICK.at((x, 0, FLOOR + 0.063), (0.5, -0.5, -0.5, -0.5))


def on_the_tower(*sticks):
    return {**dict(enumerate(sticks)), **dominoes(OPTIONS)}


def test_two_squares_at_45_degrees_share_an_octagon():
    squares = np.array([[0, 0, 0, 1, 1], [0, 0, math.pi / 4, 1, 1]])
    moments, outlines = footings(squares[:1], squares[1:], np.ones((1, 1), bool))
    assert moments[0, 0, 0] == pytest.approx([8 * (math.sqrt(2) - 1), 0, 0])
    assert len(np.unique(outlines[0].round(9), axis=0)) == 8
    assert outlines[0, :, 0] == pytest.approx(1)


def test_a_post_on_one_end_moves_the_load_half_way_there():
    seen = balance(Structure.of(on_the_tower(THROUGH, post(0.04))))
    assert seen.centres[0] == pytest.approx([0.02, 0])
    assert seen.margins == pytest.approx([0.024 - 0.02, 0.0075])
    assert seen.margins_without()[1, 0] == pytest.approx(0.0075)


def test_two_posts_share_a_lintel_and_its_footing_spans_them():
    lintel = STICK.at((0, 0, FLOOR + 0.1185))
    seen = balance(Structure.of(on_the_tower(THROUGH, post(-0.04), post(0.04), lintel)))
    assert seen.loads[:, 0] / STICK.mass == pytest.approx([4, 1.5, 1.5, 1])
    assert seen.margins[3] == pytest.approx(0.0075)
    assert seen.supports[3] == {1, 2}


def test_a_forecast_is_the_balance_with_the_stick_there():
    structure = Structure.of(on_the_tower(THROUGH, post(-0.04)))
    spots = Offers(OPTIONS, {}).on(structure, 0, ACROSS)
    forecast = balance(structure).forecast(spots, spots.fits)
    for row, spot in enumerate(np.flatnonzero(spots.fits)):
        after = balance(structure.plus(Structure.of({2: spots.block(spot)})))
        assert after.margins == pytest.approx([*forecast.margins[row], forecast.own[row]])


@settings(max_examples=25)
@given(st.floats(-0.012, 0.012), st.floats(0.034, 0.04), st.floats(-0.012, 0.012))
def test_a_clear_margin_foretells_what_the_simulator_does(depth, x, y):
    through = STICK.at((depth, 0, FLOOR + 0.0075))
    blocks = on_the_tower(through, STICK.at((x, y, FLOOR + 0.0225), yaw(math.pi / 2)))
    margin = balance(Structure.of(blocks)).margins.min()
    assume(abs(margin) > 0.0005)
    assert teeter.stands(blocks.values()) == (margin > 0)
