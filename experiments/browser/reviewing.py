"""`teeter replay --browser`: stepping through a stored game."""

from collections.abc import Iterator
from contextlib import suppress

from teeter.envs.core import presenting
from teeter.envs.core.match import Match
from teeter.envs.core.registry import split_id
from teeter.envs.errors import InputError
from teeter.envs.render.text import printable
from teeter.experiments.browser.server import Handlers, Json, report
from teeter.experiments.browser.story import News, Story, account_of
from teeter.experiments.browser.values import Values
from teeter.experiments.recording.replays import Replay, view_difference


class Review:
    """It shows what is stored at once. The fuller log and the values wait for a new simulation."""

    def __init__(self, replay: Replay, file_name: str) -> None:
        self._replay, self._file_name, game = replay, printable(file_name), None
        with suppress(InputError):
            game = replay.todays_game()
        self._story = Story(game, split_id(replay.game)[0], replay.agents, replay.start)
        for step in replay.steps:
            self._story.add(step)
        self._news, self._studying = News(), self._study()
        self.questions: Handlers = {"news": self._news.wait, "frame": self._story.frame}
        self.commands: Handlers = {}
        self._publish({"note": "Working out the policy's value of each position…"})

    def work(self) -> bool:
        try:
            return next(self._studying, False)
        except Exception as error:
            reason = printable(str(error)) if isinstance(error, InputError) else report(error)
            self._publish({"note": f"There is no curve of values: {reason}."})
            return False

    def _study(self) -> Iterator[bool]:
        replay = self._replay
        match = Match(replay.todays_game(), replay.seed)
        values = Values(match)
        values.note(0, match)
        for number, step in enumerate(self._replay.steps, 1):
            before = match.clone()
            if not match.is_over and match.is_legal(step.action):
                match.apply_action(step.whole_action)
            if view_difference(step.view, presenting.view(match)):
                raise InputError(f"simulated here, the game goes otherwise at step {number}")
            self._story.retell(number, account_of(before, step, match))
            values.note(number, match)
            yield True
        self._publish(values.shown())

    def _publish(self, values: Json) -> None:
        self._news.publish({**self._story.news(), "file": self._file_name, "values": values})
