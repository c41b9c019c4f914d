"""The whole game, on the real table."""

import copy
import json
from itertools import islice, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playing import actions

import teeter
from teeter.agents.scripted.wreck_that_tower.careful import Careful
from teeter.agents.scripted.wreck_that_tower.styles import Trapper
from teeter.envs.core.presenting import view
from teeter.envs.games.wreck_that_tower.cards import CARDS
from teeter.envs.games.wreck_that_tower.column import Column
from teeter.envs.games.wreck_that_tower.pieces import BASE, SPOTS, SPOTS_PER_AXIS, STANCES
from teeter.experiments.studies import wreck_that_tower as studies

GAME = "wreck_that_tower"
CUBE, BAR, PLATE, BRICK, CYLINDER = range(5)
ON_END = 4
tables = st.sampled_from([{}, {"players": 3}, {"players": 4}, {"players": 4, "teams": True}])


def start(seed=0, **options):
    env = teeter.make(GAME, **options)
    env.reset(seed=seed)
    return env


def placing(**options):
    """A perfect hand, and a Place 1 card every turn."""
    return start(deck={"place_1": 30}, hand_error=0, **options)


def features(env, player=None):
    return env.layout.read(env.observe(player or env.agent_selection)["observation"])


def pick(env, kind, stance=0):
    env.step(env.layout.action("pick", kind))
    if env.last()[4]["decision"] == "stance":
        env.step(env.layout.action("hold", stance))


def spot(along=0, across=0):
    """By steps of 15 % of the way to the edge."""
    return len(SPOTS) // 2 + SPOTS_PER_AXIS * along + across


def put(env, kind, along=0, stance=0):
    pick(env, kind, stance)
    env.step(env.layout.action("place", spot(along)))


@pytest.mark.parametrize("physics", ["quick", "full"])
def test_an_overhang_too_many_falls_and_the_game_goes_on_from_the_rest(physics):
    env = placing(physics=physics)
    put(env, PLATE)
    put(env, PLATE, along=6)
    assert len(env.blocks()) == 3
    put(env, CUBE, along=6)
    assert [block.size for block in env.blocks()] == [(0.1, 0.1, 0.03), (0.06, 0.03, 0.012)]
    assert env.last()[4]["scores"] == {"player_0": 0, "player_1": 1}
    put(env, CYLINDER)
    assert env.blocks()[-1].position == pytest.approx((0, 0, 0.057), abs=1e-3)


def test_a_spots_balance_is_the_lever_rule():
    env = placing()
    put(env, PLATE)
    put(env, PLATE, along=6)
    pick(env, CUBE)
    seen = features(env)
    # The second plate is at x = 27 mm on an edge at 30, and the cube weighs 1.25 plates.
    assert seen.header["balance"] == pytest.approx(0.003)
    for along, x in ((0, 0.027), (6, 0.054), (-2, 0.018)):
        expected = 0.03 - (0.027 + 1.25 * x) / 2.25
        assert seen["spot"]["balance"][spot(along)] == pytest.approx(expected, abs=5e-4)


def test_a_side_shows_the_slope_at_which_the_tower_would_tip():
    env = placing()
    env.match.state.deck.face_down[0] = CARDS[-1]
    put(env, PLATE, stance=ON_END)
    assert features(env)["side"]["tips_toward"] == pytest.approx([0.5, 0.2, 0.5, 0.2], abs=0.01)


@settings(max_examples=8)
@given(tables, st.integers(0, 2**32), st.sampled_from([0.1, 1]))
def test_all_twenty_blocks_are_accounted_for_in_what_players_see(options, seed, daring):
    env = start(seed, **options)
    for action in islice(actions(env, seed, daring), 90):
        env.step(action)
        kinds, standing = features(env)["kind"], env.blocks()[1:]
        off_table = kinds["in_hands"][:, : env.options.pools].sum(axis=1) + kinds["in_pile"]
        on_table = [
            sum((block.size, block.shape) == (piece.size, piece.shape) for block in standing)
            for piece in env.options.blocks
        ]
        assert off_table + on_table == pytest.approx([4] * 5)
        assert all(block.position[2] > 0.03 for block in standing)


@settings(max_examples=8)
@given(tables, st.integers(0, 2**32))
def test_the_order_of_the_deck_is_in_no_observation(options, seed):
    env, reordered = start(seed, **options), 0
    for action in islice(actions(env, seed), 40):
        twin = env.imagine(1)
        reordered += not np.array_equal(twin.state(), env.state())
        for player in env.agents:
            for key, seen in env.observe(player).items():
                assert np.array_equal(twin.observe(player)[key], seen)
        assert (twin.infos, view(twin.match)) == (env.infos, view(env.match))
        env.step(action)
    assert reordered > 20


def test_an_imagined_deck_owes_nothing_to_the_true_one():
    env = start()
    other = copy.deepcopy(env)
    other.match.state.deck.face_down.reverse()
    assert np.array_equal(env.imagine(3).state(), other.imagine(3).state())


def test_the_discards_are_public_and_give_the_odds_of_the_next_card():
    env = start(deck={"place_1": 2, "wrecking_ball": 2})
    drawn = []
    for action in actions(env, daring=0):
        if env.last()[4]["turn"] == len(drawn):
            header = features(env, "player_1").header
            drawn.append(int(header["card"].argmax()))
            assert header["discards"] == pytest.approx(np.bincount(drawn, minlength=len(CARDS)))
            if len(drawn) == 3:
                assert header["next_card"][0] == pytest.approx(2 - drawn.count(0))
            if len(drawn) == 4:
                break
        env.step(action)
    assert header["next_card"][[0, -1]] == pytest.approx([0.5, 0.5])


def test_each_player_sees_its_own_hand_first():
    env = placing()
    put(env, BAR)
    assert features(env, "player_0").header["hands"] == pytest.approx([9, 10, 0, 0])
    assert features(env, "player_1")["kind"]["in_hands"][BAR] == pytest.approx([2, 1, 0, 0])


def at_the_last_pick(seed=0, **options):
    env = start(seed, players=4, **options)
    while len(env.match.state.pile) > 1:
        env.step(env.match.legal_actions()[0])
    return env


def lot(env):
    """Makes the last pick of the draft."""
    env.step(env.match.legal_actions()[0])
    return tuple(env.match.state.lot)


def test_after_the_lot_players_are_listed_in_the_order_of_play():
    env = at_the_last_pick(1, deck={"place_1": 30}, hand_error=0)
    order = lot(env)
    assert any((later - earlier) % 4 != 1 for earlier, later in pairwise(order))
    for action in actions(env, daring=0):
        if env.match.mover == order[2]:
            break
        env.step(action)
    seen = features(env, f"player_{order[3]}").header
    assert seen["hands"] == pytest.approx([5, 4, 4, 5])
    assert seen["scores"][:4] == pytest.approx([0, 1, 1, 0])
    assert seen["mover"][:4].tolist() == [0, 0, 0, 1]
    assert view(env.match).caption["players in order"] == ", ".join(map(str, order))


def test_an_imagined_game_draws_the_lot_anew_only_until_it_is_drawn():
    env = at_the_last_pick()
    assert len({lot(env.imagine(seed)) for seed in range(8)}) > 3
    drawn = lot(env)
    assert {tuple(env.imagine(seed).match.state.lot) for seed in range(8)} == {drawn}


def test_a_position_keeps_the_lot():
    env, other = at_the_last_pick(), teeter.make(GAME, players=4)
    other.reset(options={"position": env.position()})
    assert lot(other) == lot(env)
    other.reset(options={"position": env.position()})
    assert other.match.state.lot == env.match.state.lot != []


def test_a_forfeit_loses_for_the_whole_team():
    env = start(players=4, teams=True, illegal="forfeit")
    env.step(env.layout.action("idle"))
    assert list(env.rewards.values()) == [-0.5, 0.5, -0.5, 0.5]


def test_the_caption_gives_the_card_and_the_hands():
    env = placing()
    put(env, BAR)
    assert view(env.match).caption == {
        "card": "Place 1",
        "player_0 holds": "9",
        "player_1 holds": "10",
    }
    assert view(start(players=3).match).caption["blocks left to draft"] == "20"
    assert view(start(players=4, teams=True).match).caption["team B holds"] == "10"


def test_the_masses_are_options():
    blocks = [{"size": [0.04, 0.04, 0.01], "mass": 0.05}]
    env = start(blocks=blocks, deck={"place_1": 1}, base_mass=0.5, ball_mass=0.2)
    env.step(env.layout.action("hold"))
    env.step(env.layout.action("place", spot()))
    assert [block.mass for block in env.blocks()] == [0.5, 0.05]
    assert env.match.table.ball_mass == 0.2
    stored = json.loads(json.dumps(env.options.model_dump(mode="json")))
    assert teeter.make(GAME, **stored).options == env.options


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"players": 5}, "2, 3 or 4"),
        ({"players": 3, "teams": True}, "need players=4"),
        ({"deck": {"swap": 4, "wrecking_ball": 2}}, "needs a Place card"),
        ({"deck": {"place_4": 1}}, "deck.place_4"),
        ({"deck": {"place_1": -1}}, "deck.place_1"),
        ({"blocks": [{"size": [0.03, 0, 0.03]}]}, r"blocks.0.size.1=0 .* 0\.005"),
        ({"blocks": [{"size": [0.03, 0.02, 0.03], "shape": "cylinder"}]}, r"\(d, d, h\)"),
        ({"blocks": [{"size": [0.03] * 3, "mass": 0}]}, "blocks.0.mass"),
        ({"blocks": []}, "1 to 20 blocks, not 0"),
        ({"blocks": [{"size": [0.03] * 3, "count": 11}] * 2}, "1 to 20 blocks, not 22"),
        ({"blocks": [{"size": [0.03] * 3, "count": 1}], "players": 3}, "too few for 3"),
        ({"ball_mass": 0}, "ball_mass=0"),
        ({"ball_mass": 0.5}, "more than base_mass"),
    ],
)
def test_options_that_cannot_be_played_are_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        teeter.make(GAME, **options)


def test_careful_weighs_a_leaning_tower_back_where_centring_topples_it():
    env = placing()
    for kind, along in ((BRICK, 0), (PLATE, 5), (PLATE, 2)):
        put(env, kind, along)
    pick(env, CUBE)
    centre = env.layout.action("place", studies.CENTRE)
    for action, standing in ((Careful(env).act(env.last()[0]), 4), (centre, 1)):
        twin = copy.deepcopy(env)
        twin.step(action)
        assert len(twin.match.state.tower) == standing


def test_careful_lays_a_plate_when_level_and_a_taller_block_when_behind():
    env = placing()
    careful = Careful(env)
    assert careful.act(env.last()[0]) == env.layout.action("pick", PLATE)
    put(env, PLATE)
    assert env.layout.moves[careful.act(env.last()[0])].row in (CUBE, BAR, CYLINDER)


def test_careful_beats_random():
    result = teeter.evaluate(GAME, ["careful", "random"], 8)
    assert result.summary()["agents"][0]["wins"]["count"] >= 6


def test_the_trappers_two_blocks_stand_and_carefuls_next_one_topples_them():
    env, sprung = teeter.make(GAME, deck={"place_2": 1}), 0
    for seed in range(6):
        env.reset(seed=seed)
        put(env, BAR)
        put(env, BAR)
        heights = []
        for turn, player in ((2, Trapper(env)), (3, Careful(env))):
            while env.match.progress.turn < turn:
                env.step(player.act(env.last()[0]))
            heights.append(len(env.match.state.tower))
        sprung += heights[0] == 4 and heights[1] < 4
    assert sprung >= 4


def test_a_topped_column_is_the_one_that_the_game_then_shows():
    env = placing()
    put(env, BRICK, 2)
    before = Column.read(env.layout.read(env.last()[0]["observation"])["block"])
    spot, stance = 56, 1
    for verb, row in (("pick", PLATE), ("hold", stance), ("place", spot)):
        env.step(env.layout.action(verb, row))
    point = before.points_on_top(SPOTS[spot])
    foreseen = before.topped(env.options.blocks[PLATE].block(), STANCES[stance], point)
    shown = Column.read(env.layout.read(env.last()[0]["observation"])["block"])
    assert foreseen.position == pytest.approx(shown.position, abs=1e-3)
    assert foreseen.margins() == pytest.approx(shown.margins(), abs=1e-3)


def test_sometimes_nothing_budges_and_taller_towers_fall_more_often():
    options = teeter.make(GAME).options
    short, tall = (
        [
            studies.shuffled_tower(options, height, True, seed).swing(np.array([1.0, 0, 0])).fallen
            for seed in range(12)
        ]
        for height in (4, 12)
    )
    assert sum(map(bool, short)) < 6 < sum(map(bool, tall))
    assert all(BASE not in fallen for fallen in short + tall)
