"""Replays: a game's actions, with all that is needed to show it again on any machine."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from teeter.agents.loading import PRIVILEGED
from teeter.envs.core import upgrade
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.core.presenting import describe, view
from teeter.envs.core.registry import SPECS, stored_id
from teeter.envs.errors import InputError
from teeter.envs.files import Record, check_version, read_text
from teeter.envs.render.text import printable
from teeter.envs.render.views import Motion, View
from teeter.envs.spaces.actions import Action, parts
from teeter.envs.user_code import CLASS_PATH
from teeter.experiments.evaluation import records
from teeter.experiments.evaluation.playing import Seating, decisions, line_up

FORMAT_VERSION = 2
MAX_MEGABYTES = 256
# m. Re-simulated poses may differ by this much, which is more than their rounding.
TOLERANCE = 1e-4
# The characters of a privileged agent's name that leave room for its mark in a caption.
_BEFORE_THE_MARK = 11


class MismatchError(Exception):
    """A replay, when simulated, differs from what is stored. The message says where and how."""


class _Format(BaseModel):
    format: Literal["teeter-replay", "teeter-results"]
    format_version: int


class RecordedStep(Record):
    action: int
    adjust: tuple[float, float, float] | None = None  # With continuous placing.
    words: str
    motions: list[Motion]
    view: View  # After the action.

    @property
    def whole_action(self) -> Action:
        return {"choice": self.action, "adjust": self.adjust} if self.adjust else self.action


class Replay(Record):
    format: Literal["teeter-replay"] = "teeter-replay"
    format_version: int = Field(default=FORMAT_VERSION, ge=1)
    game: str
    options: dict[str, Any]
    seed: int = Field(ge=0)
    agents: list[str] = Field(min_length=1, max_length=8)
    start: View
    steps: list[RecordedStep] = Field(min_length=1)

    def todays_game(self) -> Game:
        """The game in which to simulate it again."""
        return game_to_simulate(self.game, self.options)

    @property
    def views(self) -> list[View]:
        return [self.start, *(step.view for step in self.steps)]

    @property
    def names(self) -> list[str]:
        """The agents' names for a caption, without their folders."""
        return [
            name.removesuffix(PRIVILEGED)[-_BEFORE_THE_MARK:] + PRIVILEGED
            if name.endswith(PRIVILEGED)
            else Path(name).name or name
            for name in self.agents
        ]


def game_to_simulate(stored_game: str, stored_options: Mapping[str, Any]) -> Game:
    name, options = upgrade.game(stored_game, stored_options)
    if name not in map(str, SPECS) and not CLASS_PATH.fullmatch(name):
        raise InputError(f"this Teeter cannot simulate {name!r:.60}")
    return Game(stored_id(name), options)


class Recorder:
    """Films a match that has just been dealt. `agents` names who sits in each seat."""

    def __init__(self, match: Match, agents: Sequence[str]) -> None:
        self.match, self._agents, self._start = match, list(agents), view(match)
        self.steps: list[RecordedStep] = []

    def step(self, action: Action) -> RecordedStep:
        match, motions = self.match, list[Motion]()
        words = describe(match, action) if match.is_legal(action) else "an illegal action"
        match.apply_action(action, motions)
        choice, adjust = parts(action, match.game.is_continuous)
        assert choice is not None
        made = RecordedStep(
            action=choice, adjust=adjust, words=words, motions=motions, view=view(match)
        )
        self.steps.append(made)
        return made

    def replay(self) -> Replay:
        return Replay(
            game=str(self.match.game.id),
            options=self.match.game.stored_options(),
            seed=self.match.seed,
            agents=[printable(name) for name in self._agents],
            start=self._start,
            steps=self.steps,
        )


def film(game: Game, seating: Seating, seed: int) -> Replay:
    """Play a game with these agents in the seats, and film it."""
    recorder = Recorder(Match(game, seed), [entrant.name for entrant in line_up(seating, game)])
    for action in decisions(recorder.match, seating):
        recorder.step(action)
    return recorder.replay()


def as_json(replay: Replay) -> bytes:
    text = replay.model_dump_json(exclude_none=True).encode()
    if len(text) > MAX_MEGABYTES << 20:
        raise InputError(f"the replay would be over {MAX_MEGABYTES} MB; lower the option max_turns")
    return text


def read_replay(path: Path) -> Replay:
    if not isinstance(stored := read_stored(path), Replay):
        raise InputError(f"{path}: not a replay: it is a results file")
    return stored


def read_stored(path: Path) -> Replay | records.ResultsFile:
    text = read_text(path, "replay or results file", max(MAX_MEGABYTES, records.MAX_MEGABYTES))
    try:
        head = _Format.model_validate_json(text)
    except ValidationError as failure:
        broken = failure.errors()[0]["type"] == "json_invalid"
        cause = "it is not JSON, or is cut short" if broken else "it is some other JSON file"
        raise InputError(f"{path}: not a replay or results file: {cause}") from None
    is_replay = head.format == "teeter-replay"
    what, newest = (
        ("replay", FORMAT_VERSION) if is_replay else ("results file", records.FORMAT_VERSION)
    )
    check_version(path, what, head.format_version, newest)
    try:
        return (Replay if is_replay else records.ResultsFile).model_validate_json(text)
    except ValidationError as failure:
        error = failure.errors()[0]
        where = ".".join(map(str, error["loc"]))
        raise InputError(f"{path}: damaged {what}: {where:.80}: {error['msg']}") from None


def simulate(replay: Replay) -> Iterator[Match]:
    """The match at the deal and after each step. Where it goes otherwise, `MismatchError`."""
    match = Match(replay.todays_game(), replay.seed)
    if difference := _difference(replay.start, view(match)):
        raise MismatchError(f"at the start: {difference}")
    yield match
    for number, step in enumerate(replay.steps, 1):
        if match.is_over:
            raise MismatchError(f"at step {number}: the game is already over")
        try:
            match.apply_action(step.whole_action)
        except InputError:
            raise MismatchError(f"at step {number}: action {step.action} is illegal") from None
        if difference := _difference(step.view, view(match)):
            raise MismatchError(f"at step {number}: {difference}")
        yield match


def first_difference(replay: Replay) -> str | None:
    try:
        list(simulate(replay))
    except MismatchError as mismatch:
        return str(mismatch)
    return None


def _difference(stored: View, found: View) -> str | None:
    for name in ("mover", "turn", "scores", "result"):
        if getattr(stored, name) != getattr(found, name):
            return f"the {name} is {getattr(found, name)!r}, not {getattr(stored, name)!r}"
    if [actor.id for actor in stored.actors] != [actor.id for actor in found.actors]:
        return "other blocks are on the table"
    for was, now in zip(stored.actors, found.actors, strict=True):
        if not np.allclose(was.poses[0], now.poses[0], rtol=0, atol=TOLERANCE):
            return f"block {now.id} lies differently"
    return None
