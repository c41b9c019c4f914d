"""Each rule from a concrete position, on a table where the test decides what falls."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from refereeing import Moves
from scripted_table import ScriptedTable

from teeter.envs.core.progress import Ending
from teeter.envs.games.agnej import rules
from teeter.envs.games.agnej.field import WAYS
from teeter.envs.games.agnej.offers import STANCES
from teeter.envs.games.agnej.options import AgnejOptions
from teeter.envs.games.agnej.spec import SPEC
from teeter.envs.games.agnej.state import Decision, Phase
from teeter.envs.geometry.block import TABLE
from teeter.envs.geometry.contacts import contacts
from teeter.envs.geometry.placements import Posture, Stance
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics.table import Report
from teeter.envs.spaces.layout import Move

MOVES = Moves(SPEC)
CENTRE = 24
FLAT, CROSSWISE = 0, STANCES.index(Stance(Posture.FLAT, math.pi / 2))
# Far enough apart for eight foundations.
REGIONS = (8, 40, 12, 36, 10, 38, 22, 26)


class Table(ScriptedTable):
    """Blocks rest on whatever is level with their undersides, and every rider arrives."""

    def set_down(self, aims, keep_clear=()):
        super().set_down(aims, keep_clear)
        whole = self.structure
        for block in aims:
            row = whole.row(block)
            rests_on, _ = contacts(
                whole, whole.position[[row]], whole.heading[row], whole.half[row]
            )
            self.supports[block] = frozenset(whole.ids[rests_on[0]].tolist() or [TABLE])

    def carry_out(self, block, load, direction, distance):
        report = self.report("carry_out", block, load, direction, distance)
        if report.fallen or report.stuck:
            return report, frozenset()
        self.structure = self.structure.without({block, *load})
        self.supports = {b: below for b, below in self.supports.items() if b in self.structure}
        return report, frozenset(load)


def new(seed=23, **options):
    """With this seed, the lot falls on `player_0`."""
    return rules.new_game(AgnejOptions(**options), Table(), np.random.default_rng(seed))


def do(state, *moves):
    for move in moves:
        move = Move(move) if isinstance(move, str) else Move(*move)
        assert move in MOVES.legal(state)
        MOVES.play(state, move)


def verbs(state):
    return {move.verb for move in MOVES.legal(state)}


def rows(state, verb):
    return [move.row for move in MOVES.legal(state) if move.verb == verb]


def founded(**options):
    state = new(**options)
    for region in REGIONS[: state.options.players]:
        do(state, ("hold_one", FLAT), ("region", region), ("place", CENTRE))
    return state


def place(state, target=None, spot=CENTRE):
    if state.progress.decision == Decision.TARGET:
        do(state, ("target", state.last_placed if target is None else target))
    do(state, ("hold_one", FLAT), ("place", spot))


def built(turns, **options):
    """Every block since the foundations is on the last foundation."""
    state = founded(**options)
    for _ in range(2 * turns):
        place(state)
    return state


def take(state, block, way=0):
    do(state, ("take", block), ("carry", way))


def test_each_player_sets_one_foundation_and_then_the_build_up_begins():
    state = founded(players=3)
    assert state.placers == [0, 1, 2]
    assert set(state.table.supports.values()) == {frozenset([TABLE])}
    assert (state.phase, state.progress.mover, state.bank) == (Phase.BUILD_UP, 0, 51)


@pytest.mark.parametrize(("stance", "height"), [(0, 0.015), (4, 0.025), (8, 0.075)])
def test_a_foundation_goes_on_any_face(stance, height):
    state = new()
    assert verbs(state) == {"hold_one"}
    do(state, ("hold_one", stance), ("region", CENTRE), ("place", CENTRE))
    assert state.table.structure.position[0] == pytest.approx([0, 0, height / 2])


def test_a_foundation_can_lie_in_the_very_corner():
    state = new()
    do(state, ("hold_one", FLAT), ("region", 48), ("place", 48))
    assert state.table.structure.position[0, :2] == pytest.approx([0.15 - 0.0375, 0.15 - 0.0125])


def test_a_foundation_cannot_go_where_another_lies():
    state = new()
    do(state, ("hold_one", FLAT), ("region", CENTRE), ("place", CENTRE), ("hold_one", FLAT))
    assert CENTRE not in rows(state, "region")
    assert 0 in rows(state, "region")


@pytest.mark.parametrize(
    ("direction", "order"), [("clockwise", [0, 1, 2, 0]), ("counter_clockwise", [0, 2, 1, 0])]
)
def test_play_goes_round_in_the_chosen_direction(direction, order):
    state = founded(players=3, direction=direction)
    assert [*state.placers, state.progress.mover] == order


def test_the_first_turn_starts_on_the_last_foundation():
    state = founded()
    assert "target" not in verbs(state)
    place(state)
    assert state.table.supports[2] == {1}


def test_the_second_block_goes_on_any_block_with_room():
    state = founded()
    place(state)
    assert (state.progress.mover, rows(state, "target")) == (0, [0, 2])


def test_the_first_block_goes_on_the_previous_players_last():
    state = founded()
    place(state)
    place(state, target=0)
    assert (state.progress.mover, state.progress.turn) == (1, 3)
    place(state)
    assert state.table.supports[4] == {3}


def test_any_block_will_do_when_nothing_fits_on_the_required_one():
    state = founded()
    roof = state.table.structure.block(1)
    state.table.structure = state.table.structure.plus(
        Structure.of({50: roof.at(np.add(roof.position, (0, 0, 0.025)))})
    )
    rules.begin_placement(state)
    assert rows(state, "target") == [0, 50]


def test_a_block_may_bridge_to_another_of_the_same_height():
    state = new()
    for region in (17, 38):
        do(state, ("hold_one", FLAT), ("region", region), ("place", CENTRE))
    place(state, spot=3)
    assert state.table.supports[2] == {0, 1}


def test_a_stacked_double_placement_is_a_whole_turn_and_its_upper_block_is_last():
    state = founded()
    do(state, ("hold_stacked", FLAT), ("place", CENTRE))
    assert list(state.table.commands[-2][1]) == [2, 3]
    assert (state.table.supports[2], state.table.supports[3]) == ({1}, {2})
    assert (state.progress.mover, state.turn.target, state.bank) == (1, 3, 50)


def test_a_pair_goes_down_side_by_side_and_the_partner_is_last():
    state = founded()
    do(state, ("hold_pair_left", CROSSWISE), ("place", CENTRE))
    first, partner = state.table.structure.position[2:]
    assert partner - first == pytest.approx([-0.0252, 0, 0])
    assert state.turn.target == 3


def test_the_partner_of_a_pair_needs_a_block_to_rest_on():
    state = founded()
    do(state, ("hold_pair_left", FLAT))
    assert CENTRE not in rows(state, "place")
    assert CENTRE - 2 in rows(state, "place")


def test_the_second_block_of_a_turn_cannot_be_doubled():
    state = founded()
    place(state)
    do(state, ("target", 0))
    assert verbs(state) == {"hold_one", "nudge"}


def test_a_turn_has_two_nudges_and_the_next_turn_two_more():
    state = founded()
    start = state.table.structure.position[0]
    do(state, ("nudge", 0), "nudge_left")
    place(state)
    do(state, ("target", 2), ("hold_one", FLAT), ("nudge", 0), "nudge_forward", ("target", 2))
    assert state.table.structure.position[0] - start == pytest.approx([0.005, 0.005, 0])
    assert "nudge" not in verbs(state)
    place(state)
    assert "nudge" in verbs(state)


def test_a_nudge_that_brings_a_block_down_loses():
    state = built(1)
    state.table.topple_at("nudge", 3)
    do(state, ("nudge", 2), "nudge_left")
    assert state.progress.ending == Ending("fall", (0,), (1,))


def test_nudging_a_foundation_off_the_field_loses_during_build_up():
    state = new()
    do(state, ("hold_one", 4), ("region", 27), ("place", 27))
    do(state, ("hold_one", FLAT), ("region", 0), ("place", CENTRE), ("nudge", 0), "nudge_left")
    assert state.progress.ending is None
    do(state, ("nudge", 0), "nudge_left")
    assert state.progress.ending == Ending("off_field", (1,), (0,))


def test_a_foundation_may_be_pushed_off_the_field_during_build_down():
    state = new(blocks=4)
    do(state, ("hold_one", 4), ("region", 27), ("place", 27))
    do(state, ("hold_one", FLAT), ("region", 0), ("place", CENTRE))
    do(state, ("hold_stacked", FLAT), ("place", CENTRE), ("take", 3))
    do(state, *[("nudge", 0), "nudge_left"] * 2)
    assert state.progress.ending is None


def test_a_fall_during_build_up_loses_and_all_the_others_share_the_win():
    state = founded(players=3)
    state.table.topple_at("wait", 3)
    place(state)
    assert state.progress.ending == Ending("fall", (1, 2), (0,))


def test_when_the_pile_is_empty_the_last_to_place_removes_first():
    state = built(2, blocks=6)
    assert (state.phase, state.progress.mover) == (Phase.BUILD_DOWN, 1)
    assert rows(state, "take") == list(range(6))


def test_a_last_odd_block_is_a_turn_by_itself():
    state = built(1, players=3, blocks=6)
    assert verbs(state) == {"hold_one", "nudge"}
    place(state)
    assert (state.phase, state.progress.mover) == (Phase.BUILD_DOWN, 1)


def test_the_vote_can_be_proposed_only_after_a_round_and_at_the_start_of_a_turn():
    assert "propose" not in verbs(built(2, players=3))
    state = built(3, players=3)
    assert "propose" in verbs(state)
    do(state, ("nudge", 0), "nudge_left")
    assert "propose" not in verbs(state)


def test_a_unanimous_vote_ends_the_build_up_and_takes_no_turn():
    state = built(3, players=3)
    do(state, "propose", "agree")
    assert (state.progress.mover, verbs(state)) == (2, {"agree", "refuse"})
    do(state, "agree")
    assert (state.phase, state.progress.mover, state.progress.turn) == (Phase.BUILD_DOWN, 2, 6)


def test_one_refusal_gives_the_proposer_their_turn_and_they_cannot_ask_again():
    state = built(3, players=3)
    do(state, "propose", "agree", "refuse")
    assert (state.phase, state.progress.mover, state.turn.target) == (Phase.BUILD_UP, 0, 8)
    may = []
    for _ in range(4):
        may.append("propose" in verbs(state))
        place(state)
        place(state)
    assert may == [False, True, True, False]


def test_a_named_block_is_binding_and_cannot_itself_be_nudged():
    state = built(2, blocks=6)
    do(state, ("take", 5))
    assert verbs(state) == {"carry", "nudge"}
    assert 5 not in rows(state, "nudge")
    do(state, ("nudge", 0), "nudge_left", ("carry", 0))
    assert state.table.commands[-1][:3] == ("carry_out", 5, set())


def test_a_named_block_nudges_others_only_if_nothing_stands_on_it():
    buried, bare = (built(2, blocks=6) for _ in range(2))
    do(buried, ("take", 4))
    do(bare, ("take", 5))
    assert verbs(buried) == {"carry"}
    assert rows(bare, "nudge") == [0, 1, 2, 3, 4]


def test_a_foundation_in_hand_may_nudge_those_that_are_set():
    state = new()
    assert verbs(state) == {"hold_one"}
    do(state, ("hold_one", FLAT), ("region", 8), ("place", CENTRE))
    assert rows(state, "nudge") == [0]


def test_after_a_nudge_a_foundation_starts_again_and_still_goes_on_the_field():
    state = new()
    do(state, ("hold_one", FLAT), ("region", 8), ("place", CENTRE))
    do(state, ("hold_one", FLAT), ("region", 40), ("nudge", 0), "nudge_left")
    do(state, ("hold_one", FLAT), ("region", 40), ("place", CENTRE))
    assert (state.table.supports[1], state.phase) == ({TABLE}, Phase.BUILD_UP)


def test_nudging_a_foundation_off_the_field_loses_before_all_are_set():
    state = new()
    do(state, ("hold_one", 4), ("region", 27), ("place", 27), *[("nudge", 0), "nudge_left"] * 2)
    assert state.progress.ending == Ending("off_field", (0,), (1,))


@pytest.mark.parametrize(("players", "starters"), [(3, {0, 1, 2}), (8, set(range(8))), (2, {0})])
def test_among_three_or_more_the_lot_may_fall_on_anyone(players, starters):
    options = AgnejOptions(players=players)
    games = (rules.new_game(options, Table(), np.random.default_rng(seed)) for seed in range(60))
    assert {state.progress.mover for state in games} == starters


def test_play_goes_round_from_whoever_the_lot_chose():
    state = founded(seed=0, players=3)
    assert [*state.placers, state.progress.mover] == [2, 0, 1, 2]


def test_a_block_scores_one_and_one_more_for_each_rider():
    state = built(2, blocks=6)
    take(state, 3)
    take(state, 0)
    assert state.progress.scores == [1, 3]


@pytest.mark.parametrize("way", range(8))
def test_the_carry_ends_with_the_whole_load_just_off_the_field(way):
    state = founded(blocks=4)
    place(state, spot=CENTRE + 7)
    place(state)
    load = state.table.structure.only({1, 2, 3})
    take(state, 1, way)
    direction, distance = state.table.commands[-1][3:]
    assert direction == pytest.approx(WAYS[way])
    clearance = np.abs(load.shifted(direction * distance).position[:, :2]) - load.half[:, :2]
    assert clearance.min(axis=0).max() >= 0.15 - 1e-9
    assert distance == 0.05 or clearance.min(axis=0).max() == pytest.approx(0.15)


def test_when_no_block_is_left_the_most_points_win_and_the_others_lose():
    state = built(2, players=3, blocks=8)
    place(state)
    for block in (2, 0, 1):
        take(state, block)
    assert state.progress.scores == [1, 1, 6]
    assert state.progress.ending == Ending("cleared", (2,), (0, 1))


def test_equal_scores_share_the_win():
    state = founded(blocks=4)
    place(state)
    place(state, target=0)
    take(state, 0)
    take(state, 1)
    assert state.progress.ending == Ending("cleared", (0, 1), ())


@pytest.mark.parametrize(
    ("report", "outcome"), [(Report(fallen=frozenset([4])), "fall"), (Report(stuck=True), "drop")]
)
def test_a_failed_carry_loses_even_for_the_leader_and_the_best_of_the_others_wins(report, outcome):
    state = built(3, players=3, blocks=10)
    place(state)
    for block in (7, 5, 0):
        take(state, block)
    state.table.script["carry_out"].append(report)
    take(state, 2)
    assert state.progress.scores == [3, 2, 1]
    assert state.progress.ending == Ending(outcome, (1,), (0,))


def test_buy_in_pays_for_a_pile_from_which_the_foundation_comes():
    state = founded(buy_in=5)
    assert (state.progress.scores, state.piles, state.bank) == ([-5, -5], [4, 4], 44)


def test_passing_and_buying_need_buy_in_and_buying_an_empty_pile():
    assert not verbs(founded()) & {"pass", "buy_one"}
    assert verbs(founded(buy_in=5)) & {"pass", "buy_one"} == {"pass"}
    assert verbs(founded(buy_in=1)) == {"pass", "buy_one", "buy_two"}


def test_bought_blocks_cost_a_point_each_and_can_go_down_together():
    state = founded(buy_in=1)
    do(state, "buy_two", ("hold_stacked", FLAT), ("place", CENTRE))
    assert (state.progress.scores, state.piles, state.bank) == ([-3, -1], [0, 0], 50)


def test_a_pile_that_runs_out_in_mid_turn_may_be_topped_up_or_not():
    state = founded(buy_in=2)
    place(state)
    assert verbs(state) == {"pass", "buy_one"}
    do(state, "pass")
    assert (state.progress.mover, state.passes) == (1, 0)
    place(state)
    do(state, "buy_one")
    assert state.progress.decision == Decision.TARGET


def test_with_an_empty_pile_and_an_empty_bank_a_player_must_pass():
    state = founded(players=3, blocks=6, buy_in=2)
    place(state)
    do(state, "pass")
    place(state)
    assert verbs(state) - {"propose"} == {"pass"}


def test_a_full_round_of_passes_ends_the_build_up_with_no_refund():
    state = founded(players=3, buy_in=5)
    do(state, "pass", "pass")
    place(state)
    place(state)
    do(state, "pass", "pass")
    assert state.phase == Phase.BUILD_UP
    do(state, "pass")
    assert (state.phase, state.progress.mover) == (Phase.BUILD_DOWN, 2)
    assert state.progress.scores == [-5, -5, -5]


@pytest.mark.parametrize(("remainder", "culprit"), [("culprit", -4), ("bank", -5)])
def test_after_a_fault_the_others_split_the_blocks_that_stood(remainder, culprit):
    state = built(1, players=3, buy_in=5, remainder=remainder)
    state.table.topple_at("wait", 5)
    place(state)
    assert state.progress.scores == [-3, culprit, -3]
    assert state.progress.ending == Ending("fall", (0, 2), (1,))


def test_a_load_that_does_not_arrive_is_among_the_blocks_that_are_split():
    state = built(2, blocks=6, buy_in=3)
    take(state, 5)
    state.table.topple_at("carry_out", 4)
    take(state, 3)
    assert state.progress.scores == [-3, -3 + 1 + 5]


@settings(max_examples=40)
@given(
    players=st.sampled_from([2, 3, 8]),
    buy_in=st.integers(0, 2),
    remainder=st.sampled_from(["culprit", "bank"]),
    seed=st.integers(0, 2**32),
)
def test_blocks_and_points_are_always_accounted_for(players, buy_in, remainder, seed):
    state = new(players=players, blocks=18, buy_in=buy_in, remainder=remainder)
    rng = np.random.default_rng(seed)
    while state.progress.ending is None:
        moves, stood = MOVES.legal(state), len(state.table.structure)
        verb = rng.choice(sorted(verbs(state)))
        if rng.random() < 0.01:
            state.table.topple_at(rng.choice(["wait", "nudge", "carry_out"]))
        moves = [move for move in moves if move.verb == verb]
        MOVES.play(state, moves[rng.integers(len(moves))])
        assert min(state.bank, *state.piles) >= 0
        assert state.bank + sum(state.piles) + len(state.table.structure) + state.carried == 18
        points = state.carried - (18 - state.bank if buy_in else 0)
        if buy_in and state.progress.ending and state.progress.ending.outcome != "cleared":
            points += stood - (stood % (players - 1) if remainder == "bank" else 0)
        assert sum(state.progress.scores) == points
