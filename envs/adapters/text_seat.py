"""A decision as an exchange of words, and one seat as a Gymnasium environment of those."""

from copy import deepcopy
from string import printable
from typing import Any

import numpy as np
from gymnasium import Wrapper, spaces
from pydantic import Field

from teeter.envs.adapters.single_seat import SingleSeatEnv
from teeter.envs.core import presenting
from teeter.envs.core.match import Match
from teeter.envs.errors import InputError
from teeter.envs.settings import Settings
from teeter.envs.spaces.actions import GIVE_UP, Action


class Asking(Settings):
    pictures: bool
    retries: int = Field(ge=0, le=100)


class Question:
    """One decision. Each prompt is whole, so whoever answers need remember nothing."""

    def __init__(self, match: Match, seat: int, asking: Asking) -> None:
        self._match, self._allowed, self.retries = match, asking.retries, 0
        self.prompt = self._text = presenting.text(match, seat)
        how = presenting.STILL_SIZE, "corner", False, None, True
        self.pictures = [presenting.still(match, *how)] if asking.pictures else []

    def hear(self, reply: str) -> Action | None:
        """The reply's action, or None if `prompt` asks again, or `GIVE_UP` after the last try."""
        try:
            return presenting.parse(self._match, reply)
        except InputError as error:
            if not isinstance(reply, str):
                raise
            if not (left := self._allowed - self.retries):
                return GIVE_UP
            warning = f"Your reply could not be read: {error}. Tries left before you lose: {left}."
            self.prompt, self.retries = f"{self._text}\n\n# Try again\n{warning}", self.retries + 1
            return None


class TextSeatEnv(Wrapper[Any, str, Any, Any]):
    """Make one with `teeter.text_seat`."""

    def __init__(self, env: SingleSeatEnv, asking: Asking) -> None:
        super().__init__(env)  # type: ignore[arg-type]
        self._seat, self._asking, self._retries = env, asking, 0
        self.action_space = spaces.Text(100_000, min_length=0, charset=printable)
        text = self.observation_space = spaces.Text(100_000, charset=printable)
        if asking.pictures:
            picture = spaces.Box(0, 255, (*presenting.STILL_SIZE[::-1], 3), np.uint8)
            self.observation_space = spaces.Dict(text=text, picture=picture)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        self._info, self._retries = self.env.reset(seed=seed, options=options)[1], 0
        self._question = Question(self._seat.aec.match, self._seat.seat, self._asking)
        return self._seen(), deepcopy(self._info) | {"retries": 0}

    def step(self, action: str) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        match, reward = self._seat.aec.match, 0.0
        if (move := self._question.hear(action)) is not None:
            _, reward, _, _, self._info = self._seat.step(move)
            self._question = Question(match, self._seat.seat, self._asking)
        self._retries += move is None
        info = deepcopy(self._info) | {"retries": self._retries}
        return self._seen(), reward, match.is_terminated, match.is_truncated, info

    def _seen(self) -> Any:
        prompt, pictures = self._question.prompt, self._question.pictures
        return {"text": prompt, "picture": pictures[0].copy()} if pictures else prompt
