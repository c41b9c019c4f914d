"""`search`. Its strength is measured by `teeter eval`."""

import copy

import pytest
from playing import over, small, snapshot

import teeter
from teeter.agents.search import Search
from teeter.envs.core.match import Match

GAMES = ["jenga", "agnej", "domino_tower", "wreck_that_tower"]


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("players", [2, 3])
def test_it_keeps_to_its_budget_and_leaves_the_game_alone(game, players, monkeypatch):
    env, trial, trials = small(game, max_turns=3, players=players), Search._trial, []
    monkeypatch.setattr(Search, "_trial", lambda *call: trials.append(call) or trial(*call))
    agent, most = teeter.agents.load("Search:6", env), 0
    env.reset(seed=0)
    while not over(env):
        twin = copy.deepcopy(env)
        trials.clear()
        action, most = agent.act(env.last()[0]), max(most, len(trials))
        for each in (env, twin):
            each.step(action)
        assert snapshot(env) == snapshot(twin)
    assert most == 6


def test_it_plans_only_in_what_its_player_can_know_and_in_batches(monkeypatch, batches):
    env, imagine, observers = small("jenga"), Match.imagine, []
    monkeypatch.setattr(Match, "imagine", lambda *call: observers.append(call[2]) or imagine(*call))
    env.reset(seed=0)
    teeter.agents.load("search:8", env).act(env.last()[0])
    assert set(observers) == {0}
    assert max(batches) == 8


def test_the_order_of_the_deck_does_not_change_its_choice():
    env = teeter.make("wreck_that_tower")
    for seed in range(3):
        env.reset(seed=seed)
        tables = env, env.imagine(99)
        first, second = (teeter.agents.load("search:8", t, 1).act(t.last()[0]) for t in tables)
        assert first == second


def test_it_survives_turns_in_which_its_network_brings_the_tower_down():
    """Each game of Agnej's policy against itself ends in a trap, so trials must show a way out."""
    env, saved = teeter.make("agnej"), []
    for seed in range(12):
        env.reset(seed=seed)
        policy = teeter.agents.load("trained", env)
        while not over(env):
            turn, before = env.last()[4]["turn"], copy.deepcopy(env)
            while not over(env) and env.last()[4]["turn"] == turn:
                env.step(policy.act(env.last()[0]))
        search = teeter.agents.load("search:16", before, seed)
        while not over(before) and before.last()[4]["turn"] == turn:
            before.step(search.act(before.last()[0]))
        saved.append(not over(before))
    assert sum(saved) >= 4
