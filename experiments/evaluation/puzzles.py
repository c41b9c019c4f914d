"""Puzzles: positions in which one of a few offered moves stands, and the others fall."""

import lzma
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from teeter.agents.loading import Entrant
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.core.positions import restore
from teeter.envs.errors import InputError, canonical
from teeter.envs.files import Record
from teeter.experiments.evaluation.duels import Arena
from teeter.experiments.evaluation.playing import Players, play_out
from teeter.experiments.evaluation.results import Evaluation
from teeter.experiments.evaluation.statistics import share
from teeter.experiments.execution.runner import in_tasks
from teeter.experiments.execution.seeds import Purpose, derive_seed

FOLDER = Path(__file__).with_name("puzzle_sets")
# The moves that each puzzle offers.
CHOICES = 4
_PUZZLES_A_TASK = 4
# Any other option would change the position or its verdicts.
_FREE_OPTIONS = ("observation", "picture_size")


class Puzzle(Record):
    position: dict[str, Any]
    # Actions, by the verdict of `full`.
    stands: int
    falls: list[int]

    def match(self, game: Game) -> Match:
        """At the position, with only the offered moves open."""
        match = restore(game, self.position)
        match.offer_only([self.stands, *self.falls])
        return match


class PuzzleSet(Record):
    format_version: int = 1
    game: str
    puzzles: list[Puzzle]

    @staticmethod
    def shipped(game: Game) -> "PuzzleSet":
        if not (path := set_path(FOLDER, game)).exists():
            raise InputError(f"no puzzles are shipped for {game.name}")
        return PuzzleSet.model_validate_json(lzma.decompress(path.read_bytes()))

    def packed(self) -> bytes:
        return lzma.compress(self.model_dump_json().encode())


def set_path(folder: Path, game: Game) -> Path:
    return folder / f"{game.name}.json.xz"


def puzzle_game(name: str, options: Mapping[str, object]) -> Game:
    game = Game(name, options)
    if fixed := [option for option in options if canonical(option) not in _FREE_OPTIONS]:
        raise InputError(
            f'the puzzles fix the option "{fixed[0]}"; only {" and ".join(_FREE_OPTIONS)} are free'
        )
    return game


def score(arena: Arena, puzzles: Sequence[Puzzle]) -> Evaluation:
    """Each agent is asked once in each puzzle. The verdicts are stored, so no move is simulated."""
    entrants = list({entrant.name: entrant for entrant in arena.entrants}.values())
    tasks = in_tasks(enumerate(puzzles), _PUZZLES_A_TASK)
    work, by_puzzle = partial(_answers, arena.game, entrants, arena.seed), []
    for answers in chain.from_iterable(arena.runner.map(work, tasks)):
        by_puzzle.append(answers)
        arena.progress(len(by_puzzle) / len(puzzles), "")
    agents = []
    for entrant, answers in zip(entrants, np.transpose(by_puzzle).tolist(), strict=True):
        missed = [n for n, puzzle in enumerate(puzzles) if answers[n] != puzzle.stands]
        name, solved = entrant.name, share(len(puzzles) - len(missed), len(puzzles))
        agents.append({"name": name, "solved": solved, "missed": missed, "answers": answers})
    return arena.result({"puzzles": len(puzzles), "chance": 1 / CHOICES, "agents": agents}, [])


def _answers(
    game: Game, entrants: Sequence[Entrant], seed: int, puzzles: Sequence[tuple[int, Puzzle]]
) -> list[list[int]]:
    """For each of these numbered puzzles, each agent's action."""
    answers = []
    for number, puzzle in puzzles:
        match, own_seed = puzzle.match(game), derive_seed(Purpose.EVALUATION, seed, number)
        answers.append([_answer(entrant, match.clone(), own_seed) for entrant in entrants])
    return answers


def _answer(entrant: Entrant, match: Match, seed: int) -> int:
    players = Players(match, {match.mover: entrant}, {match.mover: seed})
    [action] = play_out([players.decide()], [entrant.factory], seed)
    return int(action)
