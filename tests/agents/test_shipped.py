"""`trained` and `lookahead`. Their strength is measured by `teeter eval`."""

import copy
from importlib import resources

import pytest
from playing import over, small, snapshot

import teeter
from teeter.envs.aec import TeeterEnv


@pytest.mark.parametrize("game", teeter.GAMES)
def test_a_shipped_policy_is_small_and_plays_the_default_game(game):
    assert (
        len(resources.files("teeter.agents").joinpath(f"trained/{game}.safetensors").read_bytes())
        < 2e6
    )
    env = teeter.make(game, max_turns=4)
    agent = teeter.agents.load("trained", env)
    env.reset(seed=0)
    while not over(env):
        env.step(agent.act(env.last()[0]))
    assert env.last()[4]["turn"] >= 2


@pytest.mark.parametrize("game", teeter.GAMES)
def test_lookahead_keeps_to_its_budget_and_leaves_the_game_alone(game, monkeypatch):
    env, imagine, trials = small(game, max_turns=3), TeeterEnv.imagine, []
    monkeypatch.setattr(TeeterEnv, "imagine", lambda *call: trials.append(call) or imagine(*call))
    agent, most = teeter.agents.load("Lookahead:3", env), 0
    env.reset(seed=0)
    while not over(env):
        twin = copy.deepcopy(env)
        trials.clear()
        action, most = agent.act(env.last()[0]), max(most, len(trials))
        for each in (env, twin):
            each.step(action)
        assert snapshot(env) == snapshot(twin)
    assert most == 3


def test_lookahead_survives_a_turn_in_which_trained_brings_the_tower_down():
    env, saved = teeter.make("jenga", levels=5, max_taps=0), []
    for seed in range(12):
        env.reset(seed=seed)
        stood = []
        for name in ("trained", "lookahead"):
            twin = copy.deepcopy(env)
            agent = teeter.agents.load(name, twin)
            while not (over(twin) or twin.last()[4]["turn"]):
                twin.step(agent.act(twin.last()[0]))
            stood.append(not over(twin))
        saved.append(stood[1] - stood[0])
    assert sum(saved) > 0
