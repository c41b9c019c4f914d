"""Whatever is changed in a user's file, a command works or says what is wrong in one line."""

import copy
import json
import tomllib

import numpy as np
import pytest
import safetensors
import safetensors.numpy
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st
from training_runs import TINY_TOML

import teeter
from teeter.agents.loading import resolve_agents
from teeter.configs.loading import as_toml, resolve
from teeter.envs.errors import InputError
from teeter.experiments.cli.app import main
from teeter.experiments.recording import replays

GONE = object()
PLAIN = [0, -1, 1, 3, 10**6, 2**62, 0.5, 1e300, float("nan"), True, "", "none", "6", "é\x1b<b>{0}"]
VALUES = st.sampled_from([*PLAIN, [], {}, [[]], [0], [{}], {"a": 1}, GONE])


@st.composite
def mutants(draw, original, values=VALUES):
    """The same tree, with one value at any depth replaced or left out."""
    tree = node = copy.deepcopy(original)
    while True:
        key = draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if isinstance(node[key], dict | list) and node[key] and draw(st.integers(0, 5)):
            node = node[key]
        elif (value := draw(values)) is GONE:
            del node[key]
            return tree
        else:
            node[key] = value
            return tree


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    (folder / "tiny.toml").write_text(TINY_TOML)
    start = ["train", "jenga", "--config", folder / "tiny.toml", "--out", folder / "run"]
    assert main([*map(str, start), "--steps", "1", "--workers", "1"]) == 0
    env = teeter.make("jenga", levels=2, max_turns=1)
    (folder / "game.json").write_bytes(
        replays.as_json(replays.film(env.game, resolve_agents(["careful"], env.game), 0))
    )
    options = {"levels": 2, "max_turns": 1}
    teeter.evaluate("jenga", ["careful", "random"], 2, options=options).save(
        folder / "results.json"
    )
    return folder


def answer(capfd, *arguments):
    """What a command printed, or None if it refused in one line. Nothing else is accepted."""
    status = main([str(argument) for argument in arguments])
    out, err = capfd.readouterr()
    assert "\x1b" not in out + err
    if status == 2:
        assert (out, err[:8], err.count("\n")) == ("", "teeter: ", 1)
        return None
    # Status 1 is for a replay that was read and simulated, and went otherwise.
    assert (status, err) == (int("It differs " in out), "")
    assert out
    return out


@settings(max_examples=150)
@given(data=st.data())
def test_a_mutated_replay(data, folder, capfd):
    original, file = json.loads((folder / "game.json").read_text()), folder / "mutant.json"
    mutant = data.draw(mutants(original, VALUES | st.none()))
    file.write_text(json.dumps(mutant))
    video = ["--out", folder / "a.gif", "--size", "64x64", "--overwrite"]
    flags = data.draw(st.sampled_from([[], ["--verify"]] * 4 + [video]))
    out = answer(capfd, "replay", file, *flags)
    if out and "simulates the same" in out:
        played = [[step["action"] for step in each["steps"]] for each in (mutant, original)]
        assert played[0] == played[1][: len(played[0])]


@settings(max_examples=60)
@given(data=st.data())
def test_a_mutated_results_file(data, folder, capfd):
    original, file = json.loads((folder / "results.json").read_text()), folder / "mutant.json"
    mutant = data.draw(mutants(original, VALUES | st.none()))
    file.write_text(json.dumps(mutant))
    flags = data.draw(st.sampled_from([[], ["--game", 1], *[["--verify", "--workers", 1]] * 3]))
    out = answer(capfd, "replay", file, *flags)
    if out and "simulate the same" in out:
        assert replays.read_stored(file) == replays.read_stored(folder / "results.json")


@pytest.mark.parametrize("game", teeter.GAMES)
@settings(max_examples=60)
@given(data=st.data())
def test_a_mutated_config(data, game, folder):
    original = tomllib.loads(
        as_toml(resolve(game, [], {"curriculum": [{"until": 5, "players": 2}]}))
    )
    file = folder / "mutant.toml"
    file.write_text(tomli_w.dumps(data.draw(mutants(original))))
    try:
        config = resolve(game, [file], {})
    except InputError as error:
        config, refusal = None, str(error)
    if config is None:
        assert refusal.startswith(f"{file}: ")
    else:
        file.write_text(as_toml(config))
        assert resolve(game, [file], {}) == config


@pytest.mark.parametrize("name", ["policy", "state"])
@settings(max_examples=60)
@given(data=st.data())
def test_a_mutated_file_of_arrays(data, name, folder, capfd):
    file = folder / "run" / f"{name}.safetensors"
    kept, arrays = file.read_bytes(), safetensors.numpy.load_file(file)
    with safetensors.safe_open(file, "np") as opened:
        label = json.loads(opened.metadata()["teeter"])
    key = data.draw(st.sampled_from([None] * len(arrays) + sorted(arrays)))
    if key is None:
        label = data.draw(mutants(label))
    else:
        array = arrays.pop(key)
        others = [array.ravel()[:0], array.ravel()[:1].reshape(()), array[None], array.astype("i4")]
        arrays[data.draw(st.sampled_from([key, key, "other"]))] = data.draw(st.sampled_from(others))
    file.write_bytes(safetensors.numpy.save(arrays, {"teeter": json.dumps(label)}))
    use = ["eval", "jenga", file, "--games", 1, "--option", "levels=2"]
    resume = ["train", "jenga", "--out", file.parent, "--resume", "--minutes", 1e-9]
    try:
        out = answer(capfd, *(use if name == "policy" else resume), "--workers", 1)
        if key is not None and not np.array_equal(arrays.get(key), array):
            assert out is None
    finally:
        file.write_bytes(kept)


def test_a_replay_of_a_gigabyte_is_refused_unread(command, tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(1 << 30)
    assert "at most 256 MB" in command("replay huge.json", 2)
