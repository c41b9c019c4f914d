"""What each release wrote still opens, and what it offered is still there.

`store.py` made the folders.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import teeter
from teeter.envs.core import upgrade

HERE = Path(__file__).parent
FIRST, SECOND = HERE / "b54416b", HERE / "fd0ea00"
RELEASES = sorted(file.parent for file in HERE.glob("*/interface.json"))
INTERFACES = {release: json.loads((release / "interface.json").read_text()) for release in RELEASES}
INTERFACES[FIRST]["weights"] = {
    game: {"game": f"{game}-v0", "options": {}, "network": None, "choices": choices}
    for game, choices in INTERFACES[FIRST]["choices"].items()
}
# What CHANGELOG.md says to type in place of a retired name.
RETYPED = {
    "teeter.agents.trapper:Trapper": "style:trapper",
    "lookahead": "search",
    "physics=fast": "physics=quick",
}
RETIRED_KEYS = {"leaving", "heights", "nudging", "starter", "wedging", "order", "last_choices"}


def each(part):
    """Parametrises over the cases in this part of each release's `interface.json`."""
    cases = [(release, case) for release in RELEASES for case in INTERFACES[release].get(part, ())]
    names = [f"{release.name}-{case}" for release, case in cases]
    return pytest.mark.parametrize(("release", "case"), cases, ids=names)


@pytest.fixture
def notes(caplog):
    """What a fresh process would have been told of old files."""
    upgrade._say.cache_clear()
    return lambda: [record.message for record in caplog.records if record.name == "teeter"]


def todays_env(about):
    options = {k: v for k, v in about["options"].items() if k not in (*RETIRED_KEYS, "physics")}
    return teeter.make(about["game"].rpartition("-")[0], **options)


def is_mended(about):
    return about["game"].endswith("-v0") or "physics" in about["options"]


def weights_in(file):
    return safetensors.numpy.load_file(file)


def assert_same_weights(found, stored):
    """But for a few, which Adam moves otherwise where the physics rounds a pose the other way."""
    found, stored = weights_in(found), weights_in(stored)
    assert found.keys() == stored.keys()
    errors = np.concatenate([np.abs(found[name] - stored[name]).ravel() for name in stored])
    assert (errors > 2e-4).mean() < 0.05
    assert errors.max() < 0.01


def assert_holds(found, stored, values):
    """Every key that was stored is still there and, if `values` count, says the same."""
    if isinstance(stored, dict):
        for key in stored.keys() - RETIRED_KEYS:
            if key != "other_options" or values:
                assert_holds(found[RETYPED.get(key, key)], stored[key], values and key != "timing")
    elif isinstance(stored, list):
        assert len(found) == len(stored) if values else bool(found) == bool(stored)
        for pair in zip(found, stored, strict=False):
            assert_holds(*pair, values)
    elif values:
        assert found == (pytest.approx(stored) if isinstance(stored, float) else stored)


@each("weights")
def test_weights_choose_as_they_did(release, case, notes):
    about = INTERFACES[release]["weights"][case]
    env = todays_env(about)
    for _ in range(2):
        agent = teeter.agents.load(release / f"{case}.safetensors", env, network=about["network"])
    with np.load(release / "games" / f"{case}-0.npz") as file:
        seen = {key: file[key] for key in env.observation_space("player_0")}
    chosen = [
        agent.act(dict(zip(seen, row, strict=True))) for row in zip(*seen.values(), strict=True)
    ]
    # Nearly untrained weights score some actions alike, and rounding then decides between them.
    assert np.mean(np.equal(chosen, about["choices"])) > 0.9
    assert len(notes()) == is_mended(about)


@each("positions")
def test_a_position_goes_on(release, case, notes):
    about = INTERFACES[release]["positions"][case]
    env = todays_env(about)
    env.reset(options={"position": release / "positions" / f"{case}.json"})
    observation, *_, info = env.last()
    assert [[*block.position, *block.quaternion] for block in env.blocks()] == about["poses"]
    assert env.agent_selection == about["mover"]
    assert info.items() >= about["info"].items()
    assert is_mended(about) or observation["action_mask"].nonzero()[0].tolist() == about["legal"]
    assert len(notes()) == is_mended(about)
    careful = teeter.agents.load("careful", env)
    while env.last()[4]["turn"] < info["turn"] + 2 and not any(env.last()[2:4]):
        env.step(careful.act(env.last()[0]))
    assert env.last()[4]["turn"] > info["turn"] or env.last()[4]["outcome"]


@pytest.mark.parametrize(
    "file",
    [file for release in RELEASES for file in release.glob("*.json") if file.stem != "interface"],
    ids=lambda file: f"{file.parent.name}-{file.stem}",
)
def test_a_replay_is_drawn_and_one_of_todays_game_verifies(file, command, notes):
    stored = json.loads(file.read_text())
    shown = command(f"replay {file} --out again.png --size 64x64 --json")
    assert (shown["game"], notes()) == (stored["game"], [])
    assert Path("again.png").stat().st_size > 500
    if stored["options"]["physics"] == "quick":
        assert command(f"replay {file} --verify --json")["verified"]
        assert not notes()


def test_a_replay_of_mended_rules_is_simulated_by_todays_and_says_so(command, notes):
    assert command(f"replay {SECOND / 'jenga-v0.json'} --verify --json")["verified"]
    [note] = notes()
    assert "a loose block must be pushed back" in note
    assert "`quick` takes the place of `fast`" in note


def test_a_config_trains_the_weights_that_it_did(command, notes):
    shutil.copy(SECOND / "jenga-v1.safetensors", ".")
    command(f"train jenga --config {SECOND / 'config.toml'} --out run --workers 1")
    assert_same_weights("run/policy.safetensors", SECOND / "run/policy.safetensors")
    assert not notes()


def test_a_config_of_format_1_trains_todays_game(command, notes):
    shutil.copy(FIRST / "jenga.safetensors", ".")
    line = f"train jenga --config {FIRST / 'config.toml'} --out run --steps 1 --workers 1 --json"
    assert command(line)["game"] == "teeter/jenga-v1"
    written = Path("run/config.toml").read_text()
    for kept in ('physics = "quick"', "half_life = 300", "until = 20", 'teacher = "random"'):
        assert kept in written
    assert len(notes()) == 1


def test_a_run_resumes_to_the_weights_that_it_would_have_reached(command, notes):
    shutil.copytree(SECOND / "run", "run")
    for steps in (120, 180):  # The second time, the folder is as this Teeter left it.
        command(f"train jenga --out run --resume --steps {steps} --workers 1")
    assert_same_weights("run/policy.safetensors", SECOND / "resumed.safetensors")
    assert not notes()


@pytest.mark.parametrize(
    ("run", "game", "flags"),
    [
        (FIRST / "run", "jenga", ""),
        (SECOND / "run-flat", "jenga", "--network own_networks:Flat"),
        (SECOND / "run-rivals", "wreck_that_tower", ""),
    ],
    ids=["format 1", "own network", "retired rivals"],
)
def test_a_run_of_a_retired_game_plots_compares_and_resumes(run, game, flags, command, notes):
    shutil.copytree(run, "run")
    shutil.copy(SECOND / "wreck_that_tower-v0.safetensors", ".")
    last = max(Path("run/checkpoints").iterdir())
    command("plot run --out curves.png")
    compared = command(f"compare old=run {flags} --games 2 --option max_turns=2 --workers 1 --json")
    assert compared["game"] == f"teeter/{game}-v1"
    for more in (1, 2):
        steps = int(max(Path("run/checkpoints").iterdir()).stem) + more
        line = f"train {game} --out run --resume {flags} --steps {steps} --workers 1 --json"
        assert command(line)["steps"] >= steps
    before, after = weights_in(last), weights_in("run/policy.safetensors")
    assert 0 < max(np.abs(after[name] - before[name]).max() for name in before) < 0.1
    assert '-v0"' not in Path("run/config.toml").read_text()
    assert len(notes()) == len(set(notes())) > 0


@each("results")
def test_a_command_gives_the_keys_that_it_did(release, case, command):
    shutil.copytree(release, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("games"))
    stored = INTERFACES[release]["results"][case]
    for old, new in RETYPED.items():
        case = case.replace(old, new)
    # Scripts in a game that is still the same also give the same values.
    values = release != FIRST and case.startswith("eval jenga careful random --option")
    assert_holds(command(f"{case} --json"), stored, values)


@each("flags")
def test_a_command_has_the_flags_that_it_had(release, case, command):
    words = command(f"{case} --help").replace(",", " ").split()
    assert set(INTERFACES[release]["flags"][case]) <= {word.strip(".") for word in words}
