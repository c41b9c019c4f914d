"""A game, with its options chosen."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from teeter.envs.core import materials, upgrade
from teeter.envs.core.options import GameOptions
from teeter.envs.core.progress import FORFEIT, TRUNCATED
from teeter.envs.core.registry import find_id, load_spec
from teeter.envs.errors import InputError, canonical
from teeter.envs.spaces.layout import Layout
from teeter.envs.spaces.levels import ObservationType
from teeter.envs.spaces.observer import Observer


class Game:
    """All that its matches have in common. It never changes, and is cheap to send to a worker."""

    def __init__(self, name: object, options: Mapping[str, object] | None = None) -> None:
        if not isinstance(options, Mapping | None):
            raise InputError(f"options are a dictionary of names and values, not {options!r:.60}")
        self.id = find_id(name)
        self.name, self.spec = self.id.name, load_spec(self.id)
        upgrade.refuse_options(options or {}, self.name)
        given = {canonical(str(key)) for key in options or {}}
        defaults = {key: value for key, value in self.spec.defaults.items() if key not in given}
        self.options: GameOptions = self.spec.options.parse(
            {**defaults, **(options or {})}, self.name
        )
        self.players, self.obs_type = self.options.players, self.options.obs_type
        self.is_continuous = self.options.placing == "continuous"
        if self.is_continuous and self.spec.decoder.adjusted is None:
            raise InputError(f"{self.name} has no continuous placing")
        # The observer writes all the features, and `layout` has those that players are shown.
        self.all_features, self.layout = _layouts(self.spec.observer, self.options)
        self.outcomes = (*map(str, self.spec.rules.outcomes), TRUNCATED, FORFEIT)
        self._seen_with: dict[ObservationType, Game] = {}

    def __deepcopy__(self, memo: object) -> "Game":
        return self

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Game, (str(self.id), self.stored_options())

    def seen_with(self, obs_type: ObservationType) -> "Game":
        """The same game at another level of observation."""
        if obs_type == self.obs_type:
            return self
        if obs_type not in self._seen_with:
            options = self.stored_options() | obs_type._asdict()
            self._seen_with[obs_type] = Game(str(self.id), options)
        return self._seen_with[obs_type]

    def stored_options(self) -> dict[str, Any]:
        """Every option, as files hold them."""
        return self.options.model_dump(mode="json")


@lru_cache(maxsize=32)
def _layouts(observer: Observer[Any, Any], options: GameOptions) -> tuple[Layout, Layout]:
    features = observer.layout(options)
    return features, features.seen_with(options.obs_type, materials.given(options))
