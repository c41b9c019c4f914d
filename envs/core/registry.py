"""The games. A game's code is imported when it is first played."""

import re
from pkgutil import resolve_name
from typing import Any, NamedTuple

from teeter.envs.core import upgrade
from teeter.envs.core.spec import GameSpec
from teeter.envs.errors import InputError, canonical, unknown


class GameId(NamedTuple):
    name: str
    version: int

    def __str__(self) -> str:
        return f"teeter/{self.name}-v{self.version}"


# Where each `GameSpec` is. A game has one version, which goes up if its rules or spaces change.
SPECS = {
    GameId("jenga", 1): "teeter.envs.games.jenga.spec:SPEC",
    GameId("agnej", 1): "teeter.envs.games.agnej.spec:SPEC",
    GameId("domino_tower", 1): "teeter.envs.games.domino_tower.spec:SPEC",
    GameId("wreck_that_tower", 1): "teeter.envs.games.wreck_that_tower.spec:SPEC",
}
GAMES = tuple(game.name for game in SPECS)


def split_id(typed: object) -> tuple[str, int | None]:
    """The name in "jenga", "jenga-v1" or "teeter/jenga-v1", and the version if there is one."""
    text = canonical(str(typed)).removeprefix("teeter/")
    found = re.fullmatch(r"(.*)_v([0-9]{1,6})", text)
    return (found[1], int(found[2])) if found else (text, None)


def find_id(typed: object) -> GameId:
    """The game that a user named, with or without its version."""
    upgrade.refuse_game(typed)
    name, version = split_id(typed)
    game = next((game for game in SPECS if game.name == name), None)
    if game is None:
        raise unknown("game", typed, GAMES)
    if version not in (None, game.version):
        raise InputError(f"there is no {name}-v{version} in this Teeter; it has {game}")
    return game


def load_spec(game: GameId) -> GameSpec[Any, Any]:
    spec: GameSpec[Any, Any] = resolve_name(SPECS[game])
    return spec
