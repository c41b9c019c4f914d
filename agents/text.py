"""An agent from a function that reads and writes text, such as a call of a language model."""

import re
from collections import Counter
from collections.abc import Callable
from typing import cast

from teeter.agents.protocol import Player, PlayerFactory
from teeter.envs.adapters.lockstep import Play
from teeter.envs.adapters.text_seat import Asking, Question
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.errors import InputError, about
from teeter.envs.spaces.actions import GIVE_UP
from teeter.envs.user_code import Blame


class TextAgent(Player, PlayerFactory):
    """Make one with `teeter.agents.from_text`. Each seat gets a copy, to count its replies."""

    def __init__(self, function: Callable[..., str], asking: Asking) -> None:
        self._function, self._asking = function, asking
        self.replies: Counter[str] = Counter()
        self.name = re.sub(r"\W", "", getattr(function, "__name__", type(function).__name__))

    def player(self, game: Game, seed: int) -> Player:
        return TextAgent(self._function, self._asking)

    def decide(self, match: Match) -> Play[int]:
        yield from ()
        question, action = Question(match, match.mover, self._asking), None
        while action is None:
            with about(culprit := f'agent "{self.name} object"'):
                with Blame(culprit):
                    reply = self._function(question.prompt, *question.pictures)
                action = question.hear(reply)
        self.replies.update(decisions=1, retries=question.retries, forfeits=int(action == GIVE_UP))
        return cast(int, action)


def from_text(function: Callable[..., str], pictures: bool = False, retries: int = 2) -> TextAgent:
    """An agent that is asked in words. It can be given wherever an agent is asked for.

    Args:
        function: It takes a prompt, which is `env.text()`, and returns a reply for `env.parse`.
        pictures: Whether it also takes `env.picture(labels=True)`, as its second argument.
        retries: How often a decision is asked again, with the reason, if the reply cannot be read.
            After that the agent forfeits the game. Results count both.
    """
    if not callable(function):
        raise InputError(f"from_text takes a function of a prompt, not {function!r:.60}")
    asking = Asking.parse({"pictures": pictures, "retries": retries}, "from_text", "argument")
    return TextAgent(function, asking)
