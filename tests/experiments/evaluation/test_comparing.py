"""`teeter compare`, and the note on a policy that plays other options than it trained on."""

import csv
import shutil
from functools import cache
from pathlib import Path

import pytest

import teeter
from teeter.agents.loading import resolve_agent, resolve_agents
from teeter.agents.policy import Policy
from teeter.agents.weights import write_policy
from teeter.envs.core.game import Game
from teeter.experiments.evaluation.comparing import duel_seed
from teeter.experiments.evaluation.results import short_names

FEW = "--games 4 --workers 1"


@cache
def shipped(game):
    return resolve_agent("trained", Game(game)).factory


def run_folder(path, game="jenga", strength=1, **options):
    """The shipped weights, as if trained with these options. Turned round, they play badly."""
    trained_on = Game(game, options)
    weights = {name: array * strength for name, array in shipped(game).weights.items()}
    policy = Policy(shipped(game).architecture, weights)
    Path(path).mkdir(parents=True)
    write_policy(Path(path, "policy.safetensors"), policy, trained_on, steps=7)
    return path


@pytest.fixture
def runs(command):
    for seed in range(2):
        run_folder(f"runs/good_{seed}", levels=4, max_turns=1, reward="score")
        run_folder(f"runs/bad_{seed}", strength=-1, levels=4)


def test_groups_play_an_opponent_and_each_other_as_eval_would(runs, command):
    line = f"compare good=runs/good_* =bad==runs/bad_0,runs/bad_1 --against random {FEW}"
    result = command(f"{line} --seed 3 --json --csv a.csv --plot a.svg")
    assert [result["options"][name] for name in ("levels", "max_turns")] == [4, 500]
    assert result["groups"]["good"] == [{"name": f"runs/good_{n}", "steps": 7} for n in (0, 1)]
    good, bad, between = result["meetings"]
    assert (bad["group"], between["against"], between["games"]) == ("=bad=", "=bad=", 16)
    assert between["points"] > 0.7
    for found, rivals in ((good, ["random"]), (between, ["runs/bad_0", "runs/bad_1"])):
        for column, rival in enumerate(rivals):
            seed = duel_seed(3, 1, column)
            duel = teeter.evaluate(
                "jenga", ["runs/good_1", rival], 4, options={"levels": 4}, seed=seed
            )
            assert found["by_pair"][1][column] == duel.summary()["agents"][0]["wins"]["rate"]
    rows = list(csv.DictReader(Path("a.csv").read_text().splitlines()))
    assert [row["group"] for row in rows] == ["good", "'=bad=", "good"]
    assert float(rows[2]["low"]) == pytest.approx(between["interval"][0], abs=1e-4)
    assert "good against =bad=" in Path("a.svg").read_text()


@pytest.mark.parametrize(("seeds", "games"), [(2, 1), (1, 3), (3, 3)])
def test_a_group_does_not_lose_to_itself_in_an_odd_number_of_games(seeds, games, command):
    """On two levels of even blocks, the seat alone decides who brings the tower down."""
    for seed in range(seeds):
        run_folder(f"runs/{seed}", strength=0, levels=2, max_taps=0, thickness_sd=0, hand_error=0)
    line = f"compare a=runs/* b=runs/* --against runs/0 --games {games} --workers 1 --json"
    found = command(line)["meetings"]
    assert [entry["points"] for entry in found] == [0.5] * 3
    assert found[2]["games"] == seeds * seeds * games


def test_a_lone_run_has_no_interval_and_groups_need_not_meet(runs, command):
    line = f"compare a=runs/good_0 a=./runs/good_0 b=runs/bad_* --no-between {FEW}"
    printed = command(f"{line} --option players=1 --option levels=3 --csv a.csv --plot a.png")
    assert printed.count("too few runs") == 1
    assert "runs/bad_0, runs/bad_1 played with players=1, levels=3, but trained with" in printed
    rows = list(csv.DictReader(Path("a.csv").read_text().splitlines()))
    assert [(r["against"], r["runs"], bool(r["low"])) for r in rows] == [
        ("careful", "1", False),
        ("careful", "2", True),
    ]


def test_runs_that_trained_otherwise_need_the_option_to_be_given(runs, command):
    run_folder("runs/tall", levels=5)
    line = f"compare a=runs/bad_0 b=runs/tall {FEW}"
    assert command(line, 2).endswith("levels=5; say which levels to play with --option\n")
    others = command(f"{line} --option Levels=4 --json")["other_options"]
    assert others == {"runs/tall": {"levels": 5}}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a=runs/good_0 runs/good_1", "runs/good_1 has no label"),
        ("a=runs/good_0,runs/best_*", 'group "a": no run matches "runs/best_*"'),
        ("a=", "a label and its runs"),
        ("=runs/good_0", "a label and its runs"),
        ("a=runs", "not a run folder"),
        ("a=runs/good_0,runs/good_0/policy.safetensors", "are of one run"),
        ("careful=runs/good_*", "both a label and an opponent"),
        ("a=runs/good_* b=other", "other is of agnej"),
        ("a=runs/good_* --against carful", 'did you mean "careful"'),
        ("a=runs/good_* --option level=3", 'did you mean "levels"'),
        ("a=careful,random", "name it with --game"),
        ("a=runs/good_* --game agnej", "--game is of agnej"),
        ("a=runs/good_0,sample:runs/good_0", "are of one run"),
        ("a=sample:runs/best_*", 'no run matches "sample:runs/best_*"'),
        ("a=runs/good_* --csv a.txt", ".csv"),
    ],
)
def test_bad_groups_are_refused(words, message, runs, command):
    run_folder("other", "agnej")
    assert message in command(f"compare {words}", 2)


def test_any_agents_make_a_group_and_a_privileged_one_marks_its_label(command):
    Path("outsiders.py").write_text(
        "from teeter.agents.scripted.jenga.careful import Careful\n"
        "class Fair(Careful): pass\nclass Peeking(Careful): privileged = True"
    )
    groups = "mine=outsiders:Fair,outsiders:Peeking scripts=style:low,random scripts=Random"
    line = f"compare {groups} --game jenga --option levels=2 --games 2 --workers 1 --no-between"
    result = command(f"{line} --json --csv a.csv --plot a.svg")
    assert result["groups"] == {
        label: [{"name": name, "steps": None} for name in names]
        for label, names in (
            ("mine (privileged)", ["outsiders:Fair", "outsiders:Peeking (privileged)"]),
            ("scripts", ["style:low", "random"]),
        )
    }
    assert all(meeting["interval"] for meeting in result["meetings"])
    assert all("mine (privileged)" in Path(file).read_text() for file in ("a.csv", "a.svg"))


def test_a_pattern_of_runs_may_be_sampled_and_still_names_the_game(runs, command):
    result = command("compare a=sample:runs/good_*  --games 1 --workers 1 --json")
    assert result["options"]["levels"] == 4
    assert result["groups"]["a"] == [{"name": f"sample:runs/good_{n}", "steps": 7} for n in (0, 1)]


def test_a_short_name_keeps_how_the_weights_are_played_and_the_mark():
    names = ["sample:runs/a", "search:8:runs/a", "search:8", "runs/a", "m:C (privileged)"]
    assert short_names(names) == ["sample:a", "search:8:a", "search:8", "a", "m:C (privileged)"]


def test_labels_and_paths_may_hold_signs_and_commas(runs, command):
    shutil.copytree("runs/good_0", "lr=0.1,[x]")
    result = command(f"compare 'lr=0.1, small=lr=0.1,[x]' {FEW} --json")
    assert result["groups"] == {"lr=0.1, small": [{"name": "lr=0.1,[x]", "steps": 7}]}


def test_eval_says_which_options_a_policy_was_not_trained_on(runs, command):
    line = f"eval jenga runs/bad_0 careful {FEW}"
    assert "Note" not in command(
        f"{line} --option levels=4 --option reward=score --option friction=.4"
    )
    note = "Note: runs/bad_0 played with levels=3, but trained with levels=4."
    assert note in command(f"{line} --option levels=3")
    result = teeter.evaluate("jenga", ["runs/bad_0", "trained"], 2, options={"levels": 3})
    assert note in str(result)
    assert result.summary()["other_options"]["trained"]["levels"] == 18


@pytest.mark.parametrize("name", [name for name in teeter.GAMES if Game(name).spec.trained])
def test_a_shipped_policy_gets_no_note_until_an_option_is_changed(name):
    [trained] = resolve_agents(["trained"], Game(name))
    assert trained.provenance.other_options(Game(name, {"max_turns": 3})) == {}
    assert list(trained.provenance.other_options(Game(name, {"physics": "full"}))) == ["physics"]
