"""A results file's games, played again from their actions with no agent: to check or to show."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields
from itertools import chain
from typing import Any, cast

from teeter.agents.loading import Entrant
from teeter.agents.protocol import AgentFactory
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.core.progress import Result
from teeter.envs.errors import InputError
from teeter.envs.spaces.actions import Action
from teeter.experiments.evaluation.api import carry_out
from teeter.experiments.evaluation.duels import Arena
from teeter.experiments.evaluation.playing import Fixture
from teeter.experiments.evaluation.records import (
    GameRecord,
    ResultsFile,
    StoredEvaluation,
    StoredGame,
    versions,
)
from teeter.experiments.evaluation.results import Evaluation
from teeter.experiments.execution.runner import Runner, in_tasks
from teeter.experiments.progress import OnProgress, ignore_progress
from teeter.experiments.recording.replays import MismatchError, Recorder, Replay, game_to_simulate

_GAMES_A_TASK = 4


def verify(stored: ResultsFile, runner: Runner, progress: OnProgress) -> dict[str, Any]:
    """The games that go otherwise, and the first thing that is wrong with the file, in words."""
    games = [
        (game, each)
        for part in stored.evaluations
        for game in [game_to_simulate(part.game, part.options)]
        for each in part.games
    ]
    differing = {}
    found = chain.from_iterable(runner.map(_differences, in_tasks(games, _GAMES_A_TASK)))
    for number, difference in enumerate(found):
        progress((number + 1) / len(games), "")
        if difference:
            differing[number] = f"in game {number}{difference}{_written_elsewhere(stored)}"
    difference = next(iter(differing.values()), None) or _difference_in_the_rest(stored)
    return {"verified": not difference, "difference": difference, "differing": list(differing)}


def replay_of(stored: ResultsFile, number: int) -> Replay:
    """One game, filmed. Where it goes otherwise than the file says, `MismatchError`."""
    games = stored.games
    if not 0 <= number < len(games):
        raise InputError(f"--game is 0 to {len(games) - 1} in this file, not {number}")
    part, game = games[number]
    recorder = Recorder(Match(game_to_simulate(part.game, part.options), game.seed), game.seats)
    if difference := _difference(game, recorder.match, recorder.step):
        raise MismatchError(f"in game {number}{difference}{_written_elsewhere(stored)}")
    return recorder.replay()


def worked_out(stored: ResultsFile) -> Iterator[Evaluation]:
    """Each evaluation, as it follows from its games. If they are not its own, `MismatchError`."""
    first = 0
    for part in stored.evaluations:
        game = game_to_simulate(part.game, part.options)
        try:
            result = carry_out(_StoredArena(game, part, first), part.plan)
        except InputError as error:
            raise MismatchError(f"in its agents: {error.message}") from None
        if len(result.games) < len(part.games):
            raise MismatchError(f"in game {first + len(result.games)}: it is one too many")
        first += len(part.games)
        yield result


class _StoredArena(Arena):
    """Asked to play a game, it gives the next of the file's, if that is the one asked for."""

    def __init__(self, game: Game, part: StoredEvaluation, first: int) -> None:
        absent = [Entrant(agent.name, cast(AgentFactory, None)) for agent in part.agents]
        super().__init__(game, absent, part.seed, Runner(), ignore_progress)
        self._stored, self._number = iter(part.games), first

    def _played(self, fixtures: Iterable[Fixture], count: int) -> Iterator[GameRecord]:
        for seed, seating in fixtures:
            game, seats = next(self._stored, None), tuple(entrant.name for entrant in seating)
            if game is None:
                raise MismatchError(f"in game {self._number}: it is missing")
            if (game.seed, game.seats) != (seed, seats):
                raise MismatchError(f"in game {self._number}: another deal or seating was due")
            if not game.is_intact:
                raise MismatchError(f"in game {self._number}: it does not match its checksum")
            self._number += 1
            yield game.record


def _differences(games: Iterable[tuple[Game, StoredGame]]) -> list[str | None]:
    """One task for a worker."""
    matches = ((stored, Match(game, stored.seed)) for game, stored in games)
    return [_difference(stored, match, match.apply_action) for stored, match in matches]


def _difference(stored: StoredGame, match: Match, step: Callable[[Action], object]) -> str | None:
    """What follows the game's number in a sentence."""
    record = stored.record
    for number, action in enumerate(record.actions, 1):
        if match.is_over:
            return f", at step {number}: the game is already over"
        try:
            step(action)
        except InputError:
            return f", at step {number}: action {action!s:.80} is illegal"
    if not match.is_over:
        return ": it goes on after its last action"
    result = match.result()
    for name in (field.name for field in fields(Result)):
        if (found := getattr(result, name)) != (said := getattr(record, name)):
            return f": its actions give the {name} {found!r}, not {said!r:.80}"
    if not stored.is_intact or len(stored.seats) != match.game.players:
        return ": it does not match its checksum"
    return None


def _difference_in_the_rest(stored: ResultsFile) -> str | None:
    try:
        for part, result in zip(stored.evaluations, worked_out(stored), strict=True):
            # Only the weights could say what they were trained on.
            found = result.stored().summary | {"other_options": part.summary.get("other_options")}
            if difference := _difference_in(found, part.summary, "summary"):
                return f"in the {difference}"
    except MismatchError as mismatch:
        return str(mismatch)
    return None if stored.is_intact else "from its checksum, in what it says of agents or versions"


def _difference_in(found: Any, said: Any, where: str) -> str | None:
    """Figures may differ by their rounding, as between releases of scipy."""
    if isinstance(found, list) and isinstance(said, list) and len(found) == len(said):
        found, said = dict(enumerate(found)), dict(enumerate(said))
    if isinstance(found, dict) and isinstance(said, dict):
        keys = found | said
        parts = (_difference_in(found.get(k), said.get(k), f"{where}.{k!s:.40}") for k in keys)
        return next(filter(None, parts), None)
    if isinstance(found, float) and isinstance(said, float):
        said = found if math.isclose(found, said, rel_tol=1e-6, abs_tol=1e-6) else said
    return None if found == said else f"{where}: the games give {found!r:.80}, not {said!r:.80}"


def _written_elsewhere(stored: ResultsFile) -> str:
    """On other versions, a close call may go otherwise through no fault of the file."""
    ours = versions()
    theirs = [
        f"{k} {stored.versions.get(k)!s:.40}" for k in ours if stored.versions.get(k) != ours[k]
    ]
    return f" (it was played with {', '.join(theirs)}, unlike here)" if theirs else ""
