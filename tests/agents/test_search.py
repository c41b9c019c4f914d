"""`search`. Its strength is measured by `teeter eval`."""

import copy

import numpy as np
import pytest
from playing import over, small, snapshot

import teeter
from teeter.agents.loading import resolve_agent
from teeter.agents.search import Search
from teeter.agents.weights import write_policy
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match

GAMES = ["jenga", "agnej", "domino_tower", "wreck_that_tower"]


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("players", [2, 3])
def test_it_keeps_to_its_budget_and_leaves_the_game_alone(game, players, monkeypatch):
    env, trial, trials = small(game, max_turns=2, players=players), Search._trial, []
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


@pytest.mark.parametrize("budget", [1, 2, 12])
def test_it_spends_even_the_least_budget(budget, monkeypatch):
    env, trial, trials = small("agnej"), Search._trial, []
    monkeypatch.setattr(Search, "_trial", lambda *call: trials.append(call) or trial(*call))
    env.reset(seed=0)
    teeter.agents.load(f"search:{budget}", env).act(env.last()[0])
    assert len(trials) == budget


def test_it_gives_weights_for_the_legal_actions_and_a_value():
    match = Match(Game("agnej", {"blocks": 8}), 0)
    search = resolve_agent("search:8", match.game).factory
    action, weights, value = search.analyse(match, np.random.default_rng(0))
    assert weights.sum() == pytest.approx(1)
    assert weights.nonzero()[0].tolist() == match.legal_actions()
    assert action == weights.argmax()
    assert -1.5 < value < 1.5


@pytest.mark.parametrize("name", ["search:2", "careful"])
def test_an_agent_that_looks_at_its_environment_keeps_to_the_observation_that_it_is_given(name):
    env = small("jenga", observation="poses")
    env.reset(seed=0)
    agent, seen, twin = teeter.agents.load(name, env), env.last()[0], copy.deepcopy(env)
    twin.step(favourite := agent.act(seen))
    with pytest.raises(ValueError, match="can only act on what the mover sees"):
        agent.act(twin.last()[0])
    least = int(np.setdiff1d(env.match.legal_actions(), favourite)[-1])
    only_that = np.eye(len(seen["action_mask"]), dtype=np.int8)[least]
    assert agent.act(seen | {"action_mask": only_that}) == least
    with pytest.raises(ValueError, match="opens none of the legal actions"):
        agent.act(seen | {"action_mask": 1 - seen["action_mask"]})
    assert np.array_equal(env.last()[0]["action_mask"], seen["action_mask"])


@pytest.mark.parametrize("table", ["outcome", "score"])
@pytest.mark.parametrize(("training", "worth"), [("outcome", 0), ("score", 1)])
def test_a_trial_is_paid_in_the_unit_of_the_networks_values(training, worth, table, tmp_path):
    """The game is cut off after a placement, which scores 1 and decides nothing."""
    env = small("jenga", reward=table, max_turns=1)
    policy, file = resolve_agent("trained", env.game).factory, tmp_path / "w.safetensors"
    write_policy(file, policy, Game("jenga", {"reward": training}), steps=0)
    env.reset(seed=0)
    careful = teeter.agents.load("careful", env)
    while env.match.progress.decision != "place":
        env.step(careful.act(env.last()[0]))
    search = resolve_agent(f"search:12:{file}", env.game).factory
    assert search.analyse(env.match, np.random.default_rng(0)).value == pytest.approx(worth)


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
        if sum(saved) == 4:
            break
    assert sum(saved) == 4
