"""Each rule from a concrete position, on a table without physics. Lengths are in millimetres."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from refereeing import Moves
from scripted_table import ScriptedTable

from teeter.envs.core.progress import Progress
from teeter.envs.games.domino_tower import rules
from teeter.envs.games.domino_tower.offers import ACROSS, ALONG, STANCES, UPRIGHT
from teeter.envs.games.domino_tower.options import DominoTowerOptions
from teeter.envs.games.domino_tower.pieces import STICK, dominoes, roof, sticks
from teeter.envs.games.domino_tower.spec import SPEC
from teeter.envs.games.domino_tower.survey import survey
from teeter.envs.geometry.clearance import gaps
from teeter.envs.geometry.placements import Posture, Stance
from teeter.envs.geometry.rotations import compose, yaw
from teeter.envs.geometry.structure import Structure
from teeter.envs.spaces.layout import Move

MOVES = Moves(SPEC)


def lying(x, y, floor, heading=0):
    return STICK.at(np.array([x, y, floor + 7.5]) / 1000, yaw(math.radians(heading)))


def post(x, y, floor):
    return STICK.at(np.array([x, y, floor + 48]) / 1000, (0.5, -0.5, -0.5, -0.5))


LOWER, UPPER = lying(0, -8.5, 126), lying(0, 8.5, 157.5)
# Stick 0 is in the upper tunnel, 1 and 2 are posts on its ends, and 3 is their lintel.
ARCH = [lying(0, 0, 157.5), post(-40, 0, 172.5), post(40, 0, 172.5), lying(0, 0, 268.5)]
# The arch, with sticks 4 and 5 across its lintel.
CROSSED = [*ARCH, lying(-34, 0, 283.5, 90), lying(34, 0, 283.5, 90)]


class Table(ScriptedTable):
    only_leant = False

    def push_in(self, block, aim, came_from):
        self.commands.append(("push_in", block, came_from))
        self.structure = self.structure.plus(Structure.of({block: aim}))

    def wait(self):
        self.supports = survey(self.structure).supports
        return super().wait()


def position(*standing, **settings):
    """The turn after these sticks were placed, in this order."""
    options = DominoTowerOptions(**settings)
    table = Table({**dict(enumerate(standing)), **dominoes(options)})
    table.supports = survey(table.structure).supports
    through = {
        stick: storey
        for stick, below in table.supports.items()
        for storey in range(options.storeys)
        if below & set(roof(storey - 1))
    }
    last = len(standing) - 1 if standing else None
    state = rules.State(options, Progress(options.players, ""), table, len(standing), last, through)
    rules.begin_turn(state)
    return state


def legal(state, verb):
    return sorted(move.row for move in MOVES.legal(state) if move.verb == verb)


def play(state, *moves):
    for move in moves:
        assert Move(*move) in list(MOVES.legal(state))
        MOVES.play(state, Move(*move))


def spot_at(spots, x, y):
    (spot,) = np.flatnonzero(np.abs(spots.position[:, :2] * 1000 - (x, y)).max(axis=1) < 0.01)
    return int(spot)


def offered(state, target, stance, x, y):
    spots = rules.offers(state).on(state.table.structure, target, stance)
    return bool(spots.fits[spot_at(spots, x, y)])


def put(state, target, stance, x, y):
    play(state, ("on", target), ("stance", stance))
    play(state, ("place", spot_at(rules.spots(state), x, y)))


@pytest.mark.parametrize("storeys", [3, 4, 5, 6])
def test_the_first_stick_goes_through_one_of_the_top_two_storeys(storeys):
    moves = list(MOVES.legal(position(storeys=storeys)))
    assert moves == [("through", storeys - 2), ("through", storeys - 1)]


def test_the_top_two_floors_and_the_roof_are_at_the_stated_heights():
    structure = position().table.structure
    tops = [structure.top[structure.row(roof(storey)[0])] for storey in (3, 4, 5)]
    assert tops == pytest.approx([0.126, 0.1575, 0.189])


def test_a_stick_goes_through_at_the_chosen_depth_and_lane():
    state = position()
    play(state, ("through", 4))
    play(state, ("place", spot_at(rules.spots(state), 10, -8.5)))
    assert state.table.structure.block(0).position == pytest.approx((0.01, -0.0085, 0.1335))
    assert [command[0] for command in state.table.commands] == ["push_in", "wait"]


def test_a_tunnel_takes_one_stick():
    assert legal(position(LOWER), "through") == [5]
    assert legal(position(LOWER, UPPER), "through") == []


def test_the_twist_turns_the_top_tunnel_only():
    state = position(twist=True)
    headings = [rules.offers(state).through(state.table.structure, s).heading for s in (4, 5)]
    assert headings == pytest.approx([0, math.pi / 2])


@pytest.mark.parametrize("blocked", [-1, 1])
def test_a_stick_is_pushed_in_from_the_side_that_is_clear(blocked):
    state = position(lying(14 * blocked, 0, 126), post(54 * blocked, 0, 141))
    play(state, ("through", 5))
    play(state, ("place", spot_at(rules.spots(state), -3 * blocked, 0)))
    assert np.sign(state.table.commands[0][2][0]) == -blocked


def test_posts_before_both_mouths_close_a_tunnel():
    assert legal(position(lying(0, 0, 126), post(-40, 0, 141), post(40, 0, 141)), "through") == []


def test_a_post_fits_on_the_end_of_a_stick_but_not_inside_the_tunnel():
    state = position(ARCH[0])
    assert [offered(state, 0, UPRIGHT, x, 0) for x in (25.5, 34, 45)] == [False, True, True]


def test_a_post_on_the_lower_stick_clears_the_upper_one_only_in_opposite_lanes():
    assert offered(position(LOWER, UPPER), 0, UPRIGHT, 40, -11.5)
    assert not offered(position(lying(0, 0, 126), lying(0, 0, 157.5)), 0, UPRIGHT, 40, -3)


def test_a_stick_across_the_lower_one_passes_under_the_upper_one():
    assert offered(position(LOWER, UPPER), 0, ACROSS, 40, -8.5)


def test_a_lintel_is_offered_with_its_centre_over_empty_space():
    state = position(*ARCH[:3])
    put(state, 1, ALONG, 0, 0)
    assert state.table.supports[3] == {1, 2}


def test_a_spot_that_would_tip_is_still_offered():
    assert offered(position(ARCH[0]), 0, ACROSS, 45, 34)


def test_no_stick_may_rest_on_the_roof():
    # Their tops are 0.5 mm under the roof's, so a stick across both would lie on it.
    state = position(lying(0, 0, 158.5), lying(-40, 0, 173.5, 90), lying(40, 0, 173.5, 90))
    assert [offered(state, 1, ACROSS, -6, y) for y in (0, 25.5, 34)] == [False, False, True]


def test_a_miss_that_leaves_a_stick_on_the_roof_is_a_foul():
    state = position(ARCH[0])
    state.table.set_down = lambda aims: Table.set_down(state.table, {1: lying(20, 0, 189, 90)})
    put(state, 0, ACROSS, 34, 0)
    assert (state.progress.ending.outcome, state.progress.ending.losers) == ("foul", (0,))


@pytest.mark.parametrize(
    ("turn", "allowed"),
    [(0, False), (59, False), (60, False), (61, True), (90, True), (119, True), (121, False)],
)
def test_lying_sticks_must_cross_at_more_than_60_degrees(turn, allowed):
    state, stance = position(*ARCH), Stance(Posture.FLAT, math.radians(turn))
    assert rules.offers(state).spots(state.table.structure, STICK, stance, 3).fits.any() == allowed


def test_the_mask_opens_only_crossing_stances_on_a_lying_stick_and_all_on_a_post():
    on_lintel, on_post = position(*ARCH), position(*ARCH[:2])
    play(on_lintel, ("on", 3))
    play(on_post, ("on", 1))
    turns = [round(math.degrees(STANCES[s].turn)) for s in legal(on_lintel, "stance")[1:]]
    assert sorted(turns) == [70, 90, 110]
    assert legal(on_post, "stance") == list(range(len(STANCES)))


@pytest.mark.parametrize(("heading", "allowed"), [(59, False), (61, True)])
def test_a_stick_must_cross_its_second_support_too(heading, allowed):
    state = position(*ARCH, lying(-34, 0, 283.5, 90), lying(34, 0, 283.5, heading))
    assert offered(state, 4, ACROSS, 0, 0) == allowed


def arch_on_arch(turn, **settings):
    """Whether a lintel at this angle to the first arch may join posts on the sticks across it."""
    x, y = 34 * math.cos(math.radians(turn)), 34 * math.sin(math.radians(turn))
    across = [lying(side * x, 0, 283.5, 90) for side in (-1, 1)]
    posts = [post(side * x, side * y, 298.5) for side in (-1, 1)]
    state = position(*ARCH, *across, *posts, **settings)
    stance = Stance(Posture.FLAT, math.radians(turn))
    spots = rules.offers(state).spots(state.table.structure, STICK, stance, 6)
    on_both = spots.rests_on[:, 6] & spots.rests_on[:, 7]
    assert on_both.any()
    assert spots.fits[~on_both].any()
    return bool(spots.fits[on_both].any())


@pytest.mark.parametrize(("turn", "allowed"), [(0, False), (59, False), (61, True)])
def test_limited_arches_must_cross_at_more_than_60_degrees(turn, allowed):
    assert arch_on_arch(turn, limit_arches=True) == allowed
    assert arch_on_arch(turn)


def test_a_limited_arch_may_not_stand_straight_on_another():
    posts = post(-40, 0, 283.5), post(40, 0, 283.5)
    assert not offered(position(*ARCH, *posts, limit_arches=True), 4, ALONG, 0, 0)
    assert offered(position(*ARCH[:3], limit_arches=True), 1, ALONG, 0, 0)


def test_only_the_nearest_arch_beneath_counts():
    second = [lying(0, 0, 283.5, 90), post(0, -40, 298.5), post(0, 40, 298.5)]
    third = [lying(0, 0, 409.5), post(-40, 0, 424.5), post(40, 0, 424.5)]
    state = position(*ARCH, *second, lying(0, 0, 394.5, 90), *third, limit_arches=True)
    assert offered(state, 9, ALONG, 0, 0)


def test_a_turn_has_two_nudges_and_they_push_sticks_only():
    state = position(*ARCH)
    assert {move.row for move in MOVES.legal(state) if "nudge" in move.verb} == {0, 1, 2, 3}
    play(state, ("nudge_forward", 3), ("nudge_back", 3))
    assert {move.verb for move in MOVES.legal(state)} == {"through", "on"}
    put(state, 3, ACROSS, 0, 0)
    assert legal(state, "nudge_forward")


def test_a_fall_during_a_nudge_loses():
    state = position(*ARCH)
    state.table.topple_at("nudge")
    play(state, ("nudge_left", 3))
    assert (state.progress.ending.outcome, state.progress.ending.losers) == ("fall", (0,))


def displace(state, blocks, x=0.0, turn=0.0):
    structure = state.table.structure
    moved = structure.only(blocks).shifted(np.array([x / 1000, 0, 0]))
    poses = np.hstack([moved.position, compose(yaw(math.radians(turn)), moved.pose[:, 3:])])
    state.table.structure = structure.plus(moved.at(poses))


@pytest.mark.parametrize(
    ("x", "turn", "moved"), [(2.9, 0, set()), (3.1, 0, {4}), (0, 4.9, set()), (0, 5.1, {4})]
)
def test_moved_is_more_than_3_mm_or_5_degrees(x, turn, moved):
    state = position(*CROSSED)
    displace(state, [4], x, turn)
    assert rules.moved_sticks(state) == moved


def test_riders_have_not_moved():
    state = position(*CROSSED)
    displace(state, range(6), x=5)
    assert rules.moved_sticks(state) == {0}


def test_a_lintel_that_stays_with_either_post_has_not_moved():
    state = position(*ARCH)
    displace(state, [1], x=5)
    assert rules.moved_sticks(state) == {1}


@pytest.mark.parametrize(("pushed", "outcome"), [([4, 5], None), ([4, 5, 1], "foul")])
def test_moving_a_third_stick_is_a_foul(pushed, outcome):
    state = position(*CROSSED)
    displace(state, pushed, x=4)
    put(state, 3, ACROSS, 0, 0)
    assert (state.progress.ending and state.progress.ending.outcome) == outcome


def test_a_completed_turn_scores_one_and_passes_on():
    state = position(*ARCH, players=3)
    put(state, 3, ACROSS, 0, 0)
    progress = state.progress
    assert (progress.turn, progress.mover, progress.scores) == (1, 1, [1, 0, 0])


def test_a_fall_loses_and_all_the_others_win():
    state = position(*ARCH, players=3)
    state.table.topple_at("wait", roof(5)[0])
    put(state, 3, ACROSS, 0, 0)
    ending = state.progress.ending
    assert (ending.outcome, ending.winners, ending.losers) == ("fall", (1, 2), (0,))
    assert state.progress.scores == [0, 0, 0]


def test_once_the_pile_is_empty_any_stick_but_the_last_may_be_taken():
    assert position(*CROSSED, sticks=7).progress.decision == "target"
    assert legal(position(*CROSSED, sticks=6), "pull_back") == [0, 1, 2, 3, 4]


def test_only_a_stick_with_nothing_above_it_can_be_lifted():
    state = position(*CROSSED, LOWER, lying(0, 0, 283.5, 90), sticks=8)
    assert legal(state, "lift") == [4, 5]
    assert 6 in legal(state, "pull_forward")


def test_a_pull_takes_a_stick_clear_of_its_tunnel():
    state = position(LOWER, UPPER, sticks=2)
    play(state, ("pull_back", 0))
    _, stick, direction, distance = state.table.commands[0]
    assert (stick, *direction) == pytest.approx((0, -1, 0, 0))
    assert 0.048 + 0.024 < distance < 0.08


def test_a_fall_while_taking_a_stick_out_loses():
    state = position(*CROSSED, sticks=6)
    state.table.topple_at("pull_out")
    play(state, ("pull_back", 3))
    assert (state.progress.ending.outcome, state.progress.ending.losers) == ("fall", (0,))


def test_a_moved_stick_becomes_the_one_placed_last():
    state = position(*CROSSED, sticks=6)
    play(state, ("lift", 4))
    put(state, 5, ACROSS, 34, 0)
    assert legal(state, "pull_back") == [0, 1, 2, 3, 5]
    assert (state.placed, sticks(state.table.structure)) == (6, list(range(6)))


def test_a_stick_that_must_rise_goes_a_layer_up_or_on_end():
    state = position(*CROSSED, sticks=6)
    play(state, ("lift", 4))
    assert not offered(state, 3, ACROSS, 0, 0)
    assert offered(state, 5, ACROSS, 34, 0)
    assert offered(state, 3, UPRIGHT, -34, 0)
    assert legal(state, "through") == []


def test_a_stick_that_need_not_rise_must_still_go_somewhere_else():
    state = position(*CROSSED, sticks=6, must_rise=False)
    play(state, ("lift", 4))
    assert [offered(state, 3, ACROSS, x, 0) for x in (-34, -25.5, -17)] == [False, False, True]
    assert offered(state, 3, UPRIGHT, -34, 0)
    assert legal(state, "through") == [4]


@pytest.mark.parametrize(("last", "allowed"), [(lying(50, 0, 283.5, 90), True), (LOWER, False)])
def test_another_support_is_somewhere_else_however_near(last, allowed):
    across, balanced = lying(-12, 0, 283.5, 90), lying(-8.5, 0, 298.5)
    state = position(*ARCH, across, balanced, last, sticks=7, must_rise=False)
    play(state, ("lift", 5))
    assert offered(state, 4, ACROSS, 5, 0) == allowed


def test_taking_a_stick_out_frees_its_tunnel():
    state = position(LOWER, UPPER, sticks=2, must_rise=False)
    play(state, ("pull_back", 0), ("through", 4))
    spots = rules.spots(state)
    assert [spots.fits[spot_at(spots, 0, y)] for y in (-8.5, 0, 8.5)] == [False, False, True]


def test_a_player_with_no_stick_that_can_rise_loses():
    # Only the post may be taken, and nothing that it could go on is high enough.
    state = position(post(40, 0, 300), LOWER, sticks=2)
    assert (state.progress.ending.outcome, state.progress.ending.losers) == ("no_move", (0,))


@settings(max_examples=12)
@given(st.randoms(), st.booleans(), st.booleans(), st.booleans())
def test_any_legal_placement_is_clear_supported_and_within_the_rules(random, twist, rise, limit):
    state = position(sticks=7, storeys=3, twist=twist, must_rise=rise, limit_arches=limit)
    while not state.progress.ending and state.progress.turn < 10:
        moves = [m for m in MOVES.legal(state) if not m.verb.startswith("nudge")]
        if not moves:
            break
        move, turn = random.choice(moves), state.turn
        MOVES.play(state, move)
        if move.verb != "place":
            continue
        structure = state.table.structure
        stick, others = structure.only([turn.stick]), structure.without([turn.stick])
        assert gaps(stick, others)[0].min() > -0.0015 - 1e-9
        assert state.table.supports[turn.stick]
        assert len(set(state.through.values())) == len(state.through)
        if rise and turn.origin:
            assert stick.position[0, 2] - turn.origin.position[2] > 0.0144
