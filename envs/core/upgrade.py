"""All that Teeter knows of its own past: old files become today's, and old names are refused.

Earlier releases had a `-v0` of each game, and options that chose between its rules and today's.
Their files are played by today's game. A function here that is given a damaged value passes it
on, and the file's own reader then says what is wrong with it.
"""

import logging
import os
import re
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from teeter.envs.arrays import Arrays
from teeter.envs.errors import InputError, canonical

Json = dict[str, Any]


class _Mended(NamedTuple):
    """An option that is gone, its value in `-v0`, the value that always holds now, and in words."""

    game: str
    was: str
    now: str
    words: str


_OPTIONS = {
    "leaving": _Mended("jenga", "always", "if_loaded", "a loose block must be pushed back"),
    "heights": _Mended("jenga", "measured", "nominal", "a block's height follows from its level"),
    "nudging": _Mended("agnej", "after_foundations", "free_block", "only a bare block can nudge"),
    "starter": _Mended("agnej", "player_0", "lot", "three or more players draw lots to start"),
    "wedging": _Mended("domino_tower", "fall", "wedged", "a wedged stick has its own outcome"),
    "order": _Mended("wreck_that_tower", "seats", "lot", "a lot settles the order after a draft"),
    "last_choices": _Mended(
        "wreck_that_tower", "false", "true", "a truncated game shows the next choices"
    ),
}
_FAST = "the physics `quick` takes the place of `fast`"
_GAME = "|".join(dict.fromkeys(option.game for option in _OPTIONS.values()))
_V0 = re.compile(rf"(?:teeter/)?({_GAME})_v0")
_AGENTS = {
    r"(?i)\s*lookahead\s*(:.*)?": r"search\1",
    r"teeter\.agents\.trapper:Trapper": "style:trapper",
    rf"(.*[/\\])?agents[/\\]trained[/\\]({_GAME})\.safetensors": "trained",
}


def refuse_game(name: object) -> None:
    if found := _V0.fullmatch(canonical(str(name))):
        raise InputError(f'{found[1]}-v0 is retired; use "{found[1]}", which opens its files')


def refuse_options(options: Mapping[str, object], game: str | None = None) -> None:
    for key, value in options.items():
        name = canonical(str(key))
        if name == "physics" and _spelt(value) == "fast":
            raise InputError('physics="fast" is retired; use "quick", which is the default')
        if (mended := _OPTIONS.get(name)) and mended.game == game:
            raise InputError(f'the option "{name}" is retired; leave it out, and {mended.words}')


def refuse_agent(name: str) -> None:
    if (instead := agent(name)) != name:
        raise InputError(f'the agent "{name}" is retired; use "{instead}"')


def agent(name: Any) -> Any:
    """Today's name for an agent that a file names."""
    if isinstance(name, str) and not os.path.exists(name):
        for pattern, instead in _AGENTS.items():
            if found := re.fullmatch(pattern, name):
                return found.expand(instead)
    return name


def game(stored_id: str, stored_options: Mapping[str, Any]) -> tuple[str, Json]:
    """Today's id and options for those in a file. It says so if the game then differs."""
    options = dict(stored_options)
    if found := _V0.fullmatch(canonical(stored_id)):
        stored_id, given = f"teeter/{found[1]}-v1", set(map(canonical, options))
        defaults = {name: old.was for name, old in _OPTIONS.items() if old.game == found[1]}
        defaults["physics"] = "fast"
        options |= {name: value for name, value in defaults.items() if name not in given}
    return stored_id, _todays(options)


def config(stored: Mapping[str, Any]) -> Json:
    """A training config, with its keys in any letter case, in their sections or outside them."""
    values = dict(stored)
    key = {canonical(str(written)): written for written in values}
    if isinstance(name := values.get(key.get("game", "")), str):
        is_format_1 = _spelt(values.get(key.get("format_version", ""))) == "1"
        if is_format_1 and re.fullmatch(rf"(teeter/)?({_GAME})", canonical(name)):
            name = f"{name.strip()}-v0"  # It had no versions.
        options_key = key.get("options", "options")
        if isinstance(options := values.get(options_key, {}), Mapping):
            values[key["game"]], values[options_key] = game(name, options)
    return {written: _in_config(canonical(str(written)), v) for written, v in values.items()}


def weights(label: Json, arrays: Arrays) -> Json:
    """The metadata of a weights file."""
    if not (isinstance(label.get("game"), str) and isinstance(label.get("options"), dict)):
        return label
    name, options = game(label["game"], label["options"])
    return {"network": _rows(arrays, "")} | label | {"game": name, "options": options}


def run_state(label: Json, arrays: Arrays) -> Json:
    """The metadata of a run's `state.safetensors`."""
    if not (isinstance(label.get("config"), dict) and isinstance(label.get("members"), list)):
        return label
    members = [
        {"network": _rows(arrays, f"member{number}/")} | member | {"name": agent(member["name"])}
        if isinstance(member, dict) and "name" in member
        else member
        for number, member in enumerate(label["members"])
    ]
    return label | {"config": config(label["config"]), "members": members}


def game_state(name: str, stored: Any) -> Any:
    """The state of the rules in a position. Wreck That Tower's first puzzles name no `lot`."""
    return (
        {"lot": []} | stored if name == "wreck_that_tower" and isinstance(stored, dict) else stored
    )


def _in_config(key: str, value: Any) -> Any:
    if key in ("options", "curriculum", "variants"):
        if isinstance(value, list):
            return [_in_config(key, item) for item in value]
        return _todays(value) if isinstance(value, Mapping) else value
    if key in ("opponents", "baselines", "teacher", "start_from"):
        if (now := list(map(agent, value)) if isinstance(value, list) else agent(value)) != value:
            _say(f"{key} = {now!r} takes the place of {value!r}")
        return now
    if isinstance(value, Mapping):
        return {name: _in_config(canonical(str(name)), item) for name, item in value.items()}
    return value


def _todays(stored: Mapping[str, Any]) -> Json:
    options, changes = {}, []
    for key, value in stored.items():
        name, spelt = canonical(str(key)), _spelt(value)
        if (mended := _OPTIONS.get(name)) and spelt in (mended.was, mended.now):
            changes += [mended.words] * (spelt == mended.was)
        elif (name, spelt) == ("physics", "fast"):
            options[key] = "quick"
            changes.append(_FAST)
        else:
            options[key] = value
    if changes:
        _say("; ".join(sorted(changes)))
    return options


def _rows(arrays: Arrays, prefix: str) -> Json | None:
    """Format 1 names no network. It had only `rows`, whose width shows in its header's bias."""
    bias = arrays.get(f"{prefix}header.bias")
    return None if bias is None else {"name": "rows", "width": bias.size}


def _spelt(value: object) -> str:
    return canonical(str(value))


@cache
def _say(changes: str) -> None:
    """Once in a process, however many files it holds for."""
    logging.getLogger("teeter").warning(
        f"Note: a file from an earlier Teeter is played by today's game, in which {changes}."
    )
