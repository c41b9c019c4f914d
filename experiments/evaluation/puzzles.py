"""Puzzles: positions in which one of a few offered moves stands, and the others fall."""

import lzma
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teeter.agents.entrants import Entrant
from teeter.agents.networks.architecture import Networks
from teeter.agents.protocol import AgentLike
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.core.positions import restore
from teeter.envs.errors import InputError, canonical
from teeter.envs.files import Record
from teeter.experiments.evaluation.other_options import OtherOptions, other_options
from teeter.experiments.evaluation.playing import Players, play_out
from teeter.experiments.evaluation.seating import enter
from teeter.experiments.evaluation.tournament import share
from teeter.experiments.execution.seeds import Purpose, derive_seed
from teeter.experiments.progress import OnProgress

FOLDER = Path(__file__).with_name("puzzle_sets")
# The moves that each puzzle offers.
CHOICES = 4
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


@dataclass(frozen=True)
class Scores:
    """What `teeter puzzles` found."""

    game: Game
    seed: int
    asked: PuzzleSet
    # By the agent's name, its action in each puzzle.
    answers: dict[str, list[int]]
    other_options: OtherOptions

    def summary(self) -> dict[str, Any]:
        agents = []
        for name, answers in self.answers.items():
            pairs = enumerate(zip(self.asked.puzzles, answers, strict=True))
            missed = [number for number, (puzzle, answer) in pairs if answer != puzzle.stands]
            solved = share(len(answers) - len(missed), len(answers))
            agents.append({"name": name, "solved": solved, "missed": missed, "answers": answers})
        return {
            "game": str(self.game.id),
            "seed": self.seed,
            "puzzles": len(self.asked.puzzles),
            "chance": 1 / CHOICES,
            "agents": agents,
            "other_options": self.other_options,
        }


def puzzle_game(name: str, options: Mapping[str, object]) -> Game:
    game = Game(name, options)
    if fixed := [option for option in options if canonical(option) not in _FREE_OPTIONS]:
        raise InputError(
            f'the puzzles fix the option "{fixed[0]}"; only {" and ".join(_FREE_OPTIONS)} are free'
        )
    return game


def score(
    game: Game, agents: Sequence[AgentLike], seed: int, network: Networks, progress: OnProgress
) -> Scores:
    """Each agent is asked once in each puzzle. The verdicts are stored, so no move is simulated."""
    asked = PuzzleSet.shipped(game)
    entrants = {entrant.name: entrant for entrant in enter(agents, game, network)}
    answers: dict[str, list[int]] = {name: [] for name in entrants}
    for number, puzzle in enumerate(asked.puzzles):
        match, own_seed = puzzle.match(game), derive_seed(Purpose.EVALUATION, seed, number)
        for name, entrant in entrants.items():
            answers[name].append(_answer(entrant, match.clone(), own_seed))
        progress((number + 1) / len(asked.puzzles), "")
    return Scores(game, seed, asked, answers, other_options(agents, game))


def _answer(entrant: Entrant, match: Match, seed: int) -> int:
    players = Players(match, {match.mover: entrant}, {match.mover: seed})
    [action] = play_out([players.decide()], [entrant.factory], seed)
    return int(action)
