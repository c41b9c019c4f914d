"""Versions, with a Jenga v9 that exists only here and differs by one default."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from safetensors import safe_open

import teeter
from teeter.envs.core.registry import SPECS, GameId
from teeter.envs.games.jenga import spec

SMALL = {"options": {"levels": 3}, "games_per_update": 2, "baseline_games": 0}


@pytest.fixture(autouse=True)
def newer(monkeypatch, tmp_path):
    newest = replace(spec.V0, defaults={"top_rule": "official"})
    monkeypatch.setattr(spec, "NEWER", newest, raising=False)
    monkeypatch.setitem(SPECS, GameId("jenga", 9), f"{spec.__name__}:NEWER")
    monkeypatch.chdir(tmp_path)


def game_of(weights):
    with safe_open(weights, "numpy") as file:
        return json.loads(file.metadata()["teeter"])["game"]


@pytest.mark.parametrize(
    ("name", "version", "top_rule"),
    [
        ("jenga", 9, "official"),
        ("jenga-v9", 9, "official"),
        ("jenga-v0", 0, "any_but_top"),
        ("teeter/jenga-v0", 0, "any_but_top"),
        (" Jenga_V0", 0, "any_but_top"),
    ],
)
def test_a_name_gives_the_newest_version_unless_it_says_which(name, version, top_rule):
    env = teeter.make(name)
    assert (env.metadata["name"], env.options.top_rule) == (f"teeter/jenga-v{version}", top_rule)


def test_an_option_overrides_a_versions_default_however_it_is_typed():
    assert teeter.make("jenga", **{"Top-Rule": "any_but_top"}).options.top_rule == "any_but_top"


def test_a_version_that_does_not_exist_is_refused_with_those_that_do(command):
    assert "no jenga-v7 in this Teeter; it has jenga-v0" in command("eval jenga-v7 random", 2)


def test_weights_know_their_version_and_play_both():
    for name in ("jenga-v0", "jenga-v9"):
        run = teeter.train(name, name, steps=1, **SMALL)
        assert game_of(run.path / "policy.safetensors") == f"teeter/{name}"
    for name in ("jenga-v0", "jenga"):
        result = teeter.evaluate(name, ["jenga-v0", "jenga-v9"], 2, options={"levels": 3})
        assert result.summary()["game"] == teeter.make(name).metadata["name"]


def test_a_run_resumes_on_the_version_that_it_began_with():
    first = teeter.train("jenga-v0", "run", steps=1, **SMALL)
    again = teeter.train("jenga", "run", resume=True, steps=first.steps + 1)
    assert (again.summary()["game"], again.updates) == ("teeter/jenga-v0", 2)
    with pytest.raises(ValueError, match="for teeter/jenga-v0, not teeter/jenga-v9"):
        teeter.train("jenga-v9", "run", resume=True)


@pytest.mark.parametrize(
    ("written", "version"),
    [('game = "jenga"', 9), ('game = "jenga-v0"', 0), ('game = "jenga"\nformat_version = 1', 0)],
)
def test_a_config_may_fix_the_version_and_a_stored_one_of_format_1_does(written, version):
    Path("my.toml").write_text(written)
    run = teeter.train("jenga", "run", config="my.toml", minutes=1e-9, **SMALL)
    assert run.summary()["game"] == f"teeter/jenga-v{version}"


def test_a_replay_is_verified_on_its_own_version(command):
    command("record jenga-v0 careful --option levels=3 --size 64x64 --out a.gif")
    result = command("replay a.json --verify --json")
    assert (result["game"], result["verified"]) == ("teeter/jenga-v0", True)


MENDED = {
    "jenga": {"leaving": "if_loaded", "heights": "nominal"},
    "agnej": {"nudging": "free_block", "starter": "lot"},
    "domino_tower": {"wedging": "wedged"},
    "wreck_that_tower": {"order": "lot", "last_choices": True},
}


@pytest.mark.parametrize("game", MENDED)
def test_v1_is_v0_with_quick_physics_and_mended_rules(game):
    old, new = teeter.make(f"{game}-v0"), teeter.make(f"{game}-v1")
    assert old.options.physics == "fast"
    assert new.options == old.options.model_copy(update={"physics": "quick"} | MENDED[game])
    assert new.observation_space("player_0") == old.observation_space("player_0")
    assert new.layout.moves == old.layout.moves
