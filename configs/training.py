"""What a training run is told, from a preset, a user's file and the command line."""

import tomllib
from collections.abc import Mapping, Sequence
from importlib import resources
from itertools import pairwise
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import Field

from teeter.envs.core.errors import InputError, canonical
from teeter.envs.core.files import check_version, read_text
from teeter.envs.core.settings import Settings
from teeter.envs.registry import game_class, game_name

FORMAT_VERSION = 1
MAX_MEGABYTES = 1
# What a resumed run may have otherwise, since it changes no update.
MAY_CHANGE = ("steps", "games_per_task")
_UNTIL = "until"


class TrainingConfig(Settings):
    format_version: int = Field(FORMAT_VERSION, ge=1, le=FORMAT_VERSION)
    """The version of this format."""
    game: str
    """The game. In a file it is optional, and must be the one on the command line."""
    seed: int = Field(0, ge=0, lt=2**32)
    """Seeds the weights, the games and the batches."""
    steps: int = Field(1_000_000, ge=1, le=10**12)
    """Training ends after the update that reaches this many decisions."""
    games_per_update: int = Field(32, ge=1, le=100_000)
    """Whole games that are collected for each update."""
    games_per_task: int = Field(2, ge=1, le=10_000)
    """Games that a worker is handed at a time. It does not change the result."""
    updates_per_checkpoint: int = Field(10, ge=1)
    """How often the run is saved, the policy joins the pool, and the baselines are played."""
    pool_share: float = Field(0.25, ge=0, le=1)
    """The share of games against frozen past selves, as far as `opponents` leave room."""
    pool_size: int = Field(16, ge=1, le=200)
    """Past selves that are kept. The most beaten one makes way for a new one."""
    opponents: list[str] = Field([], max_length=32)
    """Fixed agents to train against, by name."""
    opponent_share: float = Field(0.5, ge=0, le=1)
    """The share of games against those, if there are any. The rest is against the present self."""
    baselines: list[str] = Field(["random", "careful"], max_length=32)
    """Agents against which the policy is measured at each checkpoint. It learns nothing there."""
    baseline_games: int = Field(12, ge=0, le=100_000)
    """Games against each of them."""
    start_from: str | None = None
    """Weights to start from: `trained`, a run folder or a file."""
    imitation_games: int = Field(0, ge=0, le=20_000)
    """Games of the teacher's to imitate first, with the final options. They are not `steps`."""
    imitation_epochs: int = Field(8, ge=1, le=1000)
    """Passes over those games."""
    teacher: str = "careful"
    """The agent to imitate."""
    rewinds: int = Field(0, ge=0, le=1000)
    """How often each game's ending is played again, with new chance."""
    rewind_turns: int = Field(4, ge=1, le=1000)
    """A rewind goes back by up to this many turns."""
    lead_weight: float = Field(0, ge=0, le=100)
    """What the learner earns, besides the reward, for each point gained on its best rival."""
    width: int = Field(64, ge=4, le=1024)
    """Units in each layer of the network."""
    learning_rate: float = Field(1e-3, gt=0, le=1)
    """Adam's step size."""
    half_life: int | None = Field(None, ge=1)
    """Decisions in which the step size halves. By default it stays."""
    epochs: int = Field(4, ge=1, le=1000)
    """Passes over each update's decisions."""
    batch_size: int = Field(256, ge=4, le=1_000_000)
    """Decisions in a gradient step, at most."""
    gamma: float = Field(0.99, ge=0, le=1)
    """The discount from one of a player's turns to the next. Inside a turn it is 1."""
    gae_lambda: float = Field(0.8, ge=0, le=1)
    """GAE's lambda, likewise."""
    clip_range: float = Field(0.2, gt=0, le=1)
    """PPO's clipping."""
    entropy_bonus: float = Field(0.01, ge=0, le=10)
    """The weight of the policy's entropy in the loss."""
    value_weight: float = Field(0.5, ge=0, le=100)
    """The weight of the value's error in the loss."""
    threads: int = Field(1, ge=1, le=256)
    """The learner's threads. Another number gives other bits."""
    options: dict[str, Any] = Field(default_factory=dict)
    """The game's options, as a table."""
    curriculum: list[dict[str, Any]] = Field([], max_length=100)
    """Stages, as tables of the options that differ, and `until`, the step at which each ends."""

    def options_at(self, steps: int) -> dict[str, Any]:
        stage = next((stage for stage in self.curriculum if steps < stage[_UNTIL]), {})
        return {**self.options, **{name: value for name, value in stage.items() if name != _UNTIL}}

    def is_checkpoint(self, updates: int) -> bool:
        return updates % self.updates_per_checkpoint == 0

    def learning_rate_at(self, steps: int) -> float:
        halvings = steps / self.half_life if self.half_life else 0
        return float(self.learning_rate * 0.5**halvings)


class _Until(Settings):
    until: int = Field(ge=1)
    """The step at which the stage ends."""


def resolve(
    game: str,
    files: Sequence[Path],
    settings: Mapping[str, object],
    options: Mapping[str, object],
    against: str | None = None,
) -> TrainingConfig:
    """The game's preset, under each file in turn, under what the command line says."""
    name = game_name(game)
    preset = resources.files("teeter.configs").joinpath(f"{name}.toml").read_text("utf-8")
    values = _merged({"game": name}, tomllib.loads(preset))
    if against is not None:
        values["options"] = {}  # A best response plays the real game, to win it.
        settings = {**settings, "opponents": [against], "opponent_share": 1, "baselines": [against]}
    for file in files:
        written = _read(file)
        try:
            values = _merged(values, written)
            if game_name(values["game"]) != name:
                raise InputError(f"this config is for {values['game']}, not {name}")
            _checked(values, name, overridden=options)
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
    return _checked(_merged(values, {**settings, "options": options}), name)


def read_resolved(file: Path) -> TrainingConfig:
    """The config that a run folder holds."""
    return resolve(str(_read(file).get("game")), [file], {}, {})


def as_toml(config: TrainingConfig) -> str:
    values = config.model_dump(mode="json")
    # TOML has no null, and settings read "none" as one.
    for table in (values, values["options"], *values["curriculum"]):
        table.update({key: "none" for key, value in table.items() if value is None})
    return tomli_w.dumps(_without_nulls(values))


def differences(before: TrainingConfig, now: TrainingConfig) -> list[str]:
    """In words, each value that was otherwise before, and that may not change."""
    was, has = ({**c.model_dump(exclude={"options"}), **c.options} for c in (before, now))
    changed = [key for key in was if was[key] != has.get(key) and key not in MAY_CHANGE]
    return [f"{key} = {was[key]!r:.60}, not {has.get(key)!r:.60}" for key in changed]


def _read(file: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(read_text(file, "config file", MAX_MEGABYTES))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file}: not valid TOML: {error}") from None
    if isinstance(version := values.get("format_version"), int):
        check_version(file, "config", version, FORMAT_VERSION)
    return values


def _merged(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    given = _named(over)
    options = given.get("options", {})
    if not isinstance(options, Mapping):
        raise InputError("options should be a table, headed [options]")
    return {**under, **given, "options": {**under.get("options", {}), **_named(options)}}


def _named(values: Mapping[str, Any]) -> dict[str, Any]:
    names = [canonical(key) for key in values]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f'"{twice}" is given twice')
    return dict(zip(names, values.values(), strict=True))


def _checked(
    values: Mapping[str, Any], game: str, overridden: Mapping[str, object] | None = None
) -> TrainingConfig:
    """The config, with every option of the game spelt out.

    A file's options that the command line overrides may only make sense together with it, so
    with any `overridden`, a file answers for its options' names alone.
    """
    kind, given = game_class(game).Options, values["options"]
    if misplaced := kind.model_fields.keys() & values.keys():
        raise InputError(f'"{min(misplaced)}" is an option of the game; put it under [options]')
    if overridden:
        given = {name: value for name, value in given.items() if name not in kind.model_fields}
    options = kind.parse(given, game).model_dump(mode="json")
    config = TrainingConfig.parse({**values, "game": game, "options": options}, "training", "key")
    if overridden:
        return config
    stages = [_stage(stage, config, number) for number, stage in enumerate(config.curriculum, 1)]
    if any(a[_UNTIL] >= b[_UNTIL] for a, b in pairwise(stages)):
        raise InputError(f'each stage of the curriculum needs a higher "{_UNTIL}" than the last')
    return config.model_copy(update={"curriculum": stages})


def _stage(written: Mapping[str, Any], config: TrainingConfig, number: int) -> dict[str, Any]:
    changes, owner = _named(written), f"stage {number} of the curriculum"
    if _UNTIL not in changes:
        raise InputError(f'{owner} needs "{_UNTIL}", the step at which it ends')
    until = _Until.parse({_UNTIL: changes.pop(_UNTIL)}, owner, "key").until
    options = game_class(config.game).Options.parse({**config.options, **changes}, owner)
    return {_UNTIL: until, **options.model_dump(mode="json", include=set(changes))}


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
