"""From a preset, users' files and keywords to one checked config, and back to a file.

Layers are merged as flat keys.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from importlib import resources
from itertools import pairwise
from pathlib import Path
from typing import Any, NoReturn

import tomli_w
from pydantic import Field

from teeter.agents.networks.architecture import same_network
from teeter.configs.training import (
    FORMAT_VERSION,
    SECTION_OF,
    SECTIONS,
    SHARE,
    UNTIL,
    TrainingConfig,
)
from teeter.envs.core import upgrade
from teeter.envs.core.game import Game
from teeter.envs.core.registry import GameId, find_id, load_spec
from teeter.envs.errors import InputError, about, canonical, unknown
from teeter.envs.files import check_version, read_text
from teeter.envs.settings import Settings

MAX_MEGABYTES = 1
# What a resumed run may have otherwise.
MAY_CHANGE = ("steps", "games_per_task", "device")

Keys = dict[str, Any]


class _Until(Settings):
    until: int = Field(ge=1, description="the step at which it ends")


class _Share(Settings):
    share: float = Field(gt=0, le=1, description="the share of the updates that play it")


def resolve(
    game: object, files: Sequence[Path], keys: Mapping[str, object], against: str | None = None
) -> TrainingConfig:
    """The game's preset, under each file in turn, under the keys that are given."""
    layers, keys = [(file, _read(file)) for file in files], flatten(keys)
    game_id = find_id(game)
    values = _merged({}, _preset(game_id))
    if against is not None:
        values["options"] = {}  # A best response plays the real game, to win it.
        keys |= {"opponents": [against], "opponent_share": 1, "baselines": [against]}
    for file, written in layers:
        with about(file):
            if (named := find_id(written.get("game", game))) != game_id:
                raise InputError(f"this config is for {named.name}, not {game_id.name}")
            values = _merged(values, written)
            _checked(values, game_id, overridden=bool(keys.get("options")))
    values = _merged(values, keys)
    if canonical(str(values["options"].get("observation"))) == "pixels":
        values.setdefault("architecture", "pixels")
    return _checked(values, game_id)


def read_resolved(file: Path) -> TrainingConfig:
    """The config that a run folder holds."""
    written = _read(file)
    with about(file):
        return restore(written)


def restore(stored: Mapping[str, Any]) -> TrainingConfig:
    """A resolved config as it was stored."""
    values = _merged({}, flatten(stored))
    if "game" not in values:
        raise InputError("it names no game")
    return _checked(values, find_id(values["game"]))


def as_toml(config: TrainingConfig) -> str:
    values = config.model_dump(mode="json")
    # TOML has no null, and settings read "none" as one.
    listed = *values["curriculum"], *values["variants"]
    for table in (*(values[name] for name in (*SECTIONS, "options")), *listed):
        table.update({key: "none" for key, value in table.items() if value is None})
    return tomli_w.dumps(_without_nulls(values))


def differences(before: TrainingConfig, now: TrainingConfig) -> list[str]:
    """In words, each value that was otherwise before, and that may not change."""
    was, has = (flatten(c.model_dump(exclude={"options"})) | c.options for c in (before, now))
    if same_network(was["architecture"], has["architecture"]):
        del was["architecture"]
    changed = [key for key in was if was[key] != has.get(key) and key not in MAY_CHANGE]
    return [f"{key} = {was[key]!r:.60}, not {has.get(key)!r:.60}" for key in changed]


def flatten(written: Mapping[str, Any]) -> Keys:
    """Keys by their own names, whether they were written in their sections or outside them."""
    pairs = []
    for name, value in _named(written).items():
        if name == "network" and not isinstance(value, Mapping):
            pairs.append(("architecture", value))
        elif name not in SECTIONS:
            pairs.append((name, value))
        elif not isinstance(value, Mapping):
            raise InputError(f"{name} should be a table, headed [{name}]")
        else:
            pairs += ((_checked_key(key, name), item) for key, item in _named(value).items())
    _refuse_repeats([name for name, _ in pairs])
    return dict(pairs)


def _checked_key(key: str, section: str) -> str:
    """An unknown key keeps its section. What to say of it depends on the game, so it waits."""
    if key not in SECTION_OF:
        return f"[{section}]{key}"
    if (home := SECTION_OF[key]) != section:
        where = f"under [{home}]" if home else "above all sections"
        raise InputError(f'"{key}" is not a key of [{section}]; put it {where}')
    return key


def _refuse_key(written: str, options: Collection[str]) -> NoReturn:
    found = re.fullmatch(rf"\[({'|'.join(SECTIONS)})\](.*)", written, re.DOTALL)
    section, key = found.groups() if found else ("", written)
    if key in options:
        raise InputError(f'"{key}" is an option of the game; put it under [options]')
    if section:
        raise unknown("key", key, SECTIONS[section].model_fields, f"[{section}]")
    raise unknown("key", key, [*SECTION_OF, *SECTIONS], "training")


def _read(file: Path) -> Keys:
    try:
        values = tomllib.loads(read_text(file, "config file", MAX_MEGABYTES))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file}: not valid TOML: {error}") from None
    if isinstance(version := values.get("format_version"), int):
        check_version(file, "config", version, FORMAT_VERSION)
    with about(file):
        return flatten(upgrade.config(values))


def _preset(game: GameId) -> Keys:
    if (name := load_spec(game).preset) is None:
        return {}
    return flatten(
        tomllib.loads(resources.files("teeter.configs").joinpath(name).read_text("utf-8"))
    )


def _merged(under: Keys, over: Keys) -> Keys:
    options = over.get("options", {})
    if not isinstance(options, Mapping):
        raise InputError("options should be a table, headed [options]")
    return {**under, **over, "options": {**under.get("options", {}), **_named(options)}}


def _named(values: Mapping[str, Any]) -> Keys:
    names = [canonical(str(key)) for key in values]
    _refuse_repeats(names)
    return dict(zip(names, values.values(), strict=True))


def _refuse_repeats(names: Sequence[str]) -> None:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f'"{twice[0]}" is given twice')


def _checked(values: Keys, game: GameId, overridden: bool = False) -> TrainingConfig:
    """The config, with every option of the game spelt out.

    A file's options may only make sense together with those that override them, so if any are
    `overridden`, a file answers for its options' names alone.
    """
    known, given = load_spec(game).options.model_fields, values["options"]
    for key in values:
        if key not in SECTION_OF:
            _refuse_key(key, known)
    if overridden:
        given = {name: value for name, value in given.items() if name not in known}

    def keys_of(section: str) -> Keys:
        return {key: value for key, value in values.items() if SECTION_OF[key] == section}

    sections = {
        name: kind.parse(keys_of(name), "training", "key") for name, kind in SECTIONS.items()
    }
    top = keys_of("") | {"game": str(game), "options": Game(game, given).stored_options()}
    config = TrainingConfig.parse(top | sections, "training", "key")
    if overridden:
        return config
    stages = [
        _changes(stage, config, f"stage {number} of the curriculum", _Until)
        for number, stage in enumerate(config.curriculum, 1)
    ]
    if any(a[UNTIL] >= b[UNTIL] for a, b in pairwise(stages)):
        raise InputError(f'each stage of the curriculum needs a higher "{UNTIL}" than the last')
    variants = [
        _changes(variant, config, f"variant {number}", _Share)
        for number, variant in enumerate(config.variants, 1)
    ]
    if round(total := sum(variant[SHARE] for variant in variants), 9) > 1:
        raise InputError(f"the variants' shares add up to {total:g}, and can be 1 at most")
    checked = {"format_version": FORMAT_VERSION, "curriculum": stages, "variants": variants}
    return config.model_copy(update=checked)


def _changes(
    written: Mapping[str, Any], config: TrainingConfig, owner: str, own: type[Settings]
) -> Keys:
    """A stage or a variant: the one key of its `own`, and the options that differ."""
    changes, [(key, field)] = _named(written), own.model_fields.items()
    if key not in changes:
        raise InputError(f'{owner} needs "{key}", {field.description}')
    checked = own.parse({key: changes.pop(key)}, owner, "key")
    upgrade.refuse_options(changes, find_id(config.game).name)
    options = load_spec(find_id(config.game)).options.parse({**config.options, **changes}, owner)
    return {**checked.model_dump(), **options.model_dump(mode="json", include=set(changes))}


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
