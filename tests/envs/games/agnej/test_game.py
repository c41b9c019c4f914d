"""Whole games on the real table, and what players see of them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playing import actions, over

import teeter
from teeter.agents.scripted.agnej.careful import Careful
from teeter.envs.core import presenting
from teeter.envs.games.agnej.offers import STANCES
from teeter.envs.geometry.placements import Posture, Stance

CENTRE = 24
CROSSWISE_ON_END = STANCES.index(Stance(Posture.ON_END, np.pi / 2))


def do(env, *moves):
    for move in moves:
        env.step(env.layout.action(*move))


def features(env):
    return env.layout.read(env.last()[0]["observation"])


def founded(regions=(8, 40), **options):
    env = teeter.make("agnej", hand_error=0, **options)
    env.reset(seed=0)
    for region in regions:
        do(env, ("hold_one", 0), ("region", region), ("place", CENTRE))
    return env


def killed(**options):
    """Block 2 lies 19 mm along foundation 1, and block 3 stands on end 33 mm further out."""
    env = founded(**options)
    do(env, ("hold_one", 0), ("place", CENTRE + 7))
    do(env, ("target", 2), ("hold_one", CROSSWISE_ON_END), ("place", CENTRE + 14))
    assert not over(env)
    return env


@pytest.mark.parametrize("physics", ["quick", "full"])
@pytest.mark.parametrize("spot", [CENTRE, CENTRE - 2])
def test_nothing_stands_on_the_first_turn_kill(physics, spot):
    env = killed(physics=physics)
    do(env, ("hold_one", 0), ("place", spot))
    assert env.last()[4]["outcome"] == "fall"
    assert env.last()[4]["losers"] == ["player_1"]


@pytest.mark.parametrize("physics", ["quick", "full"])
def test_careful_nudges_its_way_out_of_the_first_turn_kill(physics):
    env = killed(physics=physics)
    careful, played = Careful(env), []
    while env.agent_selection == "player_1" and not over(env):
        action = careful.act(env.last()[0])
        played.append(env.layout.moves[action])
        env.step(action)
    assert not over(env)
    assert ("nudge", 2) in played
    assert ("nudge_back", 0) in played


def test_the_rows_show_which_joint_is_strained_and_which_way():
    blocks = features(killed())["block"][:4]
    assert blocks["under_target"].tolist() == [0, 1, 1, 1]
    assert blocks["riders"].round().tolist() == [0, 2, 1, 0]
    assert blocks["beneath"].round().tolist() == [0, 0, 1, 2]
    bears_at = (0.01875 + 2 * 0.05175) / 3
    assert blocks["lean"][2] == pytest.approx([bears_at, 0], abs=5e-4)
    assert blocks["strain"][2] == pytest.approx(0.0375 - bears_at, abs=5e-4)
    assert blocks["balance_with"][3] == pytest.approx(blocks["strain"][2])
    assert blocks["tips_at"][2] == pytest.approx(np.arctan(0.0045 / 0.0375), abs=0.01)


def test_a_bridge_stands_and_is_shown_as_shared_by_its_legs():
    env = founded(regions=(17, 38))
    do(env, ("hold_one", 0))
    assert features(env)["spot"]["bridges"][3] == 1
    do(env, ("place", 3))
    blocks = features(env)["block"][:3]
    assert not over(env)
    assert blocks["shared"].tolist() == [1, 1, 0]
    assert blocks["balance_with"][2] > 0.01


def test_the_rows_show_a_counterweight():
    env = founded()
    do(env, ("hold_one", 0), ("place", CENTRE + 14), ("target", 2))
    do(env, ("hold_one", 4), ("place", CENTRE - 14), ("hold_one", 0), ("place", CENTRE - 7))
    assert features(env)["block"]["balance_without"][3] == pytest.approx(0.0045, abs=5e-4)


def test_the_ways_show_what_stands_in_each_lane():
    env = founded(regions=(10, 38), blocks=4)
    do(env, ("hold_stacked", 4), ("place", CENTRE), ("take", 0))
    ways = features(env)["way"]
    assert ways["in_the_way"].tolist() == [2, 0, 0, 0, 0, 0, 0, 0]
    assert ways["distance"].argmin() == 4


@pytest.mark.parametrize("gravity", [0.5, 25])
def test_a_game_is_played_out_under_any_gravity(gravity):
    env = teeter.make("agnej", blocks=8, gravity=gravity)
    env.reset(seed=1)
    for action in actions(env, daring=0):
        env.step(action)
    assert env.last()[4]["outcome"] == "cleared"


@settings(max_examples=12)
@given(
    players=st.sampled_from([2, 3, 8]),
    buy_in=st.integers(0, 2),
    daring=st.sampled_from([0, 0.05, 0.2]),
    seed=st.integers(0, 2**31),
)
def test_rewards_add_up_to_scores_and_no_block_goes_missing(players, buy_in, daring, seed):
    env = teeter.make("agnej", players=players, blocks=16, buy_in=buy_in, reward="score")
    env.reset(seed=seed)
    earned, state = dict.fromkeys(env.agents, 0.0), env.match.state
    for action in actions(env, seed, daring):
        env.step(action)
        earned = {player: earned[player] + env.rewards[player] for player in earned}
        assert earned == env.last()[4]["scores"]
        assert state.bank + sum(state.piles) + len(env.blocks()) + state.carried == 16


def test_careful_builds_the_whole_set_and_never_proposes():
    env, verbs = teeter.make("agnej"), set()
    env.reset(seed=0)
    for action in actions(env, daring=0):
        verbs.add(env.layout.moves[action].verb)
        env.step(action)
    assert (len(env.match.state.placers), "carry" in verbs, "propose" in verbs) == (54, True, False)


def test_careful_beats_random():
    result = teeter.evaluate("agnej", ["careful", "random"], 20, options={"blocks": 18})
    assert result.summary()["agents"][0]["wins"]["count"] >= 18


def test_the_view_shows_the_field_and_the_phase():
    view = presenting.view(founded(field_size=0.4).match)
    assert [actor.size[:2] for actor in view.scenery] == [(0.4, 0.4)]
    assert view.caption == {"phase": "build-up", "blocks in the pile": "52"}
