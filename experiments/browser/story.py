"""A game so far, as the page shows it: a log in words, and a picture after each step."""

import math
import re
import secrets
import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel

from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.core.progress import FORFEIT, TRUNCATED
from teeter.envs.errors import InputError
from teeter.envs.geometry.falling import MAX_LEAN, ON_TABLE, TOUCHING
from teeter.envs.geometry.rotations import matrices
from teeter.envs.render import staging
from teeter.envs.render.guide import Account, Guide, counted, player, sentence
from teeter.envs.render.palette import PLAYERS, wood
from teeter.envs.render.text import printable
from teeter.envs.render.views import Actor, View
from teeter.experiments.browser.server import Json
from teeter.experiments.evaluation.results import short_names
from teeter.experiments.recording.replays import RecordedStep

# s. How long a page is kept waiting for news, before it has to ask again.
PATIENCE = 20.0
_ENDINGS = {TRUNCATED: "The game reached its limit of turns.", FORFEIT: "{} made an illegal move."}
FELL, LEANT = "fell", "leant"
# m. A block that is this much higher than it stood is being carried, and may tilt with the hand.
_LIFTED = 0.01


class Since(BaseModel):
    edition: int = -1


class At(BaseModel):
    step: int


class News:
    """The latest of what a page should know. Any thread may wait for the next edition."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._latest: Json = {"edition": 0, "server": secrets.token_hex(8)}

    def publish(self, news: Json) -> None:
        with self._changed:
            self._latest = self._latest | news | {"edition": self._latest["edition"] + 1}
            self._changed.notify_all()

    def wait(self, query: object) -> Json:
        known = Since.model_validate(query).edition
        with self._changed:
            self._changed.wait_for(lambda: self._latest["edition"] != known, PATIENCE)
            return self._latest


class Story:
    """`game` is `None` for a replay of a game that this release does not have."""

    def __init__(self, game: Game | None, name: str, agents: Sequence[str], start: View) -> None:
        self._guide: Guide[Any] = game.spec.presenter.guide if game else Guide()
        self._views, self._steps = [start], list[RecordedStep]()
        self._log, self._marks = list[Json](), list[dict[int, str]]()
        guide, unique = self._guide, list(dict.fromkeys(agents))
        short = dict(zip(unique, short_names(unique), strict=True))
        self._about = {
            "title": _text(name).replace("_", " ").title(),
            "rules": guide.rulebook(game.options) if game else [],
            "opening": {
                "words": guide.opening(game.options) if game else "",
                "gains": start.scores,
            },
            "heights": guide.heights(game.options) if game else {},
            "compass": guide.compass,
            "score": sentence(guide.score),
            "players": [
                {
                    "name": player(seat),
                    "agent": _text(short[agents[seat]], 40) if seat < len(agents) else "",
                    "team": guide.team(game.options, seat) if game else "",
                    "colour": colour,
                }
                for seat, colour in enumerate(PLAYERS)
            ],
        }

    def add(self, step: RecordedStep, account: Account | None = None) -> None:
        self._log.append({})
        self._marks.append({})
        self._steps.append(step)
        self._views.append(step.view)
        self.retell(len(self._steps), account)

    def retell(self, number: int, account: Account | None) -> None:
        """Steps count from 1. Without an account, the log has the step's own words."""
        before, step = self._views[number - 1], self._steps[number - 1]
        is_forfeit = _outcome(step.view) == FORFEIT
        chose = "Made an illegal move." if is_forfeit else f"Chose to {_text(step.words)}."
        lines, blamed = account or Account([chose])
        marks = _fallen(before, step) if _ends_in_a_fall(step) else {}
        for mark, count in sorted(Counter(marks.values()).items(), reverse=True):
            verb = "fell" if mark == FELL else "leant too far"
            lines = [*lines[:1], f"{counted(count, 'piece')} {verb}.", *lines[1:]]
        self._marks[number - 1] = marks | dict(blamed)
        self._log[number - 1] = {
            "seat": before.mover,
            "turn": before.turn,
            "lines": lines,
            # A choice that only leads up to a move has no lines, but a replay can stop at it.
            "caption": lines or [chose],
            "gains": [now - was for was, now in zip(before.scores, step.view.scores, strict=False)],
            "fell": bool(self._marks[number - 1]),
        }

    def news(self) -> Json:
        return {**self._about, "log": [*self._log], "ending": self._ending(self._views[-1])}

    def frame(self, query: object) -> Json:
        """The motions of a step, and the table after them. Step 0 is the deal."""
        number, last = At.model_validate(query).step, len(self._views) - 1
        if not 0 <= number <= last:
            raise InputError(f"The steps are 0 to {last}, not {number}.")
        view, step = self._views[number], self._steps[number - 1] if number else None
        actors = step.motions[-1].actors if step and _ends_in_a_fall(step) else view.actors
        return {
            "step": number,
            "turn": view.turn,
            "mover": view.mover,
            "scores": view.scores,
            "notes": [
                [sentence(re.sub(r"player_(\d)", r"Player \1", _text(label, 30))), _text(value, 60)]
                for label, value in list(view.caption.items())[:12]
            ],
            "scenery": self._things(view.scenery, view),
            "things": self._things(actors, view, still=True),
            "marks": self._marks[number - 1] if number else {},
            "motions": [
                {
                    "things": self._things(motion.actors, view),
                    "times": motion.times,
                    "held": motion.held,
                    "duration": staging.duration(motion),
                }
                for motion in (step.motions if step else [])
            ],
        }

    def _things(self, actors: Iterable[Actor], view: View, still: bool = False) -> list[Json]:
        return [
            {
                "id": actor.id,
                "shape": actor.shape,
                "size": actor.size,
                "poses": actor.poses[-1:] if still else actor.poses,
                "colour": actor.colour or view.colours.get(actor.id) or wood(actor.id),
                "numbered": self._guide.numbered(actor.id),
            }
            for actor in actors
        ]

    def _ending(self, view: View) -> Json | None:
        if not view.result:
            return None
        reason = {**_ENDINGS, **self._guide.endings}.get(_outcome(view))
        if reason and self._marks and set(self._marks[-1].values()) == {LEANT}:
            reason += f" Leaning by over {math.degrees(MAX_LEAN):g} degrees counts as falling."
        return {
            "reason": reason.format(player(view.mover)) if reason else sentence(_text(view.result)),
            "winners": sorted({int(seat) for seat in re.findall(r"player_([0-7])", view.result)}),
        }


def account_of(before: Match, step: RecordedStep, after: Match) -> Account | None:
    if not before.is_legal(step.action):
        return None
    move, guide = before.game.layout.moves[step.action], before.game.spec.presenter.guide
    return guide.tell(before.state, move, after.state)


def _outcome(view: View) -> str:
    return view.result.partition(":")[0].replace(" ", "_")


def _ends_in_a_fall(step: RecordedStep) -> bool:
    """The game then stopped at the first fallen block, but its last motion went on to the end."""
    return _outcome(step.view) in ("fall", "drop") and bool(step.motions)


def _fallen(before: View, step: RecordedStep) -> dict[int, str]:
    """Each block that fell or leans in the end or, if all rocked back, at the verdict."""
    # A block that came from the hand stood where its first motion left it.
    films = [*(motion.actors for motion in reversed(step.motions)), before.actors]
    stood = {actor.id: actor for actors in films for actor in actors}
    for actors in step.motions[-1].actors, step.view.actors:
        marks = {actor.id: _mark(stood.get(actor.id, actor), actor) for actor in actors}
        if any(marks.values()):
            return {block: mark for block, mark in marks.items() if mark}
    return {}


def _mark(was: Actor, now: Actor) -> str:
    poses = np.array([was.poses[-1], now.poses[-1]])
    heights, upward = poses[:, 2], matrices(poses[:, 3:])[:, 2]
    lowest = heights - np.abs(upward) @ now.size / 2
    if heights[0] - heights[1] > min(now.size) / 2:
        return FELL
    if lowest[1] < TOUCHING < ON_TABLE < lowest[0]:
        return FELL
    is_tilted = upward[1] @ upward[0].round() < np.cos(MAX_LEAN)
    return LEANT if is_tilted and lowest[1] - lowest[0] < _LIFTED else ""


def _text(words: str, most: int = 300) -> str:
    return printable(words[:most])
