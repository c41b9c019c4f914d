"""Each rule from a concrete position, on a table where the test decides what falls."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from refereeing import Moves
from scripted_table import ScriptedTable

from teeter.envs.games.wreck_that_tower import rules
from teeter.envs.games.wreck_that_tower.cards import Card, Deck
from teeter.envs.games.wreck_that_tower.options import WreckOptions
from teeter.envs.games.wreck_that_tower.pieces import BASE, SPOTS, base
from teeter.envs.games.wreck_that_tower.rules import Decision
from teeter.envs.games.wreck_that_tower.spec import SPEC
from teeter.envs.geometry.rotations import yaw
from teeter.envs.geometry.structure import Structure
from teeter.envs.spaces.layout import Move

MOVES = Moves(SPEC)
CUBE, BAR, PLATE, BRICK, CYLINDER = range(5)
CENTRE = len(SPOTS) // 2


class Table(ScriptedTable):
    """A block rests on the one it was put on, until a test says otherwise."""

    def set_down(self, aims, keep_clear=()):
        top = int(self.structure.ids[self.structure.top.argmax()])
        self.supports |= {block: frozenset([top]) for block in aims}
        super().set_down(aims, keep_clear)

    def swing(self, outward):
        return self.report("swing", outward)


def fresh(seed=0, **options):
    options = WreckOptions(**options)
    return rules.new_game(options, Table({BASE: base(options)}), np.random.default_rng(seed))


def first_move(state):
    MOVES.play(state, MOVES.legal(state)[0])


def position(card, tower=0, mover=0, holding=None, **options):
    """`mover` has drawn `card`, after the players put up `tower` blocks in turn."""
    state = fresh(**options)
    while state.pile:
        first_move(state)
    state.deck = Deck([*[Card.PLACE_1] * (tower + 1), *[Card.WRECKING_BALL] * 9])
    rules.begin_turn(state)
    for _ in range(tower):
        put(state)
    state.progress.mover, state.progress.turn = mover, 0
    if holding is not None:
        del state.hand[holding:]
    state.deck.face_down.insert(0, card)
    rules.begin_turn(state)
    state.table.commands.clear()
    return state


def put(state, kind=None, stance=0, spot=CENTRE):
    MOVES.play(state, MOVES.legal(state)[0] if kind is None else Move("pick", kind))
    MOVES.play(state, Move("hold", stance))
    MOVES.play(state, Move("place", spot))


def counts(state):
    return [len(hand) for hand in state.hands]


def commands(state):
    return [command[0] for command in state.table.commands]


def test_two_players_start_with_the_same_ten_blocks():
    state = fresh()
    for hand in state.hands:
        assert Counter(state.kinds[block] for block in hand) == dict.fromkeys(range(5), 2)
    assert state.card is not None


@pytest.mark.parametrize(("players", "split"), [(3, [7, 7, 6]), (4, [5, 5, 5, 5])])
def test_three_or_four_draft_in_turn_and_the_first_seat_then_draws(players, split):
    state, pickers = fresh(players=players), []
    while state.progress.decision == Decision.DRAFT:
        assert not state.deck.discards
        pickers.append(state.progress.mover)
        first_move(state)
    assert pickers == [pick % players for pick in range(20)]
    assert (counts(state), state.progress.mover) == (split, 0)
    assert state.progress.scores == [0] * players


def drafted(seed, **options):
    state = fresh(seed, **options)
    while state.pile:
        assert not state.lot
        first_move(state)
    return state


@pytest.mark.parametrize(("players", "orders"), [(3, 6), (4, 24)])
def test_the_lot_after_the_draft_can_give_any_starter_and_any_order(players, orders):
    states = [drafted(seed, players=players) for seed in range(6 * orders)]
    assert len({tuple(state.lot) for state in states}) == orders
    assert all(state.progress.mover == state.lot[0] for state in states)


def test_turns_follow_the_lot_round_after_round():
    state, movers = drafted(0, players=4), []
    state.lot, state.progress.mover = [2, 0, 3, 1], 2
    state.deck = Deck([Card.WRECKING_BALL] * 9)
    rules.begin_turn(state)
    for _ in range(8):
        movers.append(state.progress.mover)
        first_move(state)
    assert movers == [2, 0, 3, 1] * 2


def test_what_the_ball_drops_is_dealt_in_the_order_of_the_lot():
    state = position(Card.WRECKING_BALL, tower=6, mover=2, players=4)
    state.lot, before, top = [2, 1, 0, 3], counts(state), state.top
    state.table.topple_at("swing", *state.tower[2:])
    first_move(state)
    assert np.subtract(counts(state), before).tolist() == [1, 2, 0, 1]
    assert top in state.hands[1]


@pytest.mark.parametrize("options", [{}, {"players": 4, "teams": True}])
def test_without_a_draft_there_is_no_lot(options):
    state, movers = fresh(deck={"place_1": 9}, **options), []
    for _ in range(4):
        movers.append(state.progress.mover)
        put(state)
    assert (state.lot, movers) == ([], [turn % state.options.players for turn in range(4)])


def test_a_kind_that_is_drafted_out_is_no_longer_offered():
    state = fresh(players=3)
    for _ in range(4):
        MOVES.play(state, Move("pick", PLATE))
    assert [move.row for move in MOVES.legal(state)] == [CUBE, BAR, BRICK, CYLINDER]


def test_partners_place_from_one_pool_and_share_its_score():
    state = position(Card.PLACE_1, mover=2, players=4, teams=True)
    put(state)
    assert (counts(state), state.progress.scores) == ([9, 10], [1, 0, 1, 0])
    assert state.progress.mover == 3


def test_the_deck_has_36_cards():
    deck = fresh().deck
    assert Counter(deck.face_down + deck.discards) == dict(
        zip(Card, [8, 8, 4, 3, 2, 1, 4, 6], strict=True)
    )


def test_an_empty_deck_is_reshuffled_from_the_discards():
    deck, rng = Deck(WreckOptions().deck.cards()), np.random.default_rng(0)
    first, second = ([deck.draw(rng) for _ in range(36)] for _ in range(2))
    assert first != second
    assert Counter(first) == Counter(second)
    assert (deck.face_down, deck.discards) == ([], second)


@pytest.mark.parametrize("card", [Card.PLACE_1, Card.PLACE_2, Card.PLACE_3])
def test_place_puts_blocks_on_one_at_a_time(card):
    state = position(card)
    for _ in range(card.places):
        assert state.progress.mover == 0
        put(state)
    assert commands(state) == ["set_down", "wait"] * card.places
    assert (state.progress.mover, state.progress.turn) == (1, 1)
    assert state.progress.scores == [card.places, 0]


def test_the_first_block_goes_on_the_base_and_the_next_on_the_top_block():
    state = position(Card.PLACE_2)
    put(state, PLATE, spot=len(SPOTS) - 1)
    put(state, CUBE)
    plate, cube = (state.table.structure.block(block) for block in state.tower)
    assert plate.position == pytest.approx((0.045, 0.045, 0.036))
    assert cube.position == pytest.approx((0.045, 0.045, 0.057))


def test_only_kinds_in_the_hand_can_be_picked():
    state = position(Card.PLACE_3)
    put(state, BAR)
    put(state, BAR)
    assert [move.row for move in MOVES.legal(state)] == [CUBE, PLATE, BRICK, CYLINDER]


@pytest.mark.parametrize(
    ("kind", "heights"),
    [(CUBE, [30]), (BAR, [20, 20, 60]), (PLATE, [12, 12, 30, 30, 60, 60]), (CYLINDER, [30])],
)
def test_a_box_stands_on_any_face_and_a_cylinder_upright(kind, heights):
    state, found = position(Card.PLACE_1), []
    MOVES.play(state, Move("pick", kind))
    for move in MOVES.legal(state):
        state.progress.decision = Decision.STANCE
        MOVES.play(state, move)
        found.append(round(2000 * state.spots.half[2]))
    assert found == heights


def test_thirteen_spots_along_each_axis_reach_nine_tenths_of_the_way_to_the_edge():
    state = position(Card.PLACE_2)
    put(state, PLATE)
    MOVES.play(state, Move("pick", CUBE))
    first_move(state)
    offered = state.spots.position[[move.row for move in MOVES.legal(state)]]
    assert len(offered) == 169
    assert np.unique(offered[:, 0].round(6)) == pytest.approx(np.linspace(-0.027, 0.027, 13))
    assert np.unique(offered[:, 1].round(6)) == pytest.approx(np.linspace(-0.0135, 0.0135, 13))


def test_a_placer_takes_all_that_falls_and_the_turn_is_over():
    state = position(Card.PLACE_3, tower=4)
    stood = list(state.tower)
    state.table.topple_at("wait", *stood[2:])
    put(state)
    assert (state.tower, counts(state), state.progress.mover) == (stood[:2], [10, 8], 1)
    assert state.progress.scores == [0, 2]
    assert state.table.structure.ids.tolist() == sorted([BASE, *stood[:2]])


def test_remove_takes_blocks_off_the_top_one_at_a_time_into_the_hand():
    state = position(Card.REMOVE_2, tower=3)
    bottom, middle, top = state.tower
    first_move(state)
    first_move(state)
    assert state.table.commands == [("clear_away", (top,)), ("clear_away", (middle,))]
    assert (state.tower, state.hands[0][-2:], state.progress.mover) == ([bottom], [top, middle], 1)


def test_remove_takes_all_there_are_from_a_short_tower():
    state = position(Card.REMOVE_3, tower=1, mover=1)
    first_move(state)
    assert (state.tower, state.progress.scores, state.progress.mover) == ([], [1, -1], 0)


def test_a_remover_takes_all_that_falls_and_the_turn_is_over():
    state = position(Card.REMOVE_3, tower=6)
    state.table.topple_at("clear_away", state.tower[4])
    first_move(state)
    assert (len(state.tower), counts(state), state.progress.mover) == (4, [9, 7], 1)


@pytest.mark.parametrize("card", [Card.SWAP, Card.REMOVE_2])
def test_swap_and_remove_do_nothing_to_an_empty_tower(card):
    state = position(card)
    assert MOVES.legal(state) == [Move("pass")]
    first_move(state)
    assert (commands(state), counts(state), state.progress.mover) == ([], [10, 10], 1)


def test_swap_trades_the_top_block_for_one_of_the_players_own():
    state = position(Card.SWAP, tower=2)
    bottom, top = state.tower
    put(state, PLATE)
    assert commands(state) == ["clear_away", "set_down", "wait"]
    assert [state.tower[0], state.kinds[state.tower[1]]] == [bottom, PLATE]
    assert top in state.hands[0]
    assert (counts(state), state.progress.mover) == ([9, 9], 1)


def test_swapping_a_last_block_neither_wins_nor_puts_the_same_block_back():
    state = position(Card.SWAP, tower=2, holding=1)
    top, (last,) = state.top, state.hand
    put(state)
    assert (state.top, state.hands[0], state.progress.ending) == (last, [top], None)


def test_a_swap_ends_if_lifting_the_top_block_brings_others_down():
    state = position(Card.SWAP, tower=4)
    state.table.topple_at("clear_away", state.tower[2])
    first_move(state)
    assert "set_down" not in commands(state)
    assert (counts(state), state.progress.mover, state.chosen) == ([10, 8], 1, None)


def test_the_ball_comes_at_the_chosen_side_of_the_base_as_it_now_stands():
    state = position(Card.WRECKING_BALL, tower=2)
    block = state.table.structure.block(BASE)
    turned = Structure.of({BASE: block.at(block.position, yaw(0.3))})
    state.table.structure = state.table.structure.plus(turned)
    assert len(MOVES.legal(state)) == 4
    MOVES.play(state, Move("swing", 1))
    ((_, outward),) = state.table.commands
    assert outward == pytest.approx([-np.sin(0.3), np.cos(0.3), 0])
    assert (len(state.tower), counts(state), state.progress.mover) == (2, [9, 9], 1)


@pytest.mark.parametrize(
    ("options", "lot", "swinger", "gains"),
    [
        ({}, [], 0, [0, 5]),
        ({}, [], 1, [5, 0]),
        ({"players": 3}, [0, 1, 2], 1, [2, 0, 3]),
        ({"players": 3}, [2, 1, 0], 1, [3, 0, 2]),
        ({"players": 4}, [0, 1, 2, 3], 2, [2, 1, 0, 2]),
        ({"players": 4, "teams": True}, [], 2, [0, 5]),
        ({"players": 4, "teams": True}, [], 3, [5, 0]),
    ],
)
def test_what_the_ball_drops_is_dealt_from_the_next_seat_on(options, lot, swinger, gains):
    state = position(Card.WRECKING_BALL, tower=6, mover=swinger, **options)
    state.lot = lot
    before, top = counts(state), state.top
    state.table.topple_at("swing", *state.tower[1:])
    first_move(state)
    assert np.subtract(counts(state), before).tolist() == gains
    assert top in state.hand
    assert (len(state.tower), state.progress.ending) == (1, None)


def test_a_block_that_lies_on_the_base_beside_the_column_has_fallen():
    state = position(Card.WRECKING_BALL, tower=2)
    bottom, top = state.tower
    state.table.supports[top] = frozenset([BASE])
    first_move(state)
    assert (state.tower, state.hands[1][-1]) == ([bottom], top)


def test_what_falls_as_the_fallen_are_picked_up_goes_the_same_way():
    state = position(Card.WRECKING_BALL, tower=4)
    state.table.topple_at("swing", state.tower[3])
    state.table.topple_at("clear_away", state.tower[2])
    first_move(state)
    assert (len(state.tower), counts(state)) == (2, [8, 10])


@pytest.mark.parametrize(
    ("options", "winners", "losers"),
    [
        ({}, (1,), (0,)),
        ({"players": 3}, (1,), (0, 2)),
        ({"players": 4, "teams": True}, (1, 3), (0, 2)),
    ],
)
def test_the_first_to_have_no_blocks_wins_even_halfway_through_a_card(options, winners, losers):
    state = position(Card.PLACE_3, mover=1, holding=2, **options)
    put(state)
    assert state.progress.ending is None
    put(state)
    ending = state.progress.ending
    assert (ending.outcome, ending.winners, ending.losers) == ("all_placed", winners, losers)


def test_a_last_block_that_falls_does_not_win():
    state = position(Card.PLACE_1, holding=1)
    state.table.topple_at("wait", *state.hand)
    put(state)
    assert (state.progress.ending, counts(state)) == (None, [1, 10])


@settings(max_examples=40)
@given(
    st.sampled_from([{}, {"players": 3}, {"players": 4}, {"players": 4, "teams": True}]),
    st.integers(0, 2**32),
    st.floats(0, 0.3),
)
def test_all_twenty_blocks_and_all_cards_are_always_accounted_for(options, seed, clumsiness):
    state, rng = fresh(seed, **options), np.random.default_rng(seed)
    for _ in range(150):
        for command in ("wait", "swing", "clear_away"):
            state.table.script[command].clear()
            if rng.random() < clumsiness:
                state.table.topple_at(command, *rng.integers(1, 21, 4).tolist())
        moves = MOVES.legal(state)
        MOVES.play(state, moves[rng.integers(len(moves))])
        held = [block for hand in state.hands for block in hand]
        assert sorted(held + state.pile + state.tower) == list(range(1, 21))
        assert state.table.structure.ids.tolist() == sorted([BASE, *state.tower])
        assert sorted(state.deck.face_down + state.deck.discards) == sorted(
            state.options.deck.cards()
        )
        assert sum(state.progress.scores[: len(state.hands)]) == len(state.tower)
        if state.progress.ending:
            break
