"""Weights files: safetensors, with JSON in the metadata that says what they were trained on."""

import json
import os
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import BaseModel, Field, ValidationError

from teeter.agents.networks.architecture import MAX_WIDTH, Architecture, MisfitError
from teeter.agents.policy import Policy
from teeter.envs.arrays import Arrays
from teeter.envs.core import upgrade
from teeter.envs.core.game import Game
from teeter.envs.core.materials import spelt_out
from teeter.envs.core.registry import split_id
from teeter.envs.errors import InputError, about
from teeter.envs.files import Record, check_version, read_limited, write_whole
from teeter.envs.spaces.levels import FEATURES, Level, ObservationType

FORMAT_VERSION = 2
MAX_MEGABYTES = 256
# In a run folder: the newest weights, and the folder of earlier ones.
POLICY_FILE, CHECKPOINTS = "policy.safetensors", "checkpoints"
_KEY, _CHECKSUM = "teeter", "checksum"
# Options that change no position that a policy faces. It ignores rewards and infos, keeps to the
# mask, and observes and places as it was trained to, whatever the table's options are.
_IRRELEVANT = ("reward", "max_turns", "illegal", "info", "observation", "picture_size", "placing")


class Versioned(BaseModel):
    """What a file of arrays says about itself."""

    format_version: int


MetadataT = TypeVar("MetadataT", bound=Versioned)


class StoredNetwork(Record):
    name: str
    width: int = Field(ge=1, le=MAX_WIDTH)
    observation: Level = FEATURES.observation
    picture_size: tuple[int, int] | None = None

    @staticmethod
    def of(policy: Policy) -> "StoredNetwork":
        its = policy.architecture
        return StoredNetwork(name=its.name, width=its.width, **its.obs_type._asdict())

    def architecture(self, named: Sequence[Architecture]) -> Architecture:
        obs_type = ObservationType(self.observation, self.picture_size)
        return Architecture.stored(self.name, self.width, named).seeing(obs_type)


class Provenance(Versioned):
    """What some weights were trained on, and for which network."""

    game: str
    options: dict[str, Any]
    layout: dict[str, list[str]]
    steps: int
    network: StoredNetwork

    @property
    def values_score(self) -> bool:
        """Whether it was paid the score, and not the outcome."""
        return self.options.get("reward") == "score" or self.options.get("players") == 1

    def options_of_play(self, game: Game) -> dict[str, Any]:
        """Those that matter to how it plays. One that is newer than the file had its default."""
        defaults = game.spec.options().model_dump(mode="json")
        known = (name for name in defaults if name not in _IRRELEVANT)
        return {name: self.options.get(name, defaults[name]) for name in known}

    def other_options(self, game: Game) -> dict[str, Any]:
        """The options in which this game differs, with the values that they had in training."""
        now, then = spelt_out(game.stored_options()), spelt_out(self.options_of_play(game))
        return {name: was for name, was in then.items() if was != now[name]}


@dataclass(frozen=True)
class SavedPolicy(os.PathLike[str]):
    """A run folder after some steps, together with the network that its weights need."""

    path: Path  # It is absolute.
    given_path: Path = field(repr=False, compare=False)
    architecture: Architecture
    steps: int

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def folder(self) -> Path:
        """The path as it was given, while that still leads to the run."""
        return self.given_path if self.given_path.absolute() == self.path else self.path

    @property
    def source(self) -> Path:
        """The folder or, once a resumed run has gone further, the checkpoint of these steps."""
        is_newest = self.steps >= max(checkpoint_steps(self.path), default=0)
        return self.folder if is_newest else checkpoint(self.folder, self.steps)


def checkpoint(folder: Path, steps: int) -> Path:
    return folder / CHECKPOINTS / f"{steps:012}.safetensors"


def checkpoint_steps(folder: Path) -> list[int]:
    """The steps at which a run folder has checkpoints."""
    return [int(file.stem) for file in (folder / CHECKPOINTS).glob("[0-9]" * 12 + ".safetensors")]


def check_size(policy: Policy) -> None:
    """Refuse to train what could not be read back."""
    megabytes = sum(array.nbytes for array in policy.weights.values()) / 2**20
    if megabytes > MAX_MEGABYTES - 1:
        raise InputError(
            f"the network {policy.architecture} has {megabytes:.0f} MB of weights, and a weights "
            f"file can be at most {MAX_MEGABYTES} MB"
        )


def write_policy(path: Path, policy: Policy, game: Game, steps: int) -> None:
    metadata = Provenance(
        format_version=FORMAT_VERSION,
        game=str(game.id),
        options=game.stored_options(),
        layout=game.layout.signature(),
        steps=steps,
        network=StoredNetwork.of(policy),
    )
    write_arrays(path, policy.weights, metadata)


def read_policy(
    path: Path, game: Game, networks: Sequence[Architecture] = ()
) -> tuple[Policy, Provenance]:
    """The policy in a weights file or a run folder, if it fits this game."""
    file, weights, provenance = _read_weights(path)
    with about(file):
        if (name := split_id(provenance.game)[0]) != game.name:
            raise InputError(f"these weights are for {name!r:.40}, not {game.name}")
        policy = Policy(provenance.network.architecture(networks), weights)
        game = game.seen_with(policy.architecture.obs_type)
        if provenance.layout != game.layout.signature():
            raise InputError("these weights were made for other observation fields")
        _try_out(policy, game, provenance.options)
    return policy, provenance


def read_provenance(path: Path) -> Provenance:
    return _read_weights(path)[2]


def write_arrays(path: Path, arrays: Arrays, metadata: Versioned) -> None:
    label = json.loads(metadata.model_dump_json())
    label[_CHECKSUM] = _checksum(arrays, label)
    write_whole(path, safetensors.numpy.save(arrays, {_KEY: json.dumps(label)}))


def read_arrays(
    path: Path,
    what: str,
    kind: type[MetadataT],
    newest: int,
    megabytes: int,
    upgraded: Callable[[dict[str, Any], Arrays], dict[str, Any]],
) -> tuple[Arrays, MetadataT]:
    raw = read_limited(path, what, megabytes)
    try:
        arrays = safetensors.numpy.load(raw)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError):
        raise InputError(f"{path}: not a safetensors file, or a damaged one") from None
    header = json.loads(raw[8 : 8 + int.from_bytes(raw[:8], "little")])
    text = (header.get("__metadata__") or {}).get(_KEY, "")
    try:
        check_version(path, what, Versioned.model_validate_json(text).format_version, newest)
        label = json.loads(text)
        metadata = kind.model_validate_json(json.dumps(upgraded(label, arrays)))
    except ValidationError:
        raise InputError(f"{path}: not a {what} of Teeter's, or a damaged one") from None
    stored = label.pop(_CHECKSUM, None)  # Files of format 1 have none.
    if stored is not None and stored != _checksum(arrays, label):
        raise InputError(f"{path}: damaged {what}: it does not match its checksum")
    if any(np.isnan(array).any() for array in arrays.values()):
        raise InputError(f"{path}: damaged {what}: it holds values that are not numbers")
    return arrays, metadata


def _read_weights(path: Path) -> tuple[Path, Arrays, Provenance]:
    """The file that a path means, and what it holds."""
    if path.is_dir():
        if not (path / POLICY_FILE).exists():
            raise InputError(f"{path}: not a run folder: it has no {POLICY_FILE}")
        path = path / POLICY_FILE
    if path.suffix.lower() == ".zip":
        raise InputError(
            f"{path}: a Stable-Baselines3 .zip holds a pickle, which can run any code, so Teeter "
            "never opens one; if you trust it, load it in Python and give the model as the agent, "
            'as in teeter.evaluate(game, [PPO.load(path), "careful"])'
        )
    return path, *read_arrays(
        path, "weights file", Provenance, FORMAT_VERSION, MAX_MEGABYTES, upgrade.weights
    )


def _try_out(policy: Policy, game: Game, trained_with: dict[str, Any]) -> None:
    if policy.architecture.user_class is None:
        policy.network(game)
        return
    from teeter.agents.networks.building import build, check_outputs

    try:
        network = build(policy.architecture, game.layout, policy.weights)
        check_outputs(network, policy.architecture.name, game)
    except MisfitError as error:
        now = game.stored_options()
        others = [f"{k}={v}" for k, v in trained_with.items() if now.get(k) != v]
        hint = f" They were trained with {', '.join(others):.200}." if others else ""
        raise InputError(f"{error}{hint}") from None


def _checksum(arrays: Arrays, label: dict[str, Any]) -> str:
    """The CRC-32 of all that the file says and holds."""
    crc = zlib.crc32(json.dumps(label, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        crc = zlib.crc32(json.dumps([name, array.dtype.name, array.shape]).encode(), crc)
        crc = zlib.crc32(array.tobytes(), crc)
    return f"{crc:08x}"
