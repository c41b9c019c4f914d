"""Each rule, from a concrete position, on a table that the test scripts."""

import numpy as np
import pytest
from refereeing import Moves
from scripted_table import ScriptedTable

from teeter.envs.core.progress import Ending
from teeter.envs.games.jenga import rules
from teeter.envs.games.jenga.apparatus import fresh_blocks
from teeter.envs.games.jenga.guide import GUIDE
from teeter.envs.games.jenga.options import JengaOptions
from teeter.envs.games.jenga.spec import SPEC
from teeter.envs.games.jenga.tower import SPOTS, Place
from teeter.envs.physics.table import Report
from teeter.envs.spaces.layout import Move

MOVES = Moves(SPEC)


def start(levels=4, **options):
    options = JengaOptions(levels=levels, thickness_sd=0, **options)
    rng = np.random.default_rng(0)
    table = ScriptedTable(fresh_blocks(options, rng))
    return rules.new_game(options, table, rng)


def loaded(*blocks, **options):
    """These blocks bear a load, so they may be left sticking out."""
    state = start(**options)
    state.table.supports = {-1: set(blocks)}
    return state


def do(state, *moves):
    for move in moves:
        move = Move(move) if isinstance(move, str) else Move(*move)
        assert move in MOVES.legal(state)
        MOVES.play(state, move)


def turn(state, block, slot=None):
    slot = state.tower.free_slots[0] if slot is None else slot
    do(state, ("ease_plus", block), "finish", ("place", SPOTS.index((slot, 0))))


def rows(state, verb):
    return [move.row for move in MOVES.legal(state) if move.verb == verb]


def verbs(state):
    return [move.verb for move in MOVES.legal(state)]


def test_any_level_but_the_topmost_may_be_taken():
    state = start()
    assert rows(state, "ease_plus") == rows(state, "ease_minus") == list(range(9))
    turn(state, 1)
    assert sorted(rows(state, "ease_plus")) == [0, *range(2, 12)]


def test_the_official_rule_spares_the_highest_complete_level():
    state = start(top_rule="official")
    turn(state, 1)
    turn(state, 4)
    assert rows(state, "ease_plus") == [0, 2, 3, 5, 6, 7, 8]
    turn(state, 7)
    assert rows(state, "ease_plus") == [0, 2, 3, 5, 6, 8, 9, 10, 11]


def test_a_level_is_filled_before_the_next_is_begun():
    state = start()
    turn(state, 1, slot=1)
    do(state, ("ease_plus", 4), "finish")
    assert {SPOTS[row][0] for row in rows(state, "place")} == {-1, 0}
    do(state, ("place", SPOTS.index((-1, 0))))
    turn(state, 7, slot=0)
    turn(state, 10, slot=0)
    places = [state.tower.places[block] for block in (1, 4, 7, 10)]
    assert places == [Place(4, 1), Place(4, -1), Place(4, 0), Place(5, 0)]


def test_a_block_is_laid_across_the_level_below():
    state = start()
    turn(state, 4, slot=1)
    structure = state.table.structure
    assert structure.block(4).position == pytest.approx((0, 0.0255, 0.0675), abs=2e-4)
    assert abs(structure.lengthwise[4] @ structure.lengthwise[10]) < 0.01


def test_the_second_side_leaves_room_for_the_middle():
    state = start()
    turn(state, 1, slot=1)
    turn(state, 4, slot=-1)
    first, second = (command[2] for command in state.table.commands if command[0] == "set_down")
    assert first == ()
    assert second[0].position[:2] == pytest.approx((0, 0), abs=2e-4)
    assert second[0].size[1] > 0.025


@pytest.mark.parametrize(("verb", "sign"), [("ease_plus", 1), ("ease_minus", -1)])
def test_easing_goes_a_quarter_of_the_way_toward_either_end(verb, sign):
    state = start()
    do(state, (verb, 4))
    assert state.table.structure.block(4).position[1] == pytest.approx(sign * 0.01875, abs=2e-4)


def test_a_stuck_block_is_pushed_back_by_as_much_as_it_came():
    state = start()
    before = state.table.structure.block(0).position
    state.table.script["slide"].append(Report(travelled=0.004, stuck=True))
    do(state, ("ease_plus", 0))
    assert state.pulls[0] == rules.Pull(1, 0.004, stuck=True)
    do(state, "push_back")
    assert state.table.structure.block(0).position == pytest.approx(before)
    assert 0 not in rows(state, "ease_plus")


def test_the_third_block_of_a_turn_must_be_finished():
    state = loaded(1)
    do(state, ("ease_plus", 0), "push_back", ("ease_plus", 1))
    assert verbs(state) == ["finish", "push_back", "leave"]
    do(state, "leave", ("ease_plus", 2))
    assert verbs(state) == ["finish"]


@pytest.mark.parametrize(
    ("stuck", "supports", "may_leave"),
    [(False, {3: {0, 2}}, False), (False, {3: {0, 1}}, True), (True, {}, True)],
)
def test_a_block_may_be_left_only_if_it_stuck_or_bears_a_load(stuck, supports, may_leave):
    state = start()
    state.table.supports = supports
    state.table.script["slide"].append(Report(travelled=0.004, stuck=stuck))
    do(state, ("ease_plus", 1))
    assert verbs(state) == ["finish", "push_back", *["leave"] * may_leave]
    assert ("push it back" in GUIDE.ask(state, state).sentence) != may_leave


def test_the_last_block_there_is_must_be_finished():
    state = loaded(1, levels=2, top_rule="official")
    turn(state, 0)
    do(state, ("ease_plus", 1), "leave", ("ease_plus", 2))
    assert verbs(state) == ["finish"]


def test_a_block_that_was_left_is_not_eased_further():
    state = loaded(0)
    do(state, ("ease_minus", 0), "leave")
    turn(state, 4)
    assert 0 not in rows(state, "ease_plus")
    left = state.table.structure.block(0)
    do(state, ("ease_minus", 0))
    assert state.table.structure.block(0) == left
    do(state, "finish")
    assert state.table.commands[-1][3] == pytest.approx(rules.CLEAR - rules.EASE)


def test_free_taps_read_every_block_up_to_the_limit():
    state = start()
    state.table.resistance.update({0: 0.075, 2: 3.0})
    turn(state, 1)
    assert "tap" not in verbs(state)
    assert len(state.readings) == 12
    assert state.readings[0].force == pytest.approx(0.075, abs=0.025)
    assert state.readings[0].force != 0.075
    assert state.readings[2] == rules.Reading(0.4, turn=1)


def test_counted_taps_are_actions_that_move_nothing_and_age():
    state = start(max_taps=2)
    do(state, ("tap", 3), ("tap", 11))
    assert "tap" not in verbs(state)
    assert state.table.commands == []
    turn(state, 1)
    assert "tap" in verbs(state)
    assert {block: reading.turn for block, reading in state.readings.items()} == {3: 0, 11: 0}


def test_blind_play_has_no_readings():
    state = start(max_taps=0)
    assert "tap" not in verbs(state)
    assert state.readings == {}


@pytest.mark.parametrize(
    ("command", "moves"),
    [
        ("slide", [("ease_plus", 4)]),
        ("pull_out", [("ease_plus", 4), "finish"]),
        ("wait", [("ease_plus", 4), "leave"]),
        ("wait", [("ease_plus", 4), "push_back"]),
        ("wait", [("ease_plus", 4), "finish", ("place", 4)]),
    ],
)
def test_one_fallen_block_at_any_point_loses(command, moves):
    state = loaded(4)
    state.table.topple_at(command, 11)
    do(state, *moves)
    assert state.progress.ending == Ending("fall", (1,), (0,))
    assert state.progress.scores == [0, 0]


@pytest.mark.parametrize(
    ("winner", "turns", "winners"),
    [("last_placed", 2, (1,)), ("last_placed", 0, (1, 2)), ("survivors", 2, (0, 1))],
)
def test_who_wins_of_three(winner, turns, winners):
    state = start(players=3, winner=winner)
    for block in (1, 4)[:turns]:
        turn(state, block)
    state.table.topple_at("slide")
    do(state, ("ease_plus", 0))
    assert state.progress.ending == Ending("fall", winners, (turns,))


def test_alone_a_fall_has_no_winner_and_the_score_is_the_turns():
    state = start(players=1)
    turn(state, 1)
    state.table.topple_at("slide")
    do(state, ("ease_plus", 0))
    assert (state.progress.ending, state.progress.scores) == (Ending("fall", (), (0,)), [1])


def test_a_player_with_no_block_to_take_loses():
    state = start(levels=2, top_rule="official")
    for block in (0, 2):
        del state.tower.places[block]
    turn(state, 1)
    assert state.progress.ending == Ending("no_move", (0,), (1,))


@pytest.mark.parametrize(("choice", "loser", "scores"), [("wait", 0, [0, 0]), ("touch", 1, [1, 0])])
def test_an_early_touch_takes_over_a_later_fall(choice, loser, scores):
    state = start(early_touch=True)
    turn(state, 1)
    assert (state.progress.mover, verbs(state)) == (1, ["wait", "touch"])
    state.table.topple_at("wait")
    do(state, choice)
    assert state.progress.ending == Ending("fall", (1 - loser,), (loser,))
    assert state.progress.scores == scores


@pytest.mark.parametrize("choice", ["wait", "touch"])
def test_either_way_the_turn_passes_if_nothing_falls(choice):
    state = start(players=3, early_touch=True)
    turn(state, 1)
    do(state, choice)
    progress = state.progress
    assert (progress.mover, progress.turn, progress.scores) == (1, 1, [1, 0, 0])
