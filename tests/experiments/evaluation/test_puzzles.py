"""The shipped puzzles, `teeter puzzles`, and the study that makes them."""

import json
from collections import Counter
from functools import cache
from itertools import islice
from pathlib import Path

import pytest

import teeter
from teeter.envs.core.game import Game
from teeter.experiments.evaluation.puzzles import CHOICES, FOLDER, PuzzleSet, set_path
from teeter.experiments.measurement.validation.agreement import in_full
from teeter.experiments.studies import puzzles as study

# A new game need not have puzzles.
WITH_PUZZLES = sorted(file.name.partition(".")[0] for file in FOLDER.iterdir())
each_game = pytest.mark.parametrize("name", WITH_PUZZLES)


@cache
def shipped(name):
    game = Game(name)
    return [(puzzle, puzzle.match(game)) for puzzle in PuzzleSet.shipped(game).puzzles]


def test_every_set_is_shipped_and_they_are_small():
    assert {"jenga", "agnej", "domino_tower", "wreck_that_tower"} <= set(WITH_PUZZLES)
    assert sum(file.stat().st_size for file in FOLDER.iterdir()) < 10**6


@each_game
def test_a_sample_of_verdicts_holds_in_full_for_most_new_errors_of_the_hand(name):
    """A rare, large miss can turn a placement, so three vote. A pull has no miss."""
    (puzzle, match), seeds = shipped(name)[0], [7] if name == "jenga" else [7, 8, 9]
    for action in (puzzle.stands, *puzzle.falls):
        falls = (study.falls(in_full(match.imagine(seed)), action) for seed in seeds)
        agreeing = (fell for fell in falls if fell == (action != puzzle.stands))
        majority = len(seeds) // 2 + 1
        assert len(list(islice(agreeing, majority))) == majority


@each_game
def test_no_rule_by_order_or_by_looks_solves_a_third_and_no_offered_move_is_idle(name):
    by_order, by_looks = Counter(), Counter()
    for puzzle, match in shipped(name):
        offered, looks = match.legal_actions(), study.looks(match)
        assert len(offered) == len(looks) == CHOICES  # Each is a pull or a placement.
        by_order[offered.index(puzzle.stands)] += 1
        by_looks[sorted(offered, key=looks.get).index(puzzle.stands)] += 1
    assert max(*by_order.values(), *by_looks.values()) < len(shipped(name)) / 3


@each_game
def test_judgement_scores_and_chance_does_not(name, command):
    agents = command(f"puzzles {name} careful random random --workers 1 --json")["agents"]
    careful, random = (agent["solved"]["interval"] for agent in agents)
    assert random[0] < 1 / CHOICES < random[1] < careful[0]


def test_the_puzzles_can_be_written_out_and_opened_and_a_class_is_scored(command):
    Path("first.py").write_text(
        "class First:\n"
        "    def __init__(self, env, seed): assert env.options.observation == 'poses'\n"
        "    def act(self, seen): return seen['action_mask'].argmax()\n"
        "class Idle(First):\n"
        "    def act(self, seen): return len(seen['action_mask']) - 1\n"
    )
    line = "puzzles wreck_that_tower --option observation=poses --workers 1"
    printed = command(f"{line} first:First trained --out set.json")
    assert "8 of 36" in printed
    assert 'agent "first:Idle": illegal action' in command(f"{line} first:Idle", 2)
    puzzle = json.loads(Path("set.json").read_text())["puzzles"][0]
    env = teeter.make("wreck_that_tower")
    env.reset(options={"position": puzzle["position"]})
    assert env.last()[0]["action_mask"][[puzzle["stands"], *puzzle["falls"]]].all()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("careful --option Levels=4", 'the puzzles fix the option "levels"'),
        ("careful --option physics=full", 'the puzzles fix the option "physics"'),
        ("carful", 'did you mean "careful"'),
        ("careful --out set.txt", ".json"),
    ],
)
def test_bad_input_is_refused(words, message, command):
    assert message in command(f"puzzles jenga {words}", 2)


def test_the_study_repeats_from_its_seed(tmp_path):
    made, file = [], set_path(tmp_path, Game("agnej"))
    for _ in range(2):
        study.make("agnej", tmp_path, size=1)
        made.append(file.read_bytes())
    assert made[0] == made[1]
