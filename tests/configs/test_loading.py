import tomllib
from pathlib import Path

import pytest

import teeter
from teeter.configs.loading import as_toml, resolve
from teeter.configs.training import SECTION_OF

ROOT = Path(__file__).parents[2]
CLEAN = 'epochs = 2\n[options]\nlevels = 6\ntop_rule = "official"\n'


def read(tmp_path, content, game="jenga", **options):
    file = tmp_path / "my config é.toml"
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return resolve(game, [file], {"options": options})


@pytest.mark.parametrize("game", teeter.GAMES)
def test_a_resolved_preset_reads_back_the_same(game, tmp_path):
    config = resolve(game, [], {"seed": 5})
    assert read(tmp_path, as_toml(config), game) == config


def test_a_curriculum_changes_only_what_it_names_and_reads_back(tmp_path):
    stages = '[[curriculum]]\nUntil = "10"\nLevels = "3"\n[[curriculum]]\nuntil = 20\nmax_taps = 0'
    config = read(tmp_path, CLEAN + stages)
    found = [config.game_at(steps).stored_options() for steps in (9, 10, 20)]
    assert [(o["levels"], o["max_taps"]) for o in found] == [(3, None), (6, 0), (6, None)]
    assert read(tmp_path, as_toml(config)) == config


def test_variants_go_over_the_stage_get_their_shares_and_read_back(tmp_path):
    stage = "[[curriculum]]\nuntil = 10\nlevels = 3\nmax_taps = 2\n"
    mix = '[[variants]]\nShare = "0.1"\nplayers = 3\n[[variants]]\nshare = 0.3\nmax_taps = "none"'
    config = read(tmp_path, CLEAN + stage + mix)
    found = [config.game_at(*at).stored_options() for at in ((0, 0), (0, 1), (0, 2), (10, 1))]
    assert [(o["levels"], o["max_taps"], o["players"]) for o in found] == [
        *((3, 2, 2), (3, 2, 3), (3, None, 2), (6, None, 3))
    ]
    played = [config.variant_at(updates) for updates in range(100)]
    assert [played.count(variant) for variant in range(3)] == pytest.approx([60, 10, 30], abs=2)
    assert read(tmp_path, as_toml(config)) == config


@pytest.mark.parametrize("file", sorted(ROOT.glob("configs/*/*.toml")), ids=lambda f: f.stem)
def test_a_config_of_the_results_loads_and_has_a_length(file):
    game = next(game for game in teeter.GAMES if file.stem.startswith(game))
    assert resolve(game, [file], {}).steps != resolve(game, [], {}).steps


def test_a_best_response_trains_on_the_default_game():
    config = resolve("wreck_that_tower", [], {}, against="careful")
    assert (config.options["reward"], config.options["max_turns"]) == ("outcome", 500)


def test_the_command_line_is_over_the_file_and_the_file_over_the_preset(tmp_path):
    config, preset = read(tmp_path, CLEAN, levels=4), resolve("jenga", [], {})
    assert (config.options["levels"], config.options["top_rule"]) == (4, "official")
    assert (config.ppo.epochs, config.collection) == (2, preset.collection)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        "[PPO]\n" + CLEAN,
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
        ("[ppo]\nepoch = 2", r'unknown key "epoch" for \[ppo\]; did you mean "epochs"'),
        ("[league]\nepoch = 2", r"for \[league\]; choose from pool_share"),
        ('[network]\nnetwork = "rows"', "choose from architecture, width"),
        ("[leage]\npool_size = 2", 'did you mean "league"'),
        ("[league]\nepochs = 2", r"put it under \[ppo\]"),
        ("[ppo]\nsteps = 2", "put it above all sections"),
        ("[ppo]\nlevels = 2", r"put it under \[options\]"),
        ("ppo = 2", "should be a table"),
        ("epochs = 1\n[ppo]\nepochs = 2", "twice"),
        ("epochs = 0", "epochs=0"),
        ("epochs = 1\nEpochs = 2", "twice"),
        ("epochs =", "not valid TOML"),
        ("[[curriculum]]\nlevels = 3", 'stage 1 of the curriculum needs "until"'),
        ("[[curriculum]]\nuntil = 5\nlevel = 3", 'for stage 1 .*did you mean "levels"'),
        ("[[curriculum]]\nuntil = 5\n[[curriculum]]\nuntil = 5", "a higher"),
        ("[[variants]]\nlevels = 3", 'variant 1 needs "share"'),
        ("[[variants]]\nshare = 0", "share=0"),
        ("[[variants]]\nshare = 0.6\n[[variants]]\nshare = 0.6", "add up to 1.2"),
        ('game = "chess"', "unknown game"),
        ("format_version = 3\nnew_key = 1", "version 3"),
        (b"\x89PNG\xff", "not UTF-8"),
        pytest.param("#" * (2 << 20), "at most 1 MB", id="huge"),
    ],
)
def test_a_wrong_file_is_named_with_its_fault(content, message, tmp_path):
    with pytest.raises(ValueError, match=f"my config é.toml: .*{message}"):
        read(tmp_path, content)


def test_each_key_of_a_flat_file_means_what_it_does_in_its_section(tmp_path):
    flat = ROOT / "tests/released/b54416b/config.toml"
    written, config = tomllib.loads(flat.read_text()), resolve("jenga", [flat], {})
    for key in written.keys() - {"format_version", "game", "options"}:
        table = getattr(config, SECTION_OF[key]) if SECTION_OF[key] else config
        assert getattr(table, key) == written[key]
    assert "[league]" in as_toml(config)
    assert read(tmp_path, as_toml(config)) == config


def test_a_network_is_named_in_its_section_or_by_itself(tmp_path):
    short, long = 'network = "Attention"', '[network]\narchitecture = "attention"'
    assert read(tmp_path, short) == read(tmp_path, long) != read(tmp_path, "")


def test_reading_a_config_imports_no_network(tmp_path):
    assert read(tmp_path, 'network = "nowhere:Net"').network.architecture == "nowhere:Net"
