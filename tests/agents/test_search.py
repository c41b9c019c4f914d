"""`search`. Its strength is measured by `teeter eval`."""

import copy

import numpy as np
import pytest
from playing import over, small, snapshot

import teeter
from teeter.agents import search
from teeter.agents.loading import resolve_agent
from teeter.agents.networks.inference import Predictions
from teeter.agents.planning import Trial, Worlds
from teeter.agents.weights import write_policy
from teeter.envs.adapters.lockstep import alone
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.games.wreck_that_tower.pieces import SPOTS
from teeter.envs.physics.mujoco_table import MujocoTable

GAMES = ["jenga", "agnej", "domino_tower", "wreck_that_tower"]


@pytest.fixture
def searches(monkeypatch):
    """The race of each search that is made."""
    races, run = [], search._Race.run
    monkeypatch.setattr(search._Race, "run", lambda *call: races.append(call[0]) or run(*call))
    return races


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("players", [2, 3])
def test_it_searches_once_for_each_move_and_leaves_the_game_alone(game, players, searches):
    env, moves = small(game, max_turns=2, players=players), 0
    agent = teeter.agents.load("Search:4", env)
    env.reset(seed=0)
    while not over(env):
        twin, was = copy.deepcopy(env), (env.match.table.structure, env.match.mover)
        action = agent.act(env.last()[0])
        for each in (env, twin):
            each.step(action)
        assert snapshot(env) == snapshot(twin)
        moves += env.match.table.structure is not was[0] or env.match.mover != was[1]
    assert 0 < len(searches) <= moves


@pytest.mark.parametrize("budget", [1, 5, 40])
def test_its_budget_counts_the_calls_of_the_simulator(budget, monkeypatch):
    env, wait, waits = teeter.make("wreck_that_tower", deck={"place_1": 1}), MujocoTable.wait, []
    env.reset(seed=0)
    monkeypatch.setattr(MujocoTable, "wait", lambda table: waits.append(table) or wait(table))
    teeter.agents.load(f"search:{budget}", env).act(env.last()[0])
    assert 0.7 * budget <= len(waits) <= budget


def test_it_gives_weights_for_legal_actions_and_a_value_and_repeats_itself():
    match = Match(Game("agnej", {"blocks": 8}), 0)
    factory = resolve_agent("search:16", match.game).factory
    first, again = (factory.player(match.game, 3).analyse(match) for _ in range(2))
    assert first.weights[match.legal_actions()].sum() == pytest.approx(1)
    assert first.action == first.weights.argmax()
    assert -1.5 < first.value < 1.5
    np.testing.assert_equal(first, again)


@pytest.mark.parametrize("game", GAMES[1:])
def test_a_trial_ends_where_the_next_player_sees_their_spots(game):
    """The network's value is 1 there, and -100 before."""
    options = {"deck": {"place_2": 1}} if game == "wreck_that_tower" else {}
    match = Match(Game(game, options), 0)
    layout, policy = match.game.layout, resolve_agent("trained", match.game).factory

    def network(vectors):
        decisions = [layout.decision(layout.read(vector)) for vector in vectors]
        values = np.where(np.equal(decisions, "spot"), 1.0, -100.0)
        return policy.network(match.game)(vectors)[0], values

    rng = np.random.default_rng(0)
    worlds = Worlds(match, Predictions(network), match.game.obs_type, False, rng)
    trial = alone(worlds.attempt(0, []))
    assert (trial.worth, trial.moves) == (-1, 1 + (game == "wreck_that_tower"))


def test_it_looks_along_the_edge_of_what_stands_and_far_beyond_its_networks_favourites(searches):
    env = teeter.make("wreck_that_tower", deck={"place_1": 1})
    env.reset(seed=0)
    careful = teeter.agents.load("careful", env)
    while env.match.progress.turn < 2:
        env.step(careful.act(env.last()[0]))
    teeter.agents.load("search:96", env).act(env.last()[0])
    [race] = searches
    trials = [next(iter(each.values())) for each in race._trials.values()]
    standing = [trial for trial in trials if trial.went_on]
    assert len({trial.plan[0][:-1] for trial in standing}) >= 8
    assert max(trial.surprise for trial in standing) > search.STRANGE
    spots = np.array([SPOTS[env.match.move_of(trial.plan[0][-1]).row] for trial in standing])
    assert (spots.min(axis=0) <= -0.6).all()
    assert (spots.max(axis=0) >= 0.6).all()


def test_the_luck_of_a_world_is_not_credited_to_the_plans_that_met_it():
    race, luck = search._Race(None, 64, None), [0.5, -0.5, 0.1]
    met = {((1,),): (0.0, [0, 2]), ((2,),): (0.2, [1, 2]), ((3,),): (0.0, [0, 1, 2])}
    for plan, (merit, worlds) in met.items():
        race._trials[plan] = {w: Trial(plan, merit + luck[w], True, 0, 1) for w in worlds}
    hoped, trusted, _ = race.standings()
    assert hoped.argmax() == trusted.argmax() == 1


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
    planner = teeter.agents.load(f"search:12:{file}", env)
    assert planner.analyse(env.last()[0]).value == pytest.approx(worth, abs=0.06)


def test_it_plans_only_in_what_its_player_can_know_and_in_batches(monkeypatch, batches):
    env, imagine, observers = small("jenga"), Match.imagine, []
    monkeypatch.setattr(Match, "imagine", lambda *call: observers.append(call[2]) or imagine(*call))
    env.reset(seed=0)
    teeter.agents.load("search:30", env).act(env.last()[0])
    assert set(observers) == {0}
    assert max(batches) > 2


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
    for seed in range(6):
        env.reset(seed=seed)
        policy = teeter.agents.load("trained", env)
        while not over(env):
            turn, before = env.last()[4]["turn"], copy.deepcopy(env)
            while not over(env) and env.last()[4]["turn"] == turn:
                env.step(policy.act(env.last()[0]))
        planner = teeter.agents.load("search:16", before, seed)
        while not over(before) and before.last()[4]["turn"] == turn:
            before.step(planner.act(before.last()[0]))
        saved.append(not over(before))
        if sum(saved) == 2:
            break
    assert sum(saved) == 2
