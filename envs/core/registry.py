"""Teeter's games, and a user's as "module:SPEC". A game is imported when it is first played."""

import re
from pkgutil import resolve_name
from typing import Any, NamedTuple

from teeter.envs.core import upgrade
from teeter.envs.core.spec import GameSpec
from teeter.envs.errors import InputError, canonical, unknown
from teeter.envs.user_code import CLASS_PATH, import_class, is_of_a_script


class GameId(NamedTuple):
    name: str
    version: int | None  # A user's game has none.

    def __str__(self) -> str:
        return self.name if self.version is None else f"teeter/{self.name}-v{self.version}"


# Where each `GameSpec` is. A game has one version, which goes up if its rules or spaces change.
SPECS = {
    GameId("jenga", 1): "teeter.envs.games.jenga.spec:SPEC",
    GameId("agnej", 1): "teeter.envs.games.agnej.spec:SPEC",
    GameId("domino_tower", 1): "teeter.envs.games.domino_tower.spec:SPEC",
    GameId("wreck_that_tower", 1): "teeter.envs.games.wreck_that_tower.spec:SPEC",
}
GAMES = tuple(game.name for game in SPECS)
# The user's own games that have been loaded, which only a user's naming them does.
_named: set[GameId] = set()


def split_id(typed: object) -> tuple[str, int | None]:
    """The name in "jenga", "jenga-v1" or "teeter/jenga-v1", and the version if there is one."""
    if CLASS_PATH.fullmatch(str(typed).strip()):
        return str(typed).strip(), None
    text = canonical(str(typed)).removeprefix("teeter/")
    found = re.fullmatch(r"(.*)_v([0-9]{1,6})", text)
    return (found[1], int(found[2])) if found else (text, None)


def find_id(typed: object) -> GameId:
    """The game that a user named, with or without its version. Nothing is imported."""
    upgrade.refuse_game(typed)
    name, version = split_id(typed)
    if CLASS_PATH.fullmatch(name):
        return GameId(name, None)
    game = next((game for game in SPECS if game.name == name), None)
    if game is None:
        raise unknown("game", typed, GAMES)
    if version not in (None, game.version):
        raise InputError(f"there is no {name}-v{version} in this Teeter; it has {game}")
    return game


def stored_id(stored: object, argument: str = "spec") -> GameId:
    """The game that a file names. A user's own is refused, unless the user has named it too."""
    if (game := find_id(stored)) not in SPECS and game not in _named:
        raise InputError(
            f"it is of the game {game.name!r:.60}, and no file makes Teeter import code; if you "
            "trust that module, name the game with",
            argument,
        )
    return game


def load_spec(game: GameId) -> GameSpec[Any, Any]:
    if is_of_a_script(game.name):
        raise InputError("put the game in a module of its own, so that workers can import it")
    spec = resolve_name(SPECS[game]) if game in SPECS else import_class(game.name, "game")
    if not isinstance(spec, GameSpec):
        raise InputError(f'game "{game}" should be a teeter.kit.GameSpec, not {spec!r:.60}')
    _named.add(game)
    return spec
