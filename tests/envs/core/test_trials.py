"""`try_actions`, and the count of fallen blocks."""

import copy
import pickle
from itertools import islice

import numpy as np
import pytest
from playing import actions, over, small, snapshot

import teeter
from teeter.envs.core import trials

each_game = pytest.mark.parametrize("game", teeter.GAMES)


def legal(env):
    return np.flatnonzero(env.last()[0]["action_mask"])


def at_a_spot(game, turn=2, **options):
    env = small(game, **options)
    env.reset(seed=1)
    for action in actions(env, daring=0):
        info = env.last()[4]
        if info["turn"] >= turn and info["decision"] in ("spot", "place"):
            return env
        env.step(action)
    raise AssertionError("the game ended first")


@each_game
@pytest.mark.parametrize("level", ["features", "poses", "pixels"])
def test_a_trial_is_a_step_in_an_imagined_world_and_the_game_is_left_alone(game, level):
    env = at_a_spot(game, observation=level, reward="score")
    twin, tried = copy.deepcopy(env), legal(env)[[0, len(legal(env)) // 2, 0]]
    found = env.try_actions(tried, worlds=2, seed=3)
    assert found.rewards.shape == (3, 2, 2)
    assert (found.pixels is None) == (level != "pixels")
    seen = iter(found.observations())
    for row, action in enumerate(tried):
        for column, seed in enumerate(np.random.default_rng(3).integers(2**53, size=2).tolist()):
            world, at = env.imagine(seed, observer=env.agent_selection), (row, column)
            world.step(action)
            observation, _, terminated, truncated, info = world.last()
            np.testing.assert_equal(next(seen), observation)
            assert (found.terminated[at], found.truncated[at]) == (terminated, truncated)
            assert found.fallen[at] == info["fallen"]
            assert found.rewards[at].tolist() == list(world.rewards.values())
            assert f"player_{found.mover[at]}" == world.agent_selection
    for each in (env, twin):
        each.step(tried[1])
    assert snapshot(env) == snapshot(twin)


def test_worlds_differ_and_the_risk_is_at_the_edge():
    env = at_a_spot("wreck_that_tower", hand_error=0.004)
    risk = (env.try_actions(legal(env)[6::13], worlds=8).fallen > 0).mean(axis=1)
    assert risk[6] == 0
    assert 0 < risk[0] < 1 or 0 < risk[-1] < 1


def test_an_adjusted_action_is_tried_as_adjusted():
    env = at_a_spot("wreck_that_tower", placing="continuous", hand_error=0)
    middle = int(np.median(legal(env)))
    found = env.try_actions([middle, {"choice": middle, "adjust": [1, 0, 0]}])
    assert (found.observation[0] != found.observation[1]).any()


@pytest.mark.parametrize("illegal", ["raise", "forfeit"])
@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"actions": [24, 10**6]}, "illegal action 1000000 for player_0"),
        ({"actions": [0.5]}, "not an integer"),
        ({"actions": 0}, "a list of actions"),
        ({"worlds": 0}, "worlds is a whole number"),
        ({"worlds": 1.5}, "worlds is a whole number"),
        ({"seed": -1}, "a seed is a whole number"),
        ({"worlds": 10**7}, f"the limit is {trials.MAX_MEGABYTES:,} MB"),
    ],
)
def test_a_bad_argument_gets_one_error_and_changes_nothing(given, words, illegal):
    env = small("agnej", illegal=illegal)
    env.reset(seed=0)
    before = snapshot(env)
    with pytest.raises(ValueError, match=words):
        env.try_actions(**{"actions": [24], **given})
    assert snapshot(env) == before


def test_no_actions_give_empty_arrays():
    env = small("agnej")
    env.reset(seed=0)
    assert env.try_actions([], worlds=2).observation.shape == (0, 2, env.layout.size)


@pytest.mark.parametrize("game", ["jenga", "agnej", "domino_tower"])
def test_blocks_are_said_to_fall_in_just_the_step_that_ends_in_a_fall(game):
    env, falls = small(game), 0
    for seed in range(4):
        env.reset(seed=seed)
        assert env.last()[4]["fallen"] == 0
        for action in actions(env, seed, daring=0.7):
            env.step(action)
            info = env.last()[4]
            assert (info["fallen"] > 0) == (info.get("outcome") in ("fall", "wedged", "drop"))
        falls += info["fallen"] > 0
    assert falls


def test_in_wreck_that_tower_the_fallen_are_those_that_leave_the_tower():
    env, counts = teeter.make("wreck_that_tower", deck={"place_3": 3, "wrecking_ball": 1}), []
    env.reset(seed=0)
    for action in islice(actions(env, daring=0.3), 120):
        before = len(env.blocks()) + (env.last()[4]["decision"] == "spot")
        env.step(action)
        counts.append(env.last()[4]["fallen"])
        assert counts[-1] == before - len(env.blocks())
    assert max(counts) > 1


@each_game
def test_a_copy_shares_nothing_that_a_step_changes(game):
    env = small(game, max_turns=12, friction=(0.3, 0.5))
    env.reset(seed=2)
    for action in actions(env, daring=0.1):
        twin = env.match.clone()
        before = pickle.dumps(twin)
        env.step(action)
        env.match.clone().redraw(0, None if game == "jenga" else 0)
        assert pickle.dumps(twin) == before
    assert over(env)
    with pytest.raises(RuntimeError, match="the game is over"):
        env.try_actions([0])
