import copy
import pickle
from collections import Counter

import gymnasium
import numpy as np
import pytest

import teeter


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
    env = gymnasium.make("teeter/jenga-v1", opponent="random", levels=5)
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

    env = teeter.single_seat("jenga", Idle(), seat=1, levels=3)
    with pytest.raises(ValueError, match="opponent in player_0 chose the illegal action"):
        env.reset(seed=np.int64(0))


def test_a_drawn_seat_that_never_gets_to_move_is_drawn_again():
    env = teeter.single_seat("jenga", players=8, levels=3, max_turns=1)
    assert env.reset(seed=0)[1]["player"] == "player_0"


class Counting:
    """Plays its first legal action, and counts how often."""

    def __init__(self):
        self.decisions = 0

    def act(self, observation):
        self.decisions += 1
        return int(observation["action_mask"].argmax())


@pytest.mark.parametrize("redraw", [False, True])
def test_a_position_in_which_the_opponent_always_loses_at_once_is_soon_refused(redraw):
    game, rival = teeter.make("jenga", levels=2), Counting()
    game.reset(seed=0)
    while not game.match.is_over:
        position, seat = game.position(), game.match.mover
        game.step(rival.act(game.last()[0]))
    env, rival.decisions = teeter.single_seat("jenga", rival, 1 - seat, levels=2), 0
    with pytest.raises(ValueError, match=f"games in a row ended before player_{1 - seat}"):
        env.reset(seed=0, options={"position": position, "redraw": redraw})
    assert rival.decisions < 50


def test_each_reset_draws_one_opponent_from_a_list_and_says_which():
    rivals, drawn = [Counting(), Counting(), Counting()], Counter()
    env = teeter.single_seat("agnej", rivals, seat=1, blocks=6)
    for seed in range(30):
        before = [rival.decisions for rival in rivals]
        place = env.reset(seed=seed)[1]["opponent"]
        played = [n for n, rival in enumerate(rivals) if rival.decisions > before[n]]
        assert played == [place] == [env.reset(seed=seed)[1]["opponent"]]
        drawn[place] += 1
    assert min(drawn[place] for place in range(3)) >= 5


def test_a_league_can_change_between_games_and_a_bad_one_changes_nothing():
    env, newcomer = teeter.single_seat("agnej", "careful", seat=1, blocks=6), Counting()
    assert "opponent" not in env.reset(seed=0)[1]
    env.set_opponent([newcomer])
    for bad, message in (([], "at least one"), (["careful", "nobody"], "unknown agent")):
        with pytest.raises(ValueError, match=message):
            env.set_opponent(bad)
    assert newcomer.decisions == 0
    assert env.reset(seed=0)[1]["opponent"] == 0
    assert newcomer.decisions == 3
