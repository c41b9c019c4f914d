"""Positions: a match at a decision as JSON data, and the way back to it.

A game's state is stored field by field, so the names and types of those fields are part of the
format. Its `options`, `table` and `rng` are stored once, for all games.
"""

import dataclasses
import json
import os
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal, get_type_hints

from pydantic import BaseModel, Field, ValidationError, create_model

from teeter.envs.core import upgrade
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.core.materials import spelt_out
from teeter.envs.core.progress import Progress
from teeter.envs.core.registry import split_id
from teeter.envs.errors import InputError, about
from teeter.envs.files import Record, check_version, checked_path, checksum, read_text
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.stored import StoredStructure, StoredSupports

FORMAT_VERSION = 2
MAX_MEGABYTES = 2
# The options in which a position may differ from the game that starts from it.
FREE = (
    *("physics", "hand_error", "reward", "max_turns", "illegal"),
    *("observation", "picture_size", "placing", "info"),
)

_NOT_THE_GAMES_OWN = ("options", "table", "rng")
# JSON's numbers are too short for the generator's.
_Hex = Annotated[str, Field(pattern="^[0-9a-f]{1,32}$")]


class _Header(BaseModel):
    format: Literal["teeter-position"]
    format_version: int = Field(ge=1)


class _Table(Record):
    structure: StoredStructure
    supports: StoredSupports
    resistance: Mapping[BlockId, float]


class _Materials(Record):
    friction: float | None
    density: float | None


class _Chance(Record):
    """The state of numpy's PCG64."""

    state: _Hex
    inc: _Hex
    has_uint32: int = Field(ge=0, le=1)
    uinteger: int = Field(ge=0, lt=2**32)


class _Referee(Record):
    rewards: tuple[float, ...]
    rewards_since_acting: tuple[float, ...]
    paid_scores: tuple[float, ...]
    turn_last_asked: int | None


class _Position(_Header, Record):
    game: str
    options: dict[str, Any]
    seed: str = Field(pattern="^[0-9]{1,1000}$")
    # The friction and the density that were drawn. Without them, they follow from the seed.
    materials: _Materials | None = None
    table: _Table
    chance: _Chance
    referee: _Referee
    state: Any
    checksum: str = ""


def position(match: Match) -> dict[str, Any]:
    """All that there is to a match at its present decision."""
    if match.is_over:
        raise RuntimeError("the game is over, and a position is a game at a decision")
    chance, own = match.rng.bit_generator.state, _own_fields(match.state.__class__)
    counters = {name: f"{value:x}" for name, value in chance["state"].items()}
    stored = _Position(
        format="teeter-position",
        format_version=FORMAT_VERSION,
        game=str(match.game.id),
        options=match.game.stored_options(),
        seed=str(match.seed),
        materials=_taken(_Materials, match.options),
        table=_taken(_Table, match.table),
        chance=_Chance(**counters, has_uint32=chance["has_uint32"], uinteger=chance["uinteger"]),
        referee=_taken(_Referee, match),
        state=_taken(own, match.state).model_dump(mode="json"),
    ).model_dump(mode="json")
    return stored | {"checksum": checksum(json.dumps(stored))}


def restore(game: Game, given: object) -> Match:
    """The match at a position, which is given as its data, its JSON text or the path of a file."""
    if isinstance(given, Mapping):
        try:
            return _restore(game, json.dumps(dict(given)))
        except (TypeError, RecursionError) as error:
            raise InputError(f"not a position: it is not JSON data: {error!s:.100}") from None
    if isinstance(given, str) and (text := given.lstrip("\ufeff \t\r\n")).startswith("{"):
        return _restore(game, text)
    if not isinstance(given, str | os.PathLike) or len(os.fspath(given)) > 1000:
        raise InputError(
            f"a position is what env.position() gave, its JSON text or a path, not {given!r:.60}"
        )
    path = checked_path(given, "a position")
    text = read_text(path, "position", MAX_MEGABYTES)
    with about(path):
        return _restore(game, text)


def _restore(game: Game, text: str) -> Match:
    stored = _parsed(text)
    if (name := split_id(stored.game)[0]) != game.name:
        raise InputError(f"this position is of {name!r:.40}, not of {game.name}")
    if stored.checksum != checksum(text):
        from teeter.envs.geometry.clearance import refuse_overlaps

        with about("damaged position"):
            refuse_overlaps(stored.table.structure)
        raise InputError("damaged position: it does not match its checksum")
    theirs = spelt_out(Game(*upgrade.game(stored.game, stored.options)).stored_options())
    for option, value in spelt_out(game.stored_options()).items():
        if option not in FREE and theirs[option] != value:
            raise InputError(
                f"this position needs the option {option}={theirs[option]!r:.80}, and the game "
                f"was made with {value!r:.80}"
            )
    drawn = stored.materials
    dealt = None if drawn is None else game.options.model_copy(update=dict(drawn))
    match = Match(game, int(stored.seed), dealt)
    _put(stored.table, match.table)
    _put(stored.referee, match)
    state = json.dumps(upgrade.game_state(game.name, stored.state))
    _put(_checked(_own_fields(match.state.__class__), state), match.state)
    counters = {name: int(getattr(stored.chance, name), 16) for name in ("state", "inc")}
    chance = {**stored.chance.model_dump(exclude=set(counters)), "state": counters}
    match.rng.bit_generator.state = {**match.rng.bit_generator.state, **chance}
    if not (_is_under_way(match.state.progress, game) and game.spec.rules.in_range(match.state)):
        raise InputError("damaged position: it names a seat or a block that the game does not have")
    if (turn := match.state.progress.turn) >= game.options.max_turns:
        raise InputError(f"this position is after {turn} turns, so max_turns must be higher")
    if theirs["reward"] != game.options.reward:  # What was earned before it is not paid again.
        match.paid_scores = tuple(match.state.progress.scores)
        match.rewards = match.rewards_since_acting = (0.0,) * game.players
    match.resume()
    return match


def _parsed(text: str) -> _Position:
    if len(text) > MAX_MEGABYTES << 20:
        raise InputError(f"a position can be at most {MAX_MEGABYTES} MB")
    try:
        version = _Header.model_validate_json(text).format_version
    except ValidationError as failure:
        broken = failure.errors()[0]["type"] != "missing" and not failure.errors()[0]["loc"]
        cause = "it is not a JSON object, or is cut short" if broken else "it is some other JSON"
        raise InputError(f"not a position: {cause}") from None
    check_version(None, "position", version, FORMAT_VERSION)
    stored: _Position = _checked(_Position, text)
    return stored


def _checked(kind: type[BaseModel], text: str) -> Any:
    try:
        return kind.model_validate_json(text)
    except ValidationError as failure:
        error = failure.errors()[0]
        where = " ".join(".".join(map(str, error["loc"])).split())
        raise InputError(f"damaged position: {where:.80}: {error['msg']}") from None


def _is_under_way(progress: Progress, game: Game) -> bool:
    seated = progress.players == len(progress.scores) == game.players > progress.mover >= 0
    return seated and progress.decision in game.layout.decisions and progress.ending is None


@cache
def _own_fields(state: type) -> type[Record]:
    kinds = get_type_hints(state, include_extras=True)
    names = (each.name for each in dataclasses.fields(state))
    fields: dict[str, Any] = {n: (kinds[n], ...) for n in names if n not in _NOT_THE_GAMES_OWN}
    return create_model("State", __base__=Record, **fields)


def _taken(kind: type[Record], source: object) -> Any:
    return kind.model_construct(**{name: getattr(source, name) for name in kind.model_fields})


def _put(record: Record, target: object) -> None:
    for name, value in record:
        setattr(target, name, value)
