"""Puzzles: positions in which physics makes one of a few offered moves right."""

import lzma
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from pydantic import Field, ValidationError

from teeter.agents.loading import Entrant
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.core.positions import restore
from teeter.envs.errors import InputError, about, canonical, unknown
from teeter.envs.files import Record, check_version, read_text
from teeter.experiments.evaluation.duels import Arena
from teeter.experiments.evaluation.playing import Players, play_out
from teeter.experiments.evaluation.results import Evaluation, replies_of
from teeter.experiments.evaluation.statistics import share
from teeter.experiments.execution.runner import in_tasks
from teeter.experiments.execution.seeds import Purpose, derive_seed

FOLDER = Path(__file__).with_name("puzzle_sets")
# The moves that each puzzle offers.
CHOICES = 4
_PUZZLES_A_TASK = 4
# Any other option would change the position or its verdicts.
_FREE_OPTIONS = ("observation", "picture_size", "physics")
# Unless the user asks for hints. With a steady hand, no verdict is a matter of luck.
_ASKED_WITH = {"observation": "poses", "hand_error": 0}
FORMAT_VERSION, MAX_MEGABYTES = 1, 64

# The estimate of balance puts the answer clearly first, narrowly first, or after a wrong move.
Grade = Literal["easy", "medium", "hard"]
GRADES: tuple[Grade, ...] = get_args(Grade)
# An action, and the counts of its replies if the agent was asked in words.
_Answer = tuple[int, dict[str, int]]


class Puzzle(Record):
    position: dict[str, Any]
    # The right action by the verdict of `full`, and the others. A swing is right if blocks fall.
    stands: int
    falls: list[int] = Field(min_length=CHOICES - 1, max_length=CHOICES - 1)
    grade: Grade | None = None

    def match(self, game: Game) -> Match:
        """At the position, with only the offered moves open."""
        match, offered = restore(game, self.position), {self.stands, *self.falls}
        if len(offered.intersection(match.legal_actions())) < CHOICES:
            raise InputError(f"a puzzle must offer {CHOICES} legal actions, not {sorted(offered)}")
        match.offer_only(list(offered))
        return match


class PuzzleSet(Record):
    format_version: int = FORMAT_VERSION
    game: str
    puzzles: list[Puzzle] = Field(min_length=1)

    @staticmethod
    def shipped(game: Game) -> "PuzzleSet":
        if not (path := FOLDER / f"{game.name}.json.xz").exists():
            raise InputError(f"no puzzles are shipped for {game.name}; give a file with", "file")
        return PuzzleSet.model_validate_json(lzma.decompress(path.read_bytes()))

    @staticmethod
    def read(path: Path, game: Game) -> "PuzzleSet":
        try:
            found = PuzzleSet.model_validate_json(read_text(path, "puzzles file", MAX_MEGABYTES))
        except ValidationError:
            raise InputError(f"{path}: not a puzzles file, or a damaged one") from None
        check_version(path, "puzzles file", found.format_version, FORMAT_VERSION)
        for number, puzzle in enumerate(found.puzzles):
            with about(f"{path}: puzzle {number}"):
                puzzle.match(game)
        return found

    def some(self, grade: str | None, count: int | None) -> "PuzzleSet":
        if grade is not None and (grade := canonical(grade)) not in GRADES:
            raise unknown("grade", grade, GRADES)
        if not (kept := [each for each in self.puzzles if grade in (None, each.grade)]):
            raise InputError(f"none of these puzzles is graded {grade}")
        return PuzzleSet(game=self.game, puzzles=kept[:count])


def puzzle_game(name: str, options: Mapping[str, object]) -> Game:
    Game(name, options)  # It says what is wrong with an option that no game would take.
    if fixed := [option for option in options if canonical(option) not in _FREE_OPTIONS]:
        raise InputError(
            f'the puzzles fix the option "{fixed[0]}"; only {", ".join(_FREE_OPTIONS)} are free'
        )
    return Game(name, _ASKED_WITH | {canonical(key): value for key, value in options.items()})


def score(arena: Arena, puzzles: Sequence[Puzzle]) -> Evaluation:
    """Each agent is asked once in each puzzle. The verdicts are stored, so no move is simulated."""
    entrants = list({entrant.name: entrant for entrant in arena.entrants}.values())
    tasks = in_tasks(enumerate(puzzles), _PUZZLES_A_TASK)
    work, by_puzzle = partial(_answers, arena.game, entrants, arena.seed), []
    for answers in chain.from_iterable(arena.runner.map(work, tasks)):
        by_puzzle.append(answers)
        arena.progress(len(by_puzzle) / len(puzzles), "")
    agents, grades = [], np.array([puzzle.grade for puzzle in puzzles])
    counts = {grade: int((grades == grade).sum()) for grade in GRADES if grade in grades}
    by_agent = {each.name: [row[n] for row in by_puzzle] for n, each in enumerate(entrants)}
    for name, given in by_agent.items():
        actions = [action for action, _ in given]
        right = np.equal(actions, [puzzle.stands for puzzle in puzzles])
        agents.append(
            {
                "name": name,
                "solved": share(int(right.sum()), len(right)),
                "grades": {g: share(int(right[grades == g].sum()), n) for g, n in counts.items()},
                "missed": np.flatnonzero(~right).tolist(),
                "answers": actions,
            }
        )
    found = {"puzzles": len(puzzles), "grades": counts, "chance": 1 / CHOICES, "agents": agents}
    asked = ((name, replies) for name, given in by_agent.items() for _, replies in given)
    return arena.result(found | replies_of(asked), [])


def _answers(
    game: Game, entrants: Sequence[Entrant], seed: int, puzzles: Sequence[tuple[int, Puzzle]]
) -> list[list[_Answer]]:
    """For each of these numbered puzzles, each agent's answer."""
    answers = []
    for number, puzzle in puzzles:
        match, own_seed = puzzle.match(game), derive_seed(Purpose.EVALUATION, seed, number)
        answers.append([_answer(entrant, match.clone(), own_seed) for entrant in entrants])
    return answers


def _answer(entrant: Entrant, match: Match, seed: int) -> _Answer:
    players = Players(match, {match.mover: entrant}, {match.mover: seed})
    [action] = play_out([players.decide()], [entrant.factory], seed)
    return int(action), dict(players.by_seat[match.mover].replies)
