"""The games, by name. A game's code is imported when it is first played."""

from importlib import import_module
from typing import Any

from teeter.envs.core.errors import canonical, unknown
from teeter.envs.core.game import Game

# The class in `teeter.envs.<name>.game`, and the version. Changed dynamics get a new version.
_GAMES = {
    "jenga": ("Jenga", 0),
    "agnej": ("Agnej", 0),
    "domino_tower": ("DominoTower", 0),
    "wreck_that_tower": ("WreckThatTower", 0),
}
GAMES = tuple(_GAMES)


def game_name(typed: str) -> str:
    name = canonical(str(typed))
    if name not in _GAMES:
        raise unknown("game", typed, GAMES)
    return name


def game_id(name: str) -> str:
    return f"teeter/{name}-v{_GAMES[name][1]}"


def game_class(name: str) -> type[Game[Any]]:
    found: type[Game[Any]] = getattr(import_module(f"teeter.envs.{name}.game"), _GAMES[name][0])
    return found
