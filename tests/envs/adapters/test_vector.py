import inspect
import re

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from teeter.envs.adapters.vector import VectorSeatEnv

GAME, SMALL = "teeter/agnej-v1", {"blocks": 4}


def history(envs, steps=10, **reset):
    rng, seen = np.random.default_rng(0), [envs.reset(**{"seed": 5, **reset})]
    for _ in range(steps):
        masks = np.array(envs.call("action_masks"))
        assert np.array_equal(masks, seen[-1][0]["action_mask"])
        seen.append(envs.step((rng.random(masks.shape) * masks).argmax(axis=1)))
    return [*seen, envs.reset()]


def both(settings=None, **arguments):
    arguments = SMALL | arguments
    ours = gymnasium.make_vec(GAME, 3, **(settings or {}), **arguments)
    return ours, gymnasium.make_vec(GAME, 3, "sync", vector_kwargs=settings, **arguments)


@pytest.mark.parametrize(
    "arguments",
    [
        {"opponent": "trained"},
        {"opponent": ["trained", "random"], "players": 3, "blocks": 6, "max_turns": 5},
        {"opponent": "trained", "max_episode_steps": 2},
        {"opponent": "trained", "settings": {"autoreset_mode": AutoresetMode.SAME_STEP}},
    ],
)
def test_it_plays_the_games_that_gymnasiums_own_does(arguments):
    ours, theirs = both(**arguments)
    assert isinstance(ours, SyncVectorEnv)
    assert type(ours) is not type(theirs)
    played = history(ours)
    assert data_equivalence(played, history(theirs), exact=True)
    assert any((step[2] | step[3]).any() for step in played[1:-1])
    assert ours.metadata == theirs.metadata


def test_lists_of_seeds_partial_resets_rendering_and_later_wrappers_work_as_they_did():
    results = []
    for envs in both(opponent="trained", render_mode="ansi"):
        seen = [history(envs, 1, seed=[7, 8, 3]), envs.render()]
        seen.append(envs.reset(seed=1, options={"reset_mask": np.array([True, False, True])}))
        envs.envs[1] = gymnasium.wrappers.TransformAction(envs.envs[1], lambda action: 0, None)
        results.append([*seen, history(envs, 2)])
    assert data_equivalence(*results, exact=True)


def test_a_game_that_has_ended_and_was_reset_by_hand_is_not_reset_again():
    results = []
    for envs in both(opponent="random"):
        envs.reset(seed=0)
        assert envs.step([-1] * 3)[2].all()
        seen, _ = envs.reset(options={"reset_mask": np.array([True, False, True])})
        results.append(envs.step(seen["action_mask"].argmax(axis=1)))
    assert data_equivalence(*results, exact=True)


def test_none_of_gymnasiums_private_names_is_used():
    theirs = {name for name in vars(both()[1]) if name.startswith("_")}
    assert not theirs & set(re.findall(r"\w+", inspect.getsource(VectorSeatEnv)))


def test_one_call_of_an_opponents_network_serves_all_the_games(batches):
    envs = gymnasium.make_vec(GAME, 6, opponent="trained", seat=1, **SMALL)
    for change in (lambda: None, lambda: envs.call("set_opponent", "trained")):
        change()
        batches.clear()
        envs.reset(seed=0)
        assert batches[0] == 6
    envs.set_opponent(["random"])
    batches.clear()
    assert (envs.reset()[1]["opponent"].tolist(), batches) == ([0] * 6, [])


def test_an_illegal_action_moves_no_game():
    ours, theirs = both(opponent="random", illegal="raise")
    with pytest.raises(gymnasium.error.ResetNeeded):
        ours.step([0, 0, 0])
    theirs.reset(seed=0)
    legal = ours.reset(seed=0)[0]["action_mask"].argmax(axis=1)
    with pytest.raises(ValueError, match="illegal action"):
        ours.step([*legal[:2], -1])
    assert data_equivalence(ours.step(legal), theirs.step(legal), exact=True)


def test_it_can_be_made_again_from_its_spec_and_needs_a_game():
    envs = gymnasium.make_vec(gymnasium.make_vec(GAME, 2, opponent="random", **SMALL).spec)
    assert (envs.num_envs, envs.get_attr("options")[0].blocks) == (2, 4)
    with pytest.raises(ValueError, match="num_envs"):
        gymnasium.make_vec(GAME, 0)
