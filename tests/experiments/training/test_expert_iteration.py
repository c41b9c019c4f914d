"""Learning from the search. How strong that makes a network is measured by `teeter eval`."""

import numpy as np
import pytest
from own_networks import ByRow
from safetensors.numpy import load_file
from training_runs import run

import teeter
from teeter.agents.loading import resolve_agent
from teeter.agents.networks.inference import predict
from teeter.agents.planning import choices
from teeter.agents.search import Analysis, Planner
from teeter.configs.loading import resolve
from teeter.envs.adapters.lockstep import alone
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.experiments.evaluation.playing import decisions
from teeter.experiments.training.expert_iteration import Searches

SMALL = {"blocks": 4}
KEYS = {
    "algorithm": "search",
    "budget": 4,
    "searched_share": 1,
    "games_per_update": 2,
    "games_at_once": 1,
    "width": 8,
}


def buffer_of(folder):
    state = load_file(folder / "state.safetensors")
    return {k.removeprefix("memory/"): a for k, a in state.items() if k.startswith("memory/")}


@pytest.mark.parametrize("where", ["here", pytest.param("cluster", marks=pytest.mark.slow)])
def test_it_gives_the_same_bits_in_pieces(where, tmp_path, request):
    whole, pieces = tmp_path / "whole", tmp_path / "pieces"
    keys = KEYS | {"buffer_size": 30, "searched_share": 0.7, "updates_per_checkpoint": 1}
    keys |= {"looks": 2, "variants": [{"share": 0.4, "blocks": 6, "players": 3}]}
    run(whole, "agnej", SMALL, steps=120, **keys)
    assert [len(a) for name, a in buffer_of(whole).items() if "target" in name] == [30, 30]

    run(pieces, "agnej", SMALL, steps=1, **keys)
    cluster = request.getfixturevalue("dask").scheduler_address if where == "cluster" else None
    run(pieces, "agnej", SMALL, steps=120, resume=True, cluster=cluster)
    for file in ("policy.safetensors", "state.safetensors"):
        assert (pieces / file).read_bytes() == (whole / file).read_bytes()
    with pytest.raises(ValueError, match="trained with algorithm = 'search', not 'ppo'"):
        run(pieces, "agnej", SMALL, resume=True, algorithm="PPO")


def test_the_network_learns_the_searchs_choice_and_its_value(tmp_path, monkeypatch):
    """The search is one that takes the last legal action, and values every position at 3."""

    def analyse(planner, match):
        action = match.legal_actions()[-1]
        return Analysis(action, np.eye(match.game.layout.action_count)[action], 3.0)

    monkeypatch.setattr(Planner, "analyse", analyse)
    options = {"max_turns": 1, "reward": "score"}
    keys = KEYS | {"reuse": 60, "batch_size": 8, "learning_rate": 0.02, "gamma": 0}
    trained = run(tmp_path, "agnej", SMALL | options, steps=30, **keys)
    env = teeter.make("agnej", **SMALL, **options)
    env.reset(seed=0)
    [chances], [value] = trained.predict([env.last()[0]])
    assert chances[env.match.legal_actions()[-1]] > 0.9
    assert value == pytest.approx(1.5, abs=0.3)  # Halfway to the return, which is 0.


def test_a_rarer_decision_that_gains_much_outweighs_those_that_gain_nothing(tmp_path, monkeypatch):
    """In one turn of four, the search gains by the last legal action. Else it takes the first."""

    def analyse(planner, match):
        planner.gain = 0.3 * (match.seed % 4 == 0)
        action = match.legal_actions()[-1 if planner.gain else 0]
        return Analysis(action, np.eye(match.game.layout.action_count)[action], 0.0)

    monkeypatch.setattr(Planner, "analyse", analyse)
    options = SMALL | {"max_turns": 1}
    keys = KEYS | {"games_per_update": 16, "reuse": 20, "batch_size": 8, "learning_rate": 0.02}
    trained = run(tmp_path, "agnej", options, steps=60, **keys)
    env = teeter.make("agnej", **options)
    env.reset(seed=0)
    [chances], _ = trained.predict([env.last()[0]])
    assert chances[env.match.legal_actions()[-1]] > 0.5


def test_turns_that_are_not_searched_teach_the_policy_too(tmp_path):
    run(tmp_path, "agnej", SMALL, steps=40, **KEYS | {"searched_share": 0})
    weights = load_file(tmp_path / "policy.safetensors")
    assert not buffer_of(tmp_path)
    assert weights["kinds.spot_rows.judge.bias"].any()  # It starts at 0, and no value needs it.


def test_looks_favour_the_target_whose_spots_are_worth_most_and_leave_nudges_their_chances():
    """The network likes all actions alike, and is pleased only by the spots on the second stick."""
    config = resolve("domino_tower", [], {"searched_share": 0, "looks": 1000})
    game, rng = config.game_at(), np.random.default_rng(0)
    layout, match = game.layout, Match(game, 0)
    for action in decisions(match, [resolve_agent("careful", game)]):
        if match.progress.turn == 3:
            break
        match.apply_action(action)

    def network(vectors):
        seen = layout.read(vectors)
        is_pleased = seen["spot"]["present"].any(axis=1)
        values = is_pleased * seen["stick"]["target"][:, 1] * 0.9
        return np.zeros((len(vectors), layout.action_count), np.float32), values

    collector = Searches(config, game, resolve_agent("trained", game).factory)
    collector.network, observation = network, match.observe(match.mover)
    chosen = [alone(collector.decide(match, observation, rng)) for _ in range(12)]
    looked = [each for each in chosen if choices(layout)[each.action]]
    assert 0 < len(looked) < len(chosen)  # A nudge that is drawn is left to PPO.
    [log_probs], _ = predict(network, [observation])
    expected = np.where(choices(layout), 0, np.exp(log_probs))
    expected[layout.action("on", 1)] = 1 - expected.sum()
    for action, value, weights in looked:
        assert (action, value) == (layout.action("on", 1), pytest.approx(0.9, abs=1e-3))
        assert weights / weights.sum() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("name", teeter.GAMES)
def test_looks_teach_only_legal_actions_in_any_game(name, tmp_path):
    keys = KEYS | {"searched_share": 0, "looks": 3, "rewinds": 1, "chain_rewinds": True}
    run(tmp_path, name, {"max_turns": 5}, steps=25, **keys)
    kept = {key.partition("/")[2]: a for key, a in buffer_of(tmp_path).items()}
    assert bool(kept) == choices(Game(name).layout).any()
    if kept:
        assert kept["weights"].sum(axis=1).min() > 0
        assert not kept["weights"][kept["action_mask"] == 0].any()


def test_it_trains_a_users_network_from_the_command_line(tmp_path, command):
    (config := tmp_path / "c.toml").write_text(
        "budget = 2\nsearched_share = 1\ngames_per_update = 2\n"
    )
    network = f"--network own_networks:{ByRow.__name__} --config {config} --option blocks=4"
    command(f"train agnej --algorithm Search {network} --steps 1 --workers 1 --out {tmp_path}/r")
    [weights] = (a for name, a in buffer_of(tmp_path / "r").items() if "weights" in name)
    assert weights.sum(axis=1).min() > 0
    before, after = sorted((tmp_path / "r").rglob("*0.safetensors"))[0], "r/policy.safetensors"
    first, last = load_file(before), load_file(tmp_path / after)
    assert any(not np.array_equal(first[name], last[name]) for name in first)


def test_it_refuses_pay_that_the_search_does_not_plan_for(tmp_path):
    with pytest.raises(ValueError, match="set lead_weight = 0"):
        run(tmp_path, "agnej", SMALL, lead_weight=1, **KEYS)
