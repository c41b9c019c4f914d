"""The estimate of balance, against sums done by hand and against the simulator."""

import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import teeter
from teeter.envs.games.domino_tower.offers import ACROSS, Offers
from teeter.envs.games.domino_tower.options import DominoTowerOptions
from teeter.envs.games.domino_tower.pieces import STICK, dominoes
from teeter.envs.games.domino_tower.survey import reaching, survey
from teeter.envs.geometry.rotations import yaw
from teeter.envs.geometry.structure import Structure

OPTIONS = DominoTowerOptions(storeys=3)
FLOOR = 0.063  # Of the top tunnel.
THROUGH = STICK.at((0, 0, FLOOR + 0.0075))


def post(x):
    return STICK.at((x, 0, FLOOR + 0.063), (0.5, -0.5, -0.5, -0.5))


def on_the_tower(*sticks):
    return {**dict(enumerate(sticks)), **dominoes(OPTIONS)}


def test_a_post_on_one_end_moves_the_load_half_way_there():
    seen = survey(Structure.of(on_the_tower(THROUGH, post(0.04))))
    assert seen.balance.centres[0] == pytest.approx([0.02, 0])
    assert seen.balance.margins == pytest.approx([0.024 - 0.02, 0.0075])
    assert reaching(seen.influence, 1, 0, (1.0, 0.04, 0.0)) == pytest.approx([1, 0.04, 0])
    assert reaching(seen.influence, 0, 1, (1.0, 0.0, 0.0)) == (0, 0, 0)


def test_two_posts_share_a_lintel_and_its_footing_spans_them():
    lintel = STICK.at((0, 0, FLOOR + 0.1185))
    seen = survey(Structure.of(on_the_tower(THROUGH, post(-0.04), post(0.04), lintel)))
    assert seen.balance.loads[:, 0] / STICK.mass == pytest.approx([4, 1.5, 1.5, 1])
    assert seen.balance.margins[3] == pytest.approx(0.0075)
    assert seen.supports[3] == {1, 2}


def test_a_forecast_is_the_balance_with_the_stick_there():
    structure = Structure.of(on_the_tower(THROUGH, post(-0.04)))
    spots = Offers(OPTIONS, {}).on(structure, 0, ACROSS)
    forecast = survey(structure).forecast(spots, spots.fits)
    for row, spot in enumerate(np.flatnonzero(spots.fits)):
        after = survey(structure.plus(Structure.of({2: spots.block(spot)})))
        assert after.balance.margins == pytest.approx([*forecast.margins[row], forecast.own[row]])


@settings(max_examples=25)
@given(st.floats(-0.012, 0.012), st.floats(0.034, 0.04), st.floats(-0.012, 0.012))
def test_a_clear_margin_foretells_what_the_simulator_does(depth, x, y):
    through = STICK.at((depth, 0, FLOOR + 0.0075))
    blocks = on_the_tower(through, STICK.at((x, y, FLOOR + 0.0225), yaw(math.pi / 2)))
    margin = survey(Structure.of(blocks)).balance.margins.min()
    assume(abs(margin) > 0.0005)
    assert teeter.stands(blocks.values()) == (margin > 0)
