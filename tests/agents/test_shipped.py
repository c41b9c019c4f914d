"""`trained` and `lookahead`. Their strength is measured by `teeter eval`."""

import copy
import json
from pathlib import Path

import pytest
from playing import over, small, snapshot
from safetensors import safe_open

import teeter
from teeter.configs.loading import resolve
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.core.registry import SPECS

ROOT = Path(__file__).parents[2]
SHIPPED = [game for game in teeter.GAMES if Game(game).spec.trained]
each_game = pytest.mark.parametrize("game", SHIPPED)
# Each weights file, with the first version that has it.
OWNERS = {Game(str(game)).spec.trained: str(game) for game in sorted(SPECS, reverse=True)}
each_policy = pytest.mark.parametrize("game", [game for file, game in OWNERS.items() if file])


@each_policy
def test_a_shipped_policy_is_small_and_has_the_options_and_the_length_of_its_config(game):
    file = ROOT / "agents/trained" / Game(game).spec.trained
    with safe_open(file, "numpy") as weights:
        [metadata] = map(json.loads, weights.metadata().values())
    config = resolve(game, [ROOT / "configs/trained" / f"{file.stem}.toml"], {})
    default = Game(game, {"max_turns": config.options["max_turns"]})
    assert file.stat().st_size < 2e6
    assert Game(game, metadata["options"]).stored_options() == config.options
    assert config.options == default.stored_options()
    assert metadata["steps"] == pytest.approx(config.steps, rel=0.01)


@each_policy
def test_a_shipped_policy_beats_a_weaker_rival_far_more_often_than_an_untrained_one(game, tmp_path):
    """A policy that is damaged, or that reads its fields wrongly, cannot do that."""
    old = ROOT / "agents/trained" / Game(f"{Game(game).name}-v0").spec.trained
    # In Wreck That Tower, v0's policy is the stronger of the two.
    rival = "careful" if game.endswith("-v0") or "wreck" in game else old
    untrained = teeter.train(game, tmp_path, minutes=1e-9)
    shipped, blank = (
        teeter.evaluate(game, [agent, rival], 8).summary()["agents"][0]["wins"]["count"]
        for agent in ("trained", untrained)
    )
    assert shipped >= max(4, blank + 3)


@each_game
def test_lookahead_keeps_to_its_budget_and_leaves_the_game_alone(game, monkeypatch):
    env, imagine, trials = small(game, max_turns=3), Match.imagine, []
    monkeypatch.setattr(Match, "imagine", lambda *call: trials.append(call) or imagine(*call))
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
