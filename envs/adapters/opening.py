"""The seed and the `options` of a reset: how the next game begins."""

import inspect
import warnings
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from teeter.envs.core.game import Game
from teeter.envs.core.match import Match, checked_seed
from teeter.envs.core.positions import restore
from teeter.envs.errors import InputError, canonical

KEYS = ("position", "redraw")


@dataclass
class DealSeeds:
    """The seeds of one reset after another.

    Until a seed is given, each is drawn afresh, so that copies of an environment deal other games.
    """

    _given: int | None = None
    _rng: np.random.Generator | None = None  # It is made when it is first drawn from.

    def next(self, given: int | None = None) -> int:
        """The seed that is given, or else one that follows from the last that was."""
        if given is not None:
            self._given, self._rng = checked_seed(given), None
            return self._given
        if self._rng is None and self._given is not None:
            self._rng = np.random.default_rng([self._given, 1])
        return int((self._rng or np.random.default_rng()).integers(2**53))


@dataclass(frozen=True)
class Opening:
    """A fresh deal, or a position. With `redraw`, the position's future chance is drawn anew."""

    game: Game
    start: Match | None = None
    redraw: bool = False

    @staticmethod
    def of(game: Game, options: object) -> "Opening":
        given = understood(game, options)
        if not isinstance(redraw := given.get("redraw", False), bool | np.bool_):
            raise InputError(f"redraw is True or False, not {redraw!r:.60}")
        position = given.get("position")
        return Opening(game, None if position is None else restore(game, position), bool(redraw))

    def match(self, seed: int) -> Match:
        if self.start is None:
            return Match(self.game, seed)
        return self.start.imagine(seed) if self.redraw else self.start.clone()


def understood(game: Game, options: object) -> dict[str, object]:
    """Those of a reset's options that mean something.

    Any other key gets a warning and not an error, since PettingZoo's own tests pass one.
    """
    if not options:
        return {}
    if not isinstance(options, Mapping):
        raise InputError(f"a reset's options are a dictionary, not {options!r:.60}")
    given = {canonical(str(key)): value for key, value in options.items()}
    for key in (key for key in given if key not in KEYS):
        if key in type(game.options).model_fields:
            raise InputError(f'the option "{key}" is given to make, and reset cannot change it')
        _warn(f'reset ignores "{key:.40}": it understands only "position" and "redraw"')
    if "redraw" in given and "position" not in given:
        _warn('reset ignores "redraw" without a "position"')
    return {key: given[key] for key in KEYS if key in given}


def _warn(message: str) -> None:
    """Point at the first caller outside Teeter."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("teeter."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)
