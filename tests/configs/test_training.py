import json
from pathlib import Path

import pytest
from safetensors import safe_open

import teeter
from teeter.configs.training import as_toml, resolve

ROOT = Path(__file__).parents[2]
CLEAN = 'epochs = 2\n[options]\nlevels = 6\ntop_rule = "official"\n'


def read(tmp_path, content, game="jenga", **options):
    file = tmp_path / "my config é.toml"
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return resolve(game, [file], {}, options)


@pytest.mark.parametrize("game", teeter.GAMES)
def test_a_resolved_preset_reads_back_the_same(game, tmp_path):
    config = resolve(game, [], {"seed": 5}, {})
    assert read(tmp_path, as_toml(config), game) == config


def test_a_curriculum_changes_only_what_it_names_and_reads_back(tmp_path):
    stages = '[[curriculum]]\nUntil = "10"\nLevels = "3"\n[[curriculum]]\nuntil = 20\nmax_taps = 0'
    config = read(tmp_path, CLEAN + stages)
    found = [config.options_at(steps) for steps in (9, 10, 20)]
    assert [(o["levels"], o["max_taps"]) for o in found] == [(3, None), (6, 0), (6, None)]
    assert read(tmp_path, as_toml(config)) == config


@pytest.mark.parametrize("game", teeter.GAMES)
def test_a_shipped_policy_has_the_options_and_the_length_of_its_config(game):
    config = resolve(game, [ROOT / "configs/trained" / f"{game}.toml"], {}, {})
    with safe_open(ROOT / "agents/trained" / f"{game}.safetensors", "numpy") as weights:
        [label] = map(json.loads, weights.metadata().values())
    default = teeter.make(game, max_turns=config.options["max_turns"]).options
    assert label["options"] == config.options == default.model_dump(mode="json")
    assert label["steps"] == pytest.approx(config.steps, rel=0.01)


@pytest.mark.parametrize("file", sorted(ROOT.glob("configs/*/*.toml")), ids=lambda f: f.stem)
def test_a_config_of_the_results_loads_and_has_a_length(file):
    game = next(game for game in teeter.GAMES if file.stem.startswith(game))
    assert resolve(game, [file], {}, {}).steps < resolve(game, [], {}, {}).steps


def test_a_best_response_trains_on_the_default_game():
    config = resolve("wreck_that_tower", [], {}, {}, against="careful")
    assert (config.options["reward"], config.options["max_turns"]) == ("outcome", 500)


def test_the_command_line_is_over_the_file_and_the_file_over_the_preset(tmp_path):
    config, preset = read(tmp_path, CLEAN, levels=4), resolve("jenga", [], {}, {})
    assert (config.options["levels"], config.options["top_rule"]) == (4, "official")
    assert (config.epochs, config.games_per_update) == (2, preset.games_per_update)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("6", '"6"').replace("official", "Official"),
        'Game = "Jenga"\n' + CLEAN.replace("top_rule", "Top-Rule").replace("options", "Options"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saved, tmp_path):
    assert read(tmp_path, saved) == read(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("epoch = 2", 'unknown key "epoch" for training; did you mean "epochs"'),
        ("[options]\nlevel = 3", 'unknown option "level" for jenga; did you mean "levels"'),
        ("levels = 3", r"put it under \[options\]"),
        ("options = 3", "should be a table"),
        ("epochs = 0", "epochs=0"),
        ("epochs = 1\nEpochs = 2", "twice"),
        ("epochs =", "not valid TOML"),
        ("[[curriculum]]\nlevels = 3", 'stage 1 of the curriculum needs "until"'),
        ("[[curriculum]]\nuntil = 5\nlevel = 3", 'for stage 1 .*did you mean "levels"'),
        ("[[curriculum]]\nuntil = 5\n[[curriculum]]\nuntil = 5", "a higher"),
        ('game = "chess"', "unknown game"),
        ("format_version = 2\nnew_key = 1", "version 2"),
        (b"\x89PNG\xff", "not UTF-8"),
        pytest.param("#" * (2 << 20), "at most 1 MB", id="huge"),
    ],
)
def test_a_wrong_file_is_named_with_its_fault(content, message, tmp_path):
    with pytest.raises(ValueError, match=f"my config é.toml: .*{message}"):
        read(tmp_path, content)
