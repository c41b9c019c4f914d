import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from teeter import Block
from teeter.envs.geometry import rotations
from teeter.envs.geometry.block import TABLE
from teeter.envs.geometry.clearance import gaps
from teeter.envs.geometry.nudging import NUDGES, open_nudges
from teeter.envs.geometry.placements import Placer, Posture, Stance, grid
from teeter.envs.geometry.structure import Structure

JENGA = (0.075, 0.025, 0.015)
PIECE = Block(JENGA, (0, 0, 0))
FLAT = Stance(Posture.FLAT)


class Along(Placer):
    stances = tuple(Stance(posture, turn) for posture in Posture for turn in (0, math.pi / 2))

    def offsets(self, target, piece):
        return grid([-0.05, 0, 0.05, 0.1], [0])


def standing(*centres):
    return Structure.of({n: Block(JENGA, centre) for n, centre in enumerate(centres)})


@given(st.permutations(JENGA), st.sampled_from(Along.stances), st.floats(-3, 3))
def test_a_piece_lies_on_its_target_in_the_stance_asked_for(size, stance, heading):
    structure = Structure.of({0: Block(JENGA, (0.1, 0, 0.0075), rotations.yaw(heading))})
    spots = Along().spots(structure, Block(size, (0, 0, 0)), stance, 0)
    laid = Structure.of({1: spots.block(1)})
    assert 2 * laid.half[0, 2] == sorted(JENGA)[stance.posture]
    assert math.sin(laid.heading[0] - heading - stance.turn) == pytest.approx(0, abs=1e-9)
    assert gaps(laid, structure)[0] == pytest.approx([0], abs=1e-9)


def test_a_spot_must_rest_on_its_target_but_may_overhang_or_bridge():
    spots = Along().spots(standing((0, 0, 0.0075), (0.1, 0, 0.0075)), PIECE, FLAT, 0)
    assert spots.fits.tolist() == [True, True, True, False]
    assert spots.rests_on[2].tolist() == [True, True]


def test_a_spot_does_not_fit_where_another_block_is():
    structure = standing((0, 0, 0.0075), (0.024, 0, 0.0225))
    assert Along().spots(structure, PIECE, FLAT, 0).fits.tolist() == [False] * 4
    assert Along().spots(structure, PIECE, FLAT, 1).fits.tolist() == [True] * 3 + [False]
    assert Along().spots(structure, PIECE, FLAT, TABLE).fits.tolist() == [False] * 3 + [True]


@pytest.mark.parametrize(
    ("size", "shape", "count"),
    [
        (JENGA, "box", 6),
        ((0.06, 0.02, 0.02), "box", 3),
        ((0.03, 0.03, 0.03), "box", 1),
        ((0.03, 0.03, 0.05), "cylinder", 1),
    ],
)
def test_stances_that_look_alike_are_offered_once(size, shape, count):
    assert len(Along().distinct_stances(Block(size, (0, 0, 0), shape=shape))) == count


def test_a_face_that_a_neighbour_covers_cannot_be_nudged():
    nudges = open_nudges(standing((0, 0, 0.0075), (0, 0.026, 0.0075)))
    closed = [(NUDGES[way], row) for way, row in zip(*(~nudges).nonzero(), strict=True)]
    assert closed == [("nudge_left", 1), ("nudge_right", 0)]
