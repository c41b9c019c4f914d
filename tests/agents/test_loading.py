import json
import pickle
import shutil
from itertools import combinations

import numpy as np
import pytest
import safetensors.numpy
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from playing import over, small

import teeter
from teeter.agents.loading import BUDGET, distinct_names, resolve_agents
from teeter.agents.networks.architecture import Architecture
from teeter.agents.networks.building import arrays_of
from teeter.agents.networks.rows import RowNetwork
from teeter.agents.policy import Policy
from teeter.agents.scripted.jenga.careful import Careful
from teeter.agents.weights import write_policy


def save_weights(path, env):
    torch.manual_seed(0)
    policy = Policy(Architecture("rows", 8), arrays_of(RowNetwork(env.layout, 8)))
    write_policy(path, policy, env.game, steps=0)
    return path


def relabelled(path, arrays=None, **changes):
    with safetensors.safe_open(path, "np") as file:
        label = json.loads(file.metadata()["teeter"]) | changes
    del label["checksum"]  # As in a file of format 1, only the other checks are left.
    arrays = safetensors.numpy.load_file(path) | (arrays or {})
    return safetensors.numpy.save(arrays, {"teeter": json.dumps(label)})


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return save_weights(tmp_path_factory.mktemp("run") / "policy.safetensors", small("jenga"))


@pytest.mark.parametrize("game", teeter.GAMES)
def test_a_network_plays_only_legal_actions_whatever_the_number_of_rows(game, tmp_path):
    path = save_weights(tmp_path / "w.safetensors", small(game))
    env = teeter.make(game, max_turns=3)
    agent = teeter.agents.load(path, env)
    env.reset(seed=0)
    while not over(env):
        observation = env.last()[0]
        action = agent.act(observation)
        assert observation["action_mask"][action]
        env.step(action)


def test_a_run_folder_and_a_class_can_be_named(weights, tmp_path, monkeypatch):
    (tmp_path / "my_agents.py").write_text(
        "class Mine:\n def __init__(self, env, seed): self.seed = seed\n def act(self, o): return 0"
    )
    monkeypatch.syspath_prepend(tmp_path)
    env = small("jenga")
    env.reset(seed=0)
    assert teeter.agents.load("my_agents:Mine", env, seed=3).seed == 3
    observation = env.last()[0]
    assert observation["action_mask"][teeter.agents.load(str(weights.parent), env).act(observation)]


@pytest.mark.parametrize("game", teeter.GAMES)
def test_scripts_do_not_keep_the_environment(game):
    env = small(game)
    env.reset(seed=0)
    for name in ("Random", "careful"):
        kept = pickle.dumps(teeter.agents.load(name, env))
        assert b"TeeterEnv" not in kept
        assert b"teeter.envs.physics" not in kept


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("carful", 'unknown agent "carful"; did you mean "careful"'),
        ("runs/missing", "no such weights file or run folder"),
        ("no_such_module:Agent", "No module named"),
        ("json:JSONDecoder", "no method act"),
        (type("Mine", (), {"act": None}), r"Mine\(env, seed\)"),
        ("search:0", "budget is 1 to"),
        ("search:-3", "budget is 1 to"),
        (".", "not a run folder"),
        (None, "a class or an object with a method act"),
        (dict, "no method act"),
        (Careful(teeter.make("jenga")), "made for another game or other options"),
        ("Careful object", "no file can hold"),
    ],
)
def test_an_unknown_agent_is_named(name, message):
    with pytest.raises(ValueError, match=message):
        teeter.agents.load(name, small("jenga"))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: b"", "not a safetensors file"),
        (lambda path: path.read_bytes()[:-40], "damaged"),
        (lambda path: path.read_bytes()[:-4096] + bytes(4096), "does not match its checksum"),
        (lambda path: path.read_bytes().replace(b'steps\\": 0', b'steps\\": 1'), "checksum"),
        (lambda path: relabelled(path, {"context.bias": np.full(8, np.inf, "f")}), "not numbers"),
        (lambda path: pickle.dumps({"weights": 1}), "not a safetensors file"),
        (lambda path: safetensors.numpy.save({"w": np.zeros(2)}), "not a weights file of Teeter's"),
        (lambda path: relabelled(path, game="teeter/chess-v0"), "for 'chess', not jenga"),
        (lambda path: relabelled(path, format_version=3, layout=0), "version 3.*upgrade"),
        (lambda path: relabelled(path, layout={"header": []}), "other observation fields"),
        (lambda path: relabelled(path, {"context.bias": np.zeros(3, "f")}), "do not fit"),
        (lambda path: relabelled(path, {"context.bias": np.zeros(8, "i")}), "do not fit"),
        (lambda path: relabelled(path, network={"name": "attention", "width": 8}), "do not fit"),
        (lambda path: relabelled(path, network={"name": "rows", "width": 10**9}), "damaged"),
        (lambda path: relabelled(path, {"context.bias": np.full(8, np.nan, "f")}), "not numbers"),
    ],
)
def test_damaged_and_foreign_weights_are_refused(damage, message, weights, tmp_path):
    (tmp_path / "bad").write_bytes(damage(weights))
    with pytest.raises(ValueError, match=message):
        teeter.agents.load(tmp_path / "bad", small("jenga"))


@settings(max_examples=60)
@given(place=st.integers(0, 3500), byte=st.integers(0, 255))
def test_a_changed_byte_is_refused_unless_it_changes_no_weight(weights, place, byte):
    content = bytearray(weights.read_bytes())
    content[place] = byte
    changed = weights.with_name("changed")
    changed.write_bytes(content)
    try:
        outcome = type(teeter.agents.load(changed, small("jenga"))).__name__
    except ValueError as error:
        outcome = str(error).partition(": ")[0]
    if outcome != str(changed):
        found, stored = map(safetensors.numpy.load_file, (changed, weights))
        assert all(np.array_equal(found[name], array) for name, array in stored.items())


@given(st.lists(st.sampled_from(["careful", "Careful", Careful, object(), object()])))
def test_two_agents_have_one_name_only_if_they_are_the_same(agents):
    named = list(zip(distinct_names(agents), agents, strict=True))
    for (name, agent), (other_name, other) in combinations(named, 2):
        both_spell_careful = isinstance(agent, str) and isinstance(other, str)
        assert (name == other_name) == (agent is other or both_spell_careful)


def test_a_folder_that_is_named_like_a_built_in_agent_needs_its_dot(weights, tmp_path, monkeypatch):
    shutil.copytree(weights.parent, tmp_path / "search")
    monkeypatch.chdir(tmp_path)
    with pytest.warns(UserWarning, match="for the run, write ./search"):
        built_in, run = resolve_agents(["search", "./search"], small("jenga").game)
    assert (built_in.factory.budget, run.provenance.steps) == (BUDGET, 0)


@pytest.mark.filterwarnings("error")
def test_a_run_called_trained_is_nothing_to_the_search(weights, tmp_path, monkeypatch):
    shutil.copytree(weights.parent, tmp_path / "trained")
    monkeypatch.chdir(tmp_path)
    [built_in] = resolve_agents(["search"], small("jenga").game)
    assert built_in.provenance.steps > 0


def test_a_class_is_made_and_an_object_is_given_back():
    env = small("jenga")
    made = teeter.agents.load(Careful, env)
    assert isinstance(made, Careful)
    assert teeter.agents.load(made, env) is made


def test_a_planner_that_sees_another_environment_is_refused():
    planner = teeter.agents.load("search", small("jenga"))
    with pytest.raises(ValueError, match="another environment"):
        teeter.evaluate("jenga", planner, 1, options={"levels": 4})


def test_a_weights_file_never_causes_an_import(weights, tmp_path, monkeypatch):
    (tmp_path / "trap.py").write_text(f"open({str(tmp_path / 'sprung')!r}, 'w')")
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "bait").write_bytes(relabelled(weights, network={"name": "trap:Net", "width": 8}))
    for named in (None, "own_networks:Flat"):
        with pytest.raises(ValueError, match=r"for the network 'trap:Net'.* the argument network"):
            teeter.agents.load(tmp_path / "bait", small("jenga"), network=named)
    assert not (tmp_path / "sprung").exists()
