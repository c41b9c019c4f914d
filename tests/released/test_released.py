"""What each release played, wrote and offered still holds. `store.py` made the folders."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import teeter

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/interface.json"))
INTERFACES = {release: json.loads((release / "interface.json").read_text()) for release in RELEASES}
# Observations are rounded to what an eye can see, so on another processor some numbers round the
# other way. No field changes by more than this when it does, but for a spot's `bridges`.
ONE_ROUNDING, SHARE_THAT_MAY_ROUND = 0.13, 0.01
# The domino tower's `careful` finds spots that cost the same but for rounding, and the processor's
# BLAS decides between them. This many choices of a game may differ. `test_bits.py` allows none.
TIES = {"teeter/domino_tower-v0": 2}


def each(found):
    """Parametrises over what `found` gives for each release."""
    cases = [(release, case) for release in RELEASES for case in found(release)]
    names = [f"{release.name}-{case}" for release, case in cases]
    return pytest.mark.parametrize(("release", "case"), cases, ids=names)


each_game = each(lambda release: INTERFACES[release]["choices"])
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def stored_game(release, name):
    with np.load(release / "games" / f"{name}.npz") as file:
        arrays = dict(file)
    return json.loads(arrays.pop("about").tobytes()), arrays


def assert_same_weights(found, stored):
    found, stored = (safetensors.numpy.load_file(file) for file in (found, stored))
    assert found.keys() == stored.keys()
    for name, array in stored.items():
        assert found[name] == pytest.approx(array, abs=2e-4), name


def assert_holds(found, stored, values):
    """Every key that was stored is still there and, if `values` count, says the same."""
    if isinstance(stored, dict):
        for key, item in stored.items():
            assert_holds(found[key], item, values and key != "timing")
    elif isinstance(stored, list):
        assert len(found) == len(stored) if values else bool(found) == bool(stored)
        for pair in zip(found, stored, strict=False):
            assert_holds(*pair, values)
    elif values:
        assert found == (pytest.approx(stored) if isinstance(stored, float) else stored)


@each(lambda release: sorted(file.stem for file in release.glob("games/*.npz")))
def test_a_game_is_played_as_it_was(release, case):
    about, stored = stored_game(release, case)
    env = teeter.make(about["id"], **about["options"])
    careful, seen, other_choices = teeter.agents.load("careful", env, about["seed"]), [], 0
    env.reset(seed=about["seed"])
    for player, step in zip(env.agent_iter(), about["steps"], strict=True):
        observation, reward, *ends, info = env.last()
        assert (player, reward, ends) == (step["player"], step["reward"], step["ends"])
        assert info.items() >= step["info"].items()
        assert np.array_equal(observation["action_mask"], stored["action_mask"][len(seen)])
        if not any(ends):
            as_stored = {**observation, "observation": stored["observation"][len(seen)]}
            other_choices += careful.act(as_stored) != step["careful"]
            assert other_choices <= TIES.get(about["id"], 0)
            assert env.describe(step["action"]) == step["words"]
        seen.append({**observation, "state": env.state()})
        env.step(step.get("action"))
    for key in ("observation", "state"):
        error = np.abs([each[key] for each in seen] - stored[key])
        assert (error > 1e-3).mean() < SHARE_THAT_MAY_ROUND
        for rows in env.layout.rows:
            if "bridges" in (field.name for field in rows.fields):
                part = env.layout.split(error[:, : env.layout.size])[rows.name]
                part[..., rows.columns("bridges")] = 0
        assert error.max() < ONE_ROUNDING


@each_game
def test_a_replay_verifies_and_is_drawn(release, case, command):
    line = f"replay {release / case}.json --verify --out again.gif --size 64x64 --json"
    assert command(line)["verified"]
    assert Path("again.gif").stat().st_size > 1000


@each_game
def test_weights_choose_as_they_did(release, case):
    _, stored = stored_game(release, f"{case}-0")
    agent = teeter.agents.load(release / f"{case}.safetensors", teeter.make(f"{case}-v0"))
    pairs = zip(stored["observation"], stored["action_mask"], strict=True)
    chosen = [agent.act({"observation": vector, "action_mask": mask}) for vector, mask in pairs]
    # Nearly untrained weights score some actions alike, and rounding then decides between them.
    assert np.mean(np.equal(chosen, INTERFACES[release]["choices"][case])) > 0.9


@each_release
def test_a_config_trains_the_weights_that_it_did(release, command):
    shutil.copy(release / "jenga.safetensors", ".")
    command(f"train jenga --config {release / 'config.toml'} --out run --workers 1")
    assert_same_weights("run/policy.safetensors", release / "run/policy.safetensors")


@each_release
def test_a_run_resumes_to_the_weights_that_it_would_have_reached(release, command):
    shutil.copytree(release / "run", "run")
    for steps in (120, 180):  # The second time, the folder is as this Teeter left it.
        result = command(f"train jenga --out run --resume --steps {steps} --workers 1 --json")
    assert result["game"] == "teeter/jenga-v0"
    assert_same_weights("run/policy.safetensors", release / "resumed.safetensors")


@each(lambda release: INTERFACES[release]["results"])
def test_a_command_gives_the_result_that_it_did(release, case, command):
    shutil.copytree(release, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("games"))
    # The checks of the physics may be added to, and reworded.
    values = not case.startswith("validate")
    stored = INTERFACES[release]["results"][case]
    if (name := case.split()[1]) in teeter.GAMES and "game" in stored:
        # A name alone means the newest version, and at the release that was this one.
        case = case.replace(name, stored["game"], 1)
    assert_holds(command(f"{case} --json"), stored, values)


@each(lambda release: INTERFACES[release]["flags"])
def test_a_command_has_the_flags_that_it_had(release, case, command):
    words = command(f"{case} --help").replace(",", " ").split()
    assert set(INTERFACES[release]["flags"][case]) <= {word.strip(".") for word in words}
