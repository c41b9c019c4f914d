"""The shipped puzzles and `teeter puzzles`. tests/test_kit.py runs the study that makes them."""

import json
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

import teeter
from teeter.experiments.evaluation.puzzles import CHOICES, FOLDER, GRADES, PuzzleSet, puzzle_game
from teeter.experiments.studies import puzzles as study

# A new game need not have puzzles.
WITH_PUZZLES = sorted(file.name.partition(".")[0] for file in FOLDER.iterdir())
each_game = pytest.mark.parametrize("name", WITH_PUZZLES)
RELEASED = sorted(Path(__file__).parents[2].glob("released/*/puzzles/*.json"))


@cache
def shipped(name):
    return PuzzleSet.shipped(puzzle_game(name, {}))


def test_every_set_is_shipped_and_they_are_small():
    assert {"jenga", "agnej", "domino_tower", "wreck_that_tower"} <= set(WITH_PUZZLES)
    assert sum(file.stat().st_size for file in FOLDER.iterdir()) < 5 * 10**6


@each_game
def test_a_set_has_200_in_three_grades_and_no_place_in_the_order_solves_a_third(name):
    puzzles = shipped(name).puzzles
    assert Counter(each.grade for each in puzzles) == {"easy": 80, "medium": 80, "hard": 40}
    places = Counter(sum(action < each.stands for action in each.falls) for each in puzzles)
    assert max(places.values()) < len(puzzles) / 3


@each_game
def test_a_grade_follows_from_the_estimate_and_a_hard_answer_from_full(name):
    game = puzzle_game(name, {"observation": "features", "physics": "full"})
    for grade in GRADES:
        [puzzle] = shipped(name).some(grade, 1).puzzles
        match = puzzle.match(game)
        guess = study.estimates(match, match.legal_actions())
        decoy = max(puzzle.falls, key=guess.get)
        lead = guess[puzzle.stands] - guess[decoy]
        assert study.grade_of(lead, game.layout.moves[decoy].verb) == grade
    verdicts = study.Verdicts(match)
    assert (verdicts[puzzle.stands], verdicts[decoy]) == (True, False)


@each_game
def test_the_hints_solve_easy_puzzles_and_not_the_hard_ones(name, command):
    line = f"puzzles {name} careful trained --workers 1 --json --grade"
    for agent in command(f"{line} easy --count 8")["agents"]:
        assert agent["solved"]["interval"][0] > 1 / CHOICES
    for agent in command(f"{line} hard")["agents"]:
        assert agent["grades"] == {"hard": agent["solved"]}
        assert agent["solved"]["rate"] < 0.8


def test_a_class_and_a_reader_get_no_hints_unless_asked_and_the_puzzles_are_written_out(command):
    Path("first.py").write_text(
        "import pathlib, teeter\n"
        "class First:\n"
        "    def __init__(self, env, seed): assert env.options.observation == 'poses'\n"
        "    def act(self, seen): return seen['action_mask'].argmax()\n"
        "class Idle(First):\n"
        "    def act(self, seen): return len(seen['action_mask']) - 1\n"
        "def read(prompt):\n"
        "    pathlib.Path('prompt.txt').write_text(prompt)\n"
        "    return 'Answer: A'\n"
        "reader, mute = teeter.agents.from_text(read), teeter.agents.from_text(lambda _: '')\n"
    )
    line = "puzzles agnej --count 6 --workers 1"
    found = command(f"{line} first:First first:reader first:mute --out set.json --json")
    first, reader, mute = found["agents"]
    puzzles = json.loads(Path("set.json").read_text())["puzzles"]
    assert first["missed"] == [n for n, p in enumerate(puzzles) if p["stands"] > min(p["falls"])]
    assert reader["answers"] == first["answers"]
    assert mute["solved"]["count"] == 0
    assert found["replies"]["first:mute"] == {"decisions": 6, "retries": 12, "forfeits": 6}
    assert "balance" not in Path("prompt.txt").read_text().partition("# Position")[2]
    printed = command(f"{line} first:reader --file set.json --option observation=features")
    assert "balance" in Path("prompt.txt").read_text().partition("# Position")[2]
    assert f"{first['solved']['count']} of 6" in printed
    assert 'agent "first:Idle": illegal action' in command(f"{line} first:Idle", 2)


@pytest.mark.parametrize("file", RELEASED, ids=lambda file: file.stem)
def test_a_stored_puzzles_file_opens_and_is_asked(file, command):
    [puzzle] = json.loads(file.read_text())["puzzles"]
    env = teeter.make(file.stem, physics="full")
    env.reset(options={"position": puzzle["position"]})
    assert env.last()[0]["action_mask"][[puzzle["stands"], *puzzle["falls"]]].all()
    assert "of 1" in command(f"puzzles {file.stem} careful --file {file} --workers 1")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("careful --option Blocks=4", 'the puzzles fix the option "blocks"'),
        ("careful --option hand_error=0.001", 'the puzzles fix the option "hand_error"'),
        ("carful --file good.json", 'did you mean "careful"'),
        ("careful --out set.txt", ".json"),
        ("careful --file good.json --grade Hrad", 'did you mean "hard"'),
        ("careful --file good.json --grade hard", "none of these puzzles is graded hard"),
        ("careful --file gone.json", "no such puzzles file"),
        ("careful --file empty.json", "not a puzzles file"),
        ("careful --file illegal.json", "puzzle 0: a puzzle must offer 4 legal actions"),
        (f"careful --file {RELEASED[-1]}", "puzzle 0: this position is of 'wreck_that_tower'"),
    ],
)
def test_bad_input_is_refused(words, message, command):
    good = json.loads(RELEASED[0].read_text())
    illegal = good | {"puzzles": [good["puzzles"][0] | {"stands": 10**6}]}
    for name, stored in {"good": good, "empty": good | {"puzzles": []}, "illegal": illegal}.items():
        Path(f"{name}.json").write_text(json.dumps(stored))
    assert message in command(f"puzzles agnej {words}", 2)
