"""The games and their versions. A game's code is imported when it is first played."""

import re
from collections.abc import Iterable
from importlib import import_module
from typing import Any, NamedTuple

from teeter.envs.core.spec import GameSpec
from teeter.envs.errors import InputError, canonical, unknown


class GameId(NamedTuple):
    name: str
    version: int

    def __str__(self) -> str:
        return f"teeter/{self.name}-v{self.version}"


# Where each `GameSpec` is. A version that was released stays here for good, and never changes.
SPECS = {
    GameId("jenga", 0): "teeter.envs.games.jenga.spec:V0",
    GameId("jenga", 1): "teeter.envs.games.jenga.spec:V1",
    GameId("agnej", 0): "teeter.envs.games.agnej.spec:V0",
    GameId("agnej", 1): "teeter.envs.games.agnej.spec:V1",
    GameId("domino_tower", 0): "teeter.envs.games.domino_tower.spec:V0",
    GameId("domino_tower", 1): "teeter.envs.games.domino_tower.spec:V1",
    GameId("wreck_that_tower", 0): "teeter.envs.games.wreck_that_tower.spec:V0",
    GameId("wreck_that_tower", 1): "teeter.envs.games.wreck_that_tower.spec:V1",
}
GAMES = tuple(dict.fromkeys(game.name for game in SPECS))


def split_id(typed: object) -> tuple[str, int | None]:
    """The name in "jenga", "jenga-v0" or "teeter/jenga-v0", and the version if there is one."""
    text = canonical(str(typed)).removeprefix("teeter/")
    found = re.fullmatch(r"(.*)_v([0-9]{1,6})", text)
    return (found[1], int(found[2])) if found else (text, None)


def find_id(typed: object) -> GameId:
    """The game that a user named. A name without a version means the newest."""
    name, version = split_id(typed)
    known = sorted(game for game in SPECS if game.name == name)
    if not known:
        raise unknown("game", typed, GAMES)
    if version is None:
        return known[-1]
    if (name, version) not in known:
        raise InputError(f"there is no {name}-v{version} in this Teeter; it has {_listed(known)}")
    return GameId(name, version)


def load_spec(game: GameId) -> GameSpec[Any, Any]:
    module, _, name = SPECS[game].partition(":")
    spec: GameSpec[Any, Any] = getattr(import_module(module), name)
    return spec


def _listed(games: Iterable[GameId]) -> str:
    return ", ".join(f"{name}-v{version}" for name, version in games)
