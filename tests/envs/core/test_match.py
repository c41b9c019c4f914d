import copy

import pytest
from playing import small, snapshot

import teeter
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match


@pytest.mark.parametrize("game", teeter.GAMES)
def test_an_environment_that_follows_a_match_is_the_one_that_was_stepped(game):
    stepped, following = small(game, reward="score"), small(game, reward="score")
    stepped.reset(seed=3)
    match, careful = Match(following.game, 3), teeter.agents.load("careful", stepped)
    while not match.is_over:
        action = careful.act(match.observe(match.mover))
        stepped.step(action)
        match.apply_action(action)
        following.follow(match)
        assert snapshot(following) == snapshot(stepped)


def test_a_clone_shares_its_game_and_nothing_that_changes():
    match = Match(Game("jenga", {"levels": 3}), 0)
    before, twin = match.global_state(), match.clone()
    twin.apply_action(twin.legal_actions()[0])
    assert twin.game is match.game
    assert (match.global_state() == before).all()
    assert (twin.global_state() != before).any()


def test_a_seat_is_told_all_that_it_earned_since_it_last_acted():
    match = Match(Game("agnej", {"blocks": 8, "buy_in": 2, "reward": "score"}), 0)
    for _ in range(3):
        match.apply_action(match.legal_actions()[0])
    assert (match.mover, match.rewards, match.rewards_since_acting) == (1, (0, 0), (0, -2))


def test_a_match_that_is_over_takes_no_action():
    match = Match(Game("agnej", {"max_turns": 1}), 0)
    while not match.is_over:
        match.apply_action(match.legal_actions()[0])
    assert (match.is_truncated, match.result().turns) == (True, 1)
    with pytest.raises(RuntimeError, match="over"):
        match.apply_action(match.legal_actions()[0])


def test_a_copy_of_an_environment_draws_the_same_actions_and_deals_by_itself():
    env = teeter.make("agnej", blocks=4)
    env.reset(seed=0)
    env.action_space("player_0").seed(1)
    twin, drawn = copy.deepcopy(env), []
    for each in (env, twin):
        each.reset()
        drawn.append([each.match.seed, *(each.action_space("player_0").sample() for _ in "abc")])
    assert drawn[0] == drawn[1]
    assert twin.infos["player_0"] is not env.infos["player_0"]
