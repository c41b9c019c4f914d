"""The `options` of a reset: how the next game begins."""

import inspect
import warnings
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.core.positions import restore
from teeter.envs.errors import InputError, canonical

KEYS = ("position", "redraw")
# Programs that name one of these options here have always run, so they get only a warning.
_ONLY_WARNED_OF = ("observation", "picture_size", "placing", "friction", "density", "info")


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
    of_make = type(game.options).model_fields.keys()
    if fixed := sorted((of_make & options.keys()).difference(_ONLY_WARNED_OF)):
        raise InputError(f'the option "{fixed[0]}" is given to make, and reset cannot change it')
    given = {canonical(str(key)): value for key, value in options.items()}
    for key in (key for key in given if key not in KEYS):
        hint = f'; give "{key}" to teeter.make' if key in of_make else ""
        _warn(f'reset ignores "{key:.40}": it understands only "position" and "redraw"{hint}')
    if "redraw" in given and "position" not in given:
        _warn('reset ignores "redraw" without a "position"')
    return {key: given[key] for key in KEYS if key in given}


def _warn(message: str) -> None:
    """Point at the first caller outside Teeter."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("teeter."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)
