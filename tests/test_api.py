import subprocess
import sys

import numpy as np
import pytest

import teeter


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
        ("jenga", {"physics": "slow"}, "'quick' or 'full'"),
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
