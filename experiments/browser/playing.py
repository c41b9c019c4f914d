"""`teeter play`: people and agents at one match."""

import hashlib
import math
import secrets
from collections.abc import Collection

from pydantic import BaseModel, Field

from teeter.agents.loading import Entrant, resolve_agent
from teeter.envs.adapters.opening import DealSeeds
from teeter.envs.core import presenting
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.errors import InputError
from teeter.envs.render.guide import Role
from teeter.envs.spaces.actions import Action
from teeter.experiments.browser import plans
from teeter.experiments.browser.server import Download, Handlers, Json, report
from teeter.experiments.browser.story import News, Story, account_of
from teeter.experiments.evaluation.playing import Players
from teeter.experiments.evaluation.results import short_names
from teeter.experiments.recording.replays import RecordedStep, Recorder, as_json

PERSON = "human"
# The agents that a person can choose among, in a game that has shipped weights.
STRENGTHS = {"easy": "careful", "medium": "trained", "hard": "search"}


class Command(BaseModel):
    """It names the position that the person saw, so that a late one cannot act on another."""

    deal: str
    step: int
    actions: list[int] = Field(default=[], max_length=64)
    opponent: str | None = None  # For a new game.


class PlayPage:
    """Games one after another. `people` are seats, and the agent has the others, and advises."""

    def __init__(
        self, game: Game, agent: Entrant, people: Collection[int], seed: int | None
    ) -> None:
        self._game, self._agent, self._people = game, agent, sorted(set(people))
        self._seeds = DealSeeds()
        self._opponents = _opponents(agent, game, len(self._people) < game.players)
        self._given, self._news = agent, News()
        self.fault = ""  # What stopped the game, such as an agent's exception.
        self.questions: Handlers = {
            "news": self._news.wait,
            "frame": lambda query: self._story.frame(query),
        }
        self.commands: Handlers = {
            "offer": lambda body: plans.offer(self._plan, self._on_turn(body).actions),
            "advice": self._advise,
            "move": self._move,
            "save": self._save,
            "deal": self._start_over,
        }
        self._deal(seed)

    @property
    def match(self) -> Match:
        return self.recorder.match

    def work(self) -> bool:
        if self.fault or self.match.is_over or self.match.mover in self._people:
            return False
        try:
            self._step(self._players.choose())
        except Exception as error:  # The game stops here, and can still be saved.
            self.fault = report(error)
        self._publish()
        return True

    def _deal(self, seed: int | None) -> None:
        match = Match(self._game, self._seeds.next(seed))
        others = (seat for seat in range(self._game.players) if seat not in self._people)
        self._names = [
            PERSON if seat in self._people else self._agent.name
            for seat in range(self._game.players)
        ]
        self._players = Players(match, dict.fromkeys(others, self._agent))
        self.recorder = Recorder(match, self._names)
        self._story = Story(self._game, self._game.name, self._names, presenting.view(match))
        self._deal_name, self._saved, self.fault = secrets.token_hex(8), 0, ""
        self._publish()

    def _publish(self) -> None:
        self._plan = plans.Plan.of(self.match)
        own = {"deal": self._deal_name, "people": self._people, "fault": self.fault}
        own |= {"opponent": self._agent.name, "opponents": list(self._opponents.items())}
        self._news.publish({**self._story.news(), **own, "saved": self._saved})

    def _on_turn(self, body: bytes) -> Command:
        command, match = Command.model_validate_json(body), self.match
        if (command.deal, command.step) != (self._deal_name, len(self.recorder.steps)):
            raise InputError("The game has moved on since then.")
        if self.fault or match.is_over or match.mover not in self._people:
            raise InputError("It is not your turn.")
        return command

    def _move(self, body: bytes) -> Json:
        actions = self._on_turn(body).actions
        decisions = plans.decisions_of(self._plan, actions)
        try:
            for decision, action in zip(decisions, actions, strict=True):
                # The match has already made any choice that had one answer, perhaps the last.
                if decision == self.match.progress.decision and self._step(action).motions:
                    break
        except Exception as error:
            self.fault = report(error)
        self._publish()
        return {}

    def _step(self, action: Action) -> RecordedStep:
        before = self.match.clone()
        step = self.recorder.step(action)
        self._story.add(step, account_of(before, step, self.match))
        return step

    def _advise(self, body: bytes) -> Json:
        """The agent's whole move, from a copy of the match."""
        self._on_turn(body)
        trial, seat = Recorder(self.match.clone(), self._names), self.match.mover
        match, adviser = trial.match, Players(trial.match, {seat: self._agent})
        chances = []
        while True:
            previews = plans.Plan.of(match).previews
            probabilities = adviser.by_seat[seat].probabilities(match)
            step = trial.step(adviser.choose())
            if step.action not in previews:
                raise InputError("The agent chose an illegal move.")
            if probabilities is not None:
                chances.append(probabilities.get(step.action, 0))
            if step.motions or previews[step.action].role == Role.ACT:
                break
        actions = [step.action for step in trial.steps]
        return {
            **plans.offer(self._plan, actions),
            "advice": {
                "agent": short_names([self._agent.name])[0],
                "actions": actions,
                "chance": math.prod(chances) if chances else None,
            },
        }

    def _save(self, body: bytes) -> Download:
        """Two files have the same name only if they hold the same game."""
        if not self.recorder.steps:
            raise InputError("There is no move to save yet.")
        content, turn = as_json(self.recorder.replay()), self.match.progress.turn
        self._saved = len(self.recorder.steps)
        self._publish()
        digest = hashlib.sha256(content).hexdigest()[:8]
        name = self._game.name.partition(":")[0]
        return Download(f"{name}-turn{turn + 1}-{digest}.json", content)

    def _start_over(self, body: bytes) -> Json:
        command = Command.model_validate_json(body)
        if command.deal != self._deal_name:
            raise InputError("A new game has been dealt already.")
        if (name := command.opponent or self._agent.name) not in self._opponents:
            raise InputError("That opponent is not on offer.")
        self._agent = self._given if name == self._given.name else resolve_agent(name, self._game)
        self._deal(None)
        return {}


def _opponents(given: Entrant, game: Game, has_a_seat: bool) -> dict[str, str]:
    """A label for each agent that is on offer, by its name."""
    levels = STRENGTHS.items() if game.spec.trained and has_a_seat else ()
    labels = {name: f"{level.title()} ({name})" for level, name in levels}
    return labels | {given.name: labels.get(given.name, short_names([given.name])[0])}
