"""A version of a game, with its options chosen."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from teeter.envs.core.options import GameOptions
from teeter.envs.core.registry import find_id, load_spec
from teeter.envs.errors import InputError, canonical
from teeter.envs.spaces.layout import Layout
from teeter.envs.spaces.observer import Observer


class Game:
    """All that its matches have in common. It never changes, and is cheap to send to a worker."""

    def __init__(self, name: object, options: Mapping[str, object] | None = None) -> None:
        if not isinstance(options, Mapping | None):
            raise InputError(f"options are a dictionary of names and values, not {options!r:.60}")
        self.id = find_id(name)
        self.name, self.spec = self.id.name, load_spec(self.id)
        given = {canonical(str(key)) for key in options or {}}
        defaults = {key: value for key, value in self.spec.defaults.items() if key not in given}
        self.options: GameOptions = self.spec.options.parse(
            {**defaults, **(options or {})}, self.name
        )
        self.players = self.options.players
        self.layout = _layout(self.spec.observer, self.options)

    def __deepcopy__(self, memo: object) -> "Game":
        return self

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Game, (str(self.id), self.stored_options())

    def stored_options(self) -> dict[str, Any]:
        """Every option, as files hold them."""
        return self.options.model_dump(mode="json")


@lru_cache(maxsize=32)
def _layout(observer: Observer[Any, Any], options: GameOptions) -> Layout:
    return observer.layout(options)
