import copy
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest

import teeter
from teeter.envs.single_seat import SingleSeatEnv


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("jenag", {}, 'unknown game "jenag"; did you mean "jenga"'),
        ("chess", {}, "choose from jenga"),
        ("jenga", {"level": 3}, 'unknown option "level" for jenga; did you mean "levels"'),
        ("jenga", {"levels": 1}, "levels=1 .* greater than or equal to 2"),
        ("jenga", {"levels": 10**6}, "less than or equal to 30"),
        ("jenga", {"levels": 2.5}, "integer"),
        ("jenga", {"levels": 3, "Levels": 4}, "twice"),
        ("jenga", {"players": True}, "true or false"),
        ("jenga", {"players": 9}, "players=9"),
        ("jenga", {"hand_error": 1.5}, "in metres"),
        ("jenga", {"hand_error": float("nan")}, "finite"),
        ("jenga", {"physics": "quick"}, "'fast' or 'full'"),
        ("jenga", {"render_mode": "rgb"}, "render_mode"),
    ],
)
def test_make_names_what_is_wrong(game, options, message):
    with pytest.raises(ValueError, match=message):
        teeter.make(game, **options)


def test_names_and_values_are_read_as_people_type_them():
    env = teeter.make(" Jenga", **{"Levels": "6", "top-rule": "Official", "max_taps": "None"})
    assert env.options == teeter.make("jenga", levels=6, top_rule="official").options


@pytest.mark.parametrize(
    "use",
    [
        lambda env: env.step(0),
        lambda env: env.last(),
        lambda env: env.observe("player_0"),
        lambda env: env.agent_iter(),
        lambda env: env.render(),
        lambda env: env.state(),
    ],
)
def test_using_a_game_before_reset_says_so(use):
    with pytest.raises(RuntimeError, match="reset"):
        use(teeter.make("jenga", render_mode="ansi"))


@pytest.mark.parametrize("seed", [-1, 1.5, "7"])
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(ValueError, match="seed"):
        teeter.make("jenga").reset(seed=seed)


def test_a_scripted_game_loads_neither_torch_nor_opengl():
    program = """
import sys, teeter
assert not {"mujoco", "numba"} & sys.modules.keys()
env = teeter.single_seat("jenga", levels=3)
env.step(teeter.agents.load("careful", env).act(env.reset(seed=0)[0]))
assert not {"torch", "OpenGL"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def episode(env, seed):
    agent = teeter.agents.load("careful", env)
    observation, info = env.reset(seed=seed)
    total, ended = 0.0, False
    while not ended:
        assert np.array_equal(env.unwrapped.action_masks(), observation["action_mask"])
        observation, reward, ended, _, info = env.step(agent.act(observation))
        total += reward
    return total, info


def test_a_single_seat_is_drawn_and_paid_for_an_opponents_fall():
    env = gymnasium.make("teeter/jenga-v0", opponent="random", levels=5)
    games = [episode(env, seed) for seed in range(6)]
    assert {info["player"] for _, info in games} == {"player_0", "player_1"}
    assert all(total == (1 if info["player"] in info["winners"] else -1) for total, info in games)
    assert any(total == 1 for total, _ in games)


def test_a_single_seat_is_dealt_again_until_it_gets_a_move():
    env = teeter.single_seat("jenga", "random", seat=2, players=3, levels=4)
    for seed in range(4):
        info = env.reset(seed=seed)[1]
        assert (info["turn"], "outcome" in info) == (2, False)


def test_a_single_seat_forfeits_by_default_and_refuses_to_go_on():
    env = teeter.single_seat("jenga", seat=0, levels=3)
    env.reset(seed=0)
    _, reward, terminated, _, info = env.step(int(env.action_masks().argmin()))
    assert (reward, terminated, info["outcome"]) == (-1, True, "forfeit")
    with pytest.raises(RuntimeError, match="reset"):
        env.step(0)


def test_a_single_seat_copies_exactly():
    env = teeter.single_seat("jenga", "random", levels=5)
    action = teeter.agents.load("careful", env).act(env.reset(seed=1)[0])
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env]
    assert len({twin.step(action)[0]["observation"].tobytes() for twin in twins}) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"seat": 2}, "0 to 1"), ({"seat": 1.0}, "0 to 1"), ({"opponent": "carefull"}, '"careful"')],
)
def test_a_single_seat_checks_its_arguments_at_once(arguments, message):
    with pytest.raises(ValueError, match=message):
        teeter.single_seat("jenga", **arguments)


def test_an_opponents_illegal_action_is_an_error_and_not_a_win():
    class Idle:
        def act(self, observation):
            return len(observation["action_mask"]) - 1

    env = SingleSeatEnv(teeter.make("jenga", levels=3, illegal="forfeit"), lambda seed: Idle(), 1)
    with pytest.raises(ValueError, match="opponent in player_0 chose the illegal action"):
        env.reset(seed=np.int64(0))


@pytest.mark.parametrize("action", [9.0, np.array([9]), None])
def test_an_action_that_is_no_integer_raises_even_where_illegal_ones_forfeit(action):
    env = teeter.make("jenga", levels=3, illegal="forfeit")
    env.reset(seed=0)
    with pytest.raises(ValueError, match="not an integer"):
        env.step(action)


@pytest.mark.parametrize("make", [teeter.make, teeter.single_seat])
def test_reset_does_not_ignore_an_option_of_the_game(make):
    with pytest.raises(ValueError, match='"levels" is given to make'):
        make("jenga", levels=3).reset(options={"levels": 6})


def test_a_drawn_seat_that_never_gets_to_move_is_drawn_again():
    env = teeter.single_seat("jenga", players=8, levels=3, max_turns=1)
    assert env.reset(seed=0)[1]["player"] == "player_0"
