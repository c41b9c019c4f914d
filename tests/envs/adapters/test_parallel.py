import pettingzoo
import pytest
from pettingzoo.test import parallel_api_test
from playing import actions, small, variants

import teeter

each_game = pytest.mark.parametrize("game", teeter.GAMES)


def parallel(game, **options):
    return pettingzoo.make("parallel", f"teeter/{game}", **variants(game)[0], **options)


@each_game
def test_it_passes_pettingzoos_test(game):
    with pytest.warns(UserWarning, match='reset ignores "options"'):
        parallel_api_test(parallel(game), num_cycles=30)


@each_game
@pytest.mark.parametrize("info", ["words", "numeric"])
def test_it_plays_the_same_game_and_ignores_those_who_wait(game, info):
    env, turns = (make(game, info=info, reward="score", max_turns=6) for make in (parallel, small))
    turns.reset(seed=3)
    seen, infos = env.reset(seed=3)
    keys = set(infos["player_0"])
    for action in actions(turns):
        mover = turns.agent_selection
        for player, observation in seen.items():
            assert infos[player]["active_agent"] == (mover if info == "words" else int(mover[-1]))
            assert observation["action_mask"][-1] == (player != mover)
        seen, rewards, terminated, _, infos = env.step(
            {"player_0": 0, "player_1": 0, mover: action}
        )
        turns.step(action)
        assert (rewards, terminated) == (turns.rewards, turns.terminations)
        assert (seen[mover]["observation"] == turns.observe(mover)["observation"]).all()
    assert env.agents == []
    assert info == "words" or set(infos["player_0"]) == keys
