"""One suite over every registered game, in each of its variants."""

import copy
import pickle
import subprocess
import sys
from functools import partial
from itertools import islice

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, render_test, seed_test
from pettingzoo.test import state_test as check_state
from playing import actions, over, play, small, snapshot, variants

import teeter
from teeter.envs.core.registry import find_id
from teeter.experiments.recording.replays import first_difference, read_replay

each_game = pytest.mark.parametrize("game", teeter.GAMES)
each_variant = pytest.mark.parametrize(
    ("game", "options"),
    [
        pytest.param(game, options, id=f"{game}-{number}")
        for game in teeter.GAMES
        for number, options in enumerate(variants(game))
    ],
)
# PettingZoo gives these to any environment with a mask in its observation, unless it is on a list
# of its own games.
dict_observations = pytest.mark.filterwarnings(
    "ignore:Observation is not a NumPy array",
    "ignore:Observation space for each agent probably should be",
    'ignore:reset ignores "options"',  # Its test passes that key.
)


@each_variant
@dict_observations
def test_api(game, options):
    api_test(teeter.make(game, **options), num_cycles=10)


@each_variant
def test_seed(game, options):
    seed_test(partial(teeter.make, game, **options), num_cycles=8)


@each_variant
def test_state(game, options):
    env = teeter.make(game, illegal="forfeit", **options)

    class Parallel:  # The last part of the check is for parallel environments.
        state_space, reset, state = env.state_space, env.reset, env.state

    check_state(env, Parallel, num_cycles=5)


@each_game
def test_render(game, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    render_test(partial(small, game))


@each_game
def test_gymnasium_check_env(game, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    env = gymnasium.make(str(find_id(game)), **variants(game)[0])
    check_env(env.unwrapped)
    env.close()


@each_game
def test_pettingzoo_makes_it_by_id(game):
    env = pettingzoo.make("aec", str(find_id(game)), **variants(game)[0])
    twin = small(game)
    for each in (env, twin):
        each.reset(seed=1)
    assert snapshot(env) == snapshot(twin)


@each_game
def test_stock_maskable_ppo_trains(game):
    from sb3_contrib import MaskablePPO

    env = teeter.single_seat(game, "random", illegal="raise", **variants(game)[0])
    model = MaskablePPO("MultiInputPolicy", env, n_steps=16, batch_size=16, n_epochs=1, seed=0)
    before = model.policy.parameters_to_vector()
    model.learn(16)
    assert not np.array_equal(before, model.policy.parameters_to_vector())


@each_variant
def test_every_player_gets_its_final_reward_once(game, options):
    env = teeter.make(game, **options)
    env.reset(seed=2)
    chosen = actions(env, 2)
    totals, finals = dict.fromkeys(env.agents, 0.0), {}
    for player in env.agent_iter():
        _, reward, terminated, truncated, info = env.last()
        totals[player] += reward
        assert {"turn", "decision", "scores"} <= info.keys()
        if terminated or truncated:
            assert player not in finals
            finals[player] = info
        env.step(None if terminated or truncated else next(chosen))
    assert list(finals.values()) == [info] * len(totals)
    winners, losers = info["winners"], info["losers"]
    assert not set(winners) & set(losers)
    expected = dict.fromkeys(totals, 0.0)
    if env.options.reward == "score" or len(totals) == 1:
        expected = info["scores"]
    elif winners and losers:
        expected |= {p: 1 / len(winners) for p in winners} | {p: -1 / len(losers) for p in losers}
    assert totals == pytest.approx(expected)


@each_game
def test_score_rewards_add_up_to_the_scores(game):
    env = small(game, reward="score")
    env.reset(seed=3)
    totals = np.zeros(len(env.agents))
    for action in actions(env, 3, daring=0):
        env.step(action)
        totals += list(env.rewards.values())
    assert totals.any()
    assert totals.tolist() == list(env.last()[4]["scores"].values())


@each_game
def test_max_turns_truncates_with_no_winner(game):
    env = small(game, max_turns=1)
    env.reset(seed=0)
    play(env, daring=0)
    _, reward, terminated, truncated, info = env.last()
    assert (reward, terminated, truncated) == (0, False, True)
    assert (info["turn"], info["outcome"], info["winners"]) == (1, "max_turns", [])


@each_game
def test_a_used_environment_plays_like_a_new_one(game):
    used, new = small(game), small(game)
    used.reset(seed=9)
    play(used, 9)
    for env in (used, new):
        env.reset(seed=4)
    assert play(used, 4) == play(new, 4)


@each_game
def test_reset_without_a_seed_gives_a_new_game(game):
    env = small(game, max_turns=3)
    env.reset(seed=4)
    games = [play(env)]
    for _ in range(2):
        env.reset()
        games.append(play(env))
    assert games[0] != games[1] != games[2]
    env.reset(seed=env.match.seed)
    assert play(env) == games[2]


@each_variant
def test_copies_go_on_identically_and_leave_the_original_alone(game, options):
    env = teeter.make(game, **options)
    env.reset(seed=5)
    history = play(env, 5)[:24]
    env.reset(seed=5)
    for number, (action, expected) in enumerate(history):
        twin = copy.deepcopy(env) if number % 2 else pickle.loads(pickle.dumps(env))
        for later_action, later in history[number : number + 2]:
            twin.step(later_action)
            assert snapshot(twin) == later
        env.step(action)
        assert snapshot(env) == expected


@each_game
def test_imagine_keeps_the_present_and_redraws_the_future(game):
    env = small(game)
    env.reset(seed=6)
    for action in islice(actions(env, daring=0), 2):
        env.step(action)
    before = snapshot(env)
    twins = [env.imagine(seed) for seed in (1, 1, 2)]
    for twin in twins:
        assert twin.blocks() == env.blocks()
        assert np.array_equal(twin.last()[0]["observation"], env.last()[0]["observation"])
    first, again, other = (play(twin, daring=0) for twin in twins)
    assert first == again != other
    assert snapshot(env) == before


@each_variant
def test_observations_are_in_their_space_and_stay_as_given(game, options):
    env = teeter.make(game, **options)
    env.reset(seed=7)
    given = []
    for action in [*(action for action, _ in play(copy.deepcopy(env), 7)), None]:
        for player in {env.agent_selection, env.agents[-1]}:
            observation = env.observe(player)
            assert env.observation_space(player).contains(observation)
            assert observation["action_mask"].any()
            given.append((observation, copy.deepcopy(observation)))
        assert env.state_space.contains(env.state())
        env.step(action)
    for observation, kept in given:
        assert all(np.array_equal(observation[key], kept[key]) for key in kept)


@each_variant
def test_every_open_action_has_a_row_and_every_action_has_words(game, options):
    env = teeter.make(game, **options)
    env.reset(seed=8)
    kinds = {verb.name: rows.name for rows in env.layout.rows for verb in rows.verbs}
    for number, action in enumerate(actions(env, 8)):
        observation = env.last()[0]
        features = env.layout.read(observation["observation"])
        for legal in np.flatnonzero(observation["action_mask"]):
            verb, row = env.layout.moves[legal]
            assert features[kinds[verb]]["present"][row] == 1
        if number < 8:
            assert all(env.describe(each) for each in range(len(env.layout.moves)))
        env.step(action)


@each_variant
def test_field_names_do_not_depend_on_options(game, options):
    assert teeter.make(game, **options).layout.signature() == teeter.make(game).layout.signature()


@each_game
def test_an_illegal_action_raises_and_changes_nothing(game):
    env = small(game)
    env.reset(seed=0)
    before, mask = snapshot(env), env.last()[0]["action_mask"]
    for action in (int(mask.argmin()), len(mask), -1, None, 1.5, "left"):
        with pytest.raises(ValueError, match=rf"legal actions are \[{mask.argmax()}"):
            env.step(action)
    assert snapshot(env) == before


@each_game
def test_an_illegal_action_can_forfeit_instead(game):
    env = small(game, illegal="forfeit")
    env.reset(seed=0)
    culprit = env.agent_selection
    env.step(int(env.last()[0]["action_mask"].argmin()))
    assert over(env)
    assert (env.rewards[culprit], env.infos[culprit]["outcome"]) == (-1, "forfeit")


@each_game
def test_rendering_and_filming_do_not_change_the_game(game):
    plain, drawn = small(game), small(game, render_mode="rgb_array")
    for env in (plain, drawn):
        env.reset(seed=1)
    history, motions = play(plain, 1), []
    for number, (action, expected) in enumerate(history):
        drawn.match.apply_action(action, motions)
        drawn.follow(drawn.match)
        if number < 3 or over(drawn):
            drawn.render()
        assert snapshot(drawn) == expected
    assert motions
    drawn.close()


def test_two_environments_render_side_by_side_and_exit_in_silence():
    program = f"""
import teeter
for game, options in { {game: variants(game)[0] for game in teeter.GAMES}!r}.items():
    a, b = (teeter.make(game, render_mode="rgb_array", **options) for _ in "ab")
    a.reset(seed=0), b.reset(seed=0)
    first = a.render()
    assert first.std() > 5 and (b.render() == first).all(), game
    a.close()
    assert (b.render() == first).all(), game
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@each_game
def test_it_trains_is_evaluated_and_is_recorded(game, tmp_path):
    options = {**variants(game)[0], "max_turns": 2}
    measured = {"updates_per_checkpoint": 1, "baseline_games": 1}
    run = teeter.train(game, tmp_path, options=options, steps=1, games_per_update=2, **measured)
    [played] = teeter.evaluate(game, [run, "careful"], 1, options=options).games
    made = teeter.record(
        game, played.seats, tmp_path / "a.gif", options=options, seed=played.seed, size=(64, 64)
    )
    assert (run.updates, made.turns) == (1, played.turns)
    assert made.result.startswith(played.outcome.replace("_", " "))
    assert first_difference(read_replay(made.replay)) is None
