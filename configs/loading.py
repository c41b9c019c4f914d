"""From a preset, users' files and keywords to one checked config, and back to a file.

Whatever is read goes into its sections at once, and has that shape from then on.
"""

import tomllib
from collections.abc import Collection, Mapping, Sequence
from importlib import resources
from itertools import pairwise
from pathlib import Path
from typing import Any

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
from teeter.envs.core.registry import GameId, find_id, load_spec, stored_id
from teeter.envs.errors import InputError, about, canonical, unknown
from teeter.envs.files import check_version, read_text
from teeter.envs.settings import Settings

MAX_MEGABYTES = 1
# What a resumed run may have otherwise.
MAY_CHANGE = ("steps", "games_per_task", "device")

_TABLES = (*SECTIONS, "options")

# A config before it is checked. It has a dictionary for each of the tables.
Keys = dict[str, Any]


class _Until(Settings):
    until: int = Field(ge=1, description="the step at which it ends")


class _Share(Settings):
    share: float = Field(gt=0, le=1, description="the share of the updates that play it")


def resolve(
    game: object, files: Sequence[Path], keys: Mapping[str, object], against: str | None = None
) -> TrainingConfig:
    """The game's preset, under each file in turn, under the keys that are given."""
    layers, given = [(file, _read(file)) for file in files], in_sections(keys)
    game_id = find_id(game)
    values = _preset(game_id)
    if against is not None:
        values["options"] = {}  # A best response plays the real game, to win it.
        given["league"] |= {"opponents": [against], "opponent_share": 1}
        given["checkpoints"]["baselines"] = [against]
    for file, written in layers:
        with about(file):
            if (named := find_id(written.get("game", game))) != game_id:
                raise InputError(f"this config is for {named.name}, not {game_id.name}")
            values = _merged(values, written)
            _checked(values, game_id, overridden=bool(given["options"]))
    values = _merged(values, given)
    if canonical(str(values["options"].get("observation"))) == "pixels":
        values["network"].setdefault("architecture", "pixels")
    return _checked(values, game_id)


def read_resolved(file: Path) -> TrainingConfig:
    """The config that a run folder holds."""
    written = _read(file)
    with about(file):
        return restore(written)


def restore(stored: Mapping[str, Any]) -> TrainingConfig:
    """A resolved config as it was stored."""
    values = in_sections(stored)
    if "game" not in values:
        raise InputError("it names no game")
    return _checked(values, stored_id(values["game"]))


def as_toml(config: TrainingConfig) -> str:
    values = config.model_dump(mode="json")
    # TOML has no null, and settings read "none" as one.
    listed = *values["curriculum"], *values["variants"]
    for table in (*(values[name] for name in _TABLES), *listed):
        table.update({key: "none" for key, value in table.items() if value is None})
    return tomli_w.dumps(_without_nulls(values))


def differences(before: TrainingConfig, now: TrainingConfig) -> list[str]:
    """In words, each value that was otherwise before, and that may not change."""
    old, new = before.model_dump(), now.model_dump()
    if same_network(before.network.architecture, now.network.architecture):
        del old["network"]["architecture"]
    tables = [(old.pop(name), new[name]) for name in _TABLES]
    return [
        f"{key} = {was[key]!r:.60}, not {has.get(key)!r:.60}"
        for was, has in ((old, new), *tables)
        for key in was
        if was[key] != has.get(key) and key not in MAY_CHANGE
    ]


def in_sections(written: Mapping[str, Any]) -> Keys:
    """A key that stands by itself goes into its section. An unknown one stays where it is."""
    loose, values = _named(written), Keys()
    is_short = not isinstance(loose.get("network", {}), Mapping)
    short = [("architecture", loose.pop("network"))] if is_short else []
    for name in _TABLES:
        if not isinstance(table := loose.pop(name, {}), Mapping):
            raise InputError(f"{name} should be a table, headed [{name}]")
        values[name] = _named(table)
    for key, value in (*loose.items(), *short):
        _put(values[SECTION_OF[key]] if SECTION_OF.get(key) else values, key, value)
    return values


def _check_keys(values: Keys, options: Collection[str]) -> None:
    for section in ("", *SECTIONS):
        known = SECTIONS[section].model_fields if section else [*SECTION_OF, *SECTIONS]
        for key in values[section] if section else values:
            if key in known:
                continue
            if (home := SECTION_OF.get(key)) is not None:
                where = f"under [{home}]" if home else "above all sections"
                raise InputError(f'"{key}" is not a key of [{section}]; put it {where}')
            if key in options:
                raise InputError(f'"{key}" is an option of the game; put it under [options]')
            raise unknown("key", key, known, f"[{section}]" if section else "training")


def _read(file: Path) -> Keys:
    try:
        values = tomllib.loads(read_text(file, "config file", MAX_MEGABYTES))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file}: not valid TOML: {error}") from None
    if isinstance(version := values.get("format_version"), int):
        check_version(file, "config", version, FORMAT_VERSION)
    with about(file):
        return in_sections(upgrade.config(values))


def _preset(game: GameId) -> Keys:
    name = load_spec(game).preset
    text = resources.files("teeter.configs").joinpath(name).read_text("utf-8") if name else ""
    return in_sections(tomllib.loads(text))


def _merged(under: Keys, over: Keys) -> Keys:
    return under | over | {name: under[name] | over[name] for name in _TABLES}


def _named(written: Mapping[str, Any]) -> Keys:
    named = Keys()
    for key, value in written.items():
        _put(named, canonical(str(key)), value)
    return named


def _put(table: Keys, key: str, value: object) -> None:
    if key in table:
        raise InputError(f'"{key}" is given twice')
    table[key] = value


def _checked(values: Keys, game: GameId, overridden: bool = False) -> TrainingConfig:
    """The config, with every option of the game spelt out.

    A file's options may only make sense together with those that override them, so if any are
    `overridden`, a file answers for its options' names alone.
    """
    known, given = load_spec(game).options.model_fields, values["options"]
    _check_keys(values, known)
    if overridden:
        given = {name: value for name, value in given.items() if name not in known}
    sections = {
        name: kind.parse(values[name], "training", "key") for name, kind in SECTIONS.items()
    }
    resolved = {"game": str(game), "options": Game(game, given).stored_options()}
    config = TrainingConfig.parse(values | sections | resolved, "training", "key")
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
