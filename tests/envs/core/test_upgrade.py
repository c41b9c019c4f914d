"""Retired names, and old files as people wrote them. `tests/released` has the real files."""

import gymnasium
import pytest
from hypothesis import given
from hypothesis import strategies as st

import teeter
from teeter.configs.loading import resolve
from teeter.envs.core import upgrade


@pytest.mark.parametrize("name", ["jenga", "jenga-v1", "teeter/jenga-v1", " Jenga_V1"])
def test_a_game_has_one_version_however_it_is_named(name):
    assert teeter.make(name).metadata["name"] == "teeter/jenga-v1"


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("jenga-v0 random", 'jenga-v0 is retired; use "jenga"'),
        ("teeter/Domino-Tower-V0 random", 'use "domino_tower"'),
        ("jenga-v7 random", "no jenga-v7 in this Teeter; it has teeter/jenga-v1"),
        ("jenga random --option physics=Fast", 'use "quick"'),
        ("jenga random --option leaving=always", '"leaving" is retired; leave it out'),
        ("wreck_that_tower random --option Last-Choices=true", '"last_choices" is retired'),
        ("jenga random --option wedging=fall", 'unknown option "wedging"'),
        ("jenga lookahead", 'use "search"'),
        ("jenga Lookahead:16", 'use "search:16"'),
        ("wreck_that_tower teeter.agents.trapper:Trapper", 'use "style:trapper"'),
        ("agnej agents/trained/agnej.safetensors", 'use "trained"'),
    ],
)
def test_a_retired_name_gets_one_line_that_says_what_to_use(line, advice, command):
    assert advice in command(f"eval {line}", 2)


def test_the_functions_refuse_retired_names_too(tmp_path):
    with pytest.raises(ValueError, match='use "quick"'):
        teeter.stands([], physics="fast")
    with pytest.raises(ValueError, match='"heights" is retired'):
        teeter.train("jenga", tmp_path, curriculum=[{"until": 5, "heights": "measured"}])
    with pytest.raises(gymnasium.error.DeprecatedEnv, match="teeter/jenga-v1"):  # noqa: SIM117
        with pytest.warns(DeprecationWarning, match="out of date"):
            gymnasium.make("teeter/jenga-v0")


def test_a_config_is_upgraded_in_any_letter_case_and_wherever_its_keys_stand(tmp_path):
    (file := tmp_path / "old.toml").write_text(
        'Game = "Jenga-V0"\nTeacher = "Lookahead:4"\n'
        '[League]\nOpponents = ["random", "lookahead"]\n'
        '[Options]\nLevels = 5\nLeaving = "Always"\nPhysics = "FAST"\n'
        '[[Variants]]\nshare = 0.5\nheights = "measured"\nphysics = "fast"\n'
    )
    config = resolve("jenga", [file], {})
    assert (config.game, config.options["levels"]) == ("teeter/jenga-v1", 5)
    assert (config.options["physics"], config.variants) == (
        "quick",
        [{"share": 0.5, "physics": "quick"}],
    )
    assert (config.league.opponents, config.warm_start.teacher) == (
        ["random", "search"],
        "search:4",
    )


def test_a_users_own_file_with_a_retired_name_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lookahead").mkdir()
    assert upgrade.agent("lookahead") == "lookahead"


words = st.sampled_from(
    "game options config members name jenga-v0 physics fast order lot variants teacher".split()  # noqa: SIM905
)
values = st.recursive(
    words | st.integers() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=4),
)


@given(st.dictionaries(words, values))
def test_upgrading_never_fails_and_a_second_time_changes_nothing(stored):
    for step in (
        upgrade.config,
        lambda label: upgrade.weights(label, {}),
        lambda label: upgrade.run_state(label, {}),
    ):
        assert step(step(stored)) == step(stored)
