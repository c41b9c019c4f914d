"""Weights files: safetensors, with the game, its options and its layout in the metadata."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import BaseModel, ValidationError

from teeter.agents.protocol import Agent
from teeter.envs.aec import TeeterEnv
from teeter.envs.core.arrays import Vector
from teeter.envs.core.errors import InputError
from teeter.envs.core.files import check_version, read_limited, write_whole

FORMAT_VERSION = 1
MAX_MEGABYTES = 256
# In a run folder: the newest weights, and the folder of earlier ones.
POLICY_FILE, CHECKPOINTS = "policy.safetensors", "checkpoints"
_KEY = "teeter"

Arrays = dict[str, Vector]


class Versioned(BaseModel):
    """What a file of arrays says about itself."""

    format_version: int


Label = TypeVar("Label", bound=Versioned)


class _Label(Versioned):
    game: str
    options: dict[str, Any]
    layout: dict[str, list[str]]
    steps: int


def write_weights(path: Path, arrays: Mapping[str, Vector], env: TeeterEnv, steps: int) -> None:
    label = _Label(
        format_version=FORMAT_VERSION,
        game=env.metadata["name"],
        options=env.options.model_dump(mode="json"),
        layout=env.layout.signature(),
        steps=steps,
    )
    write_arrays(path, arrays, label)


@dataclass(frozen=True)
class Policy:
    """Weights as a maker of agents. It is plain data, so it can be sent to workers."""

    arrays: Arrays
    # Whether it plays its likeliest action, or draws one as it did in training.
    greedy: bool = True

    @property
    def width(self) -> int:
        return len(self.arrays["header.bias"])

    def __call__(self, env: TeeterEnv, seed: int) -> Agent:
        from teeter.agents.network import NetworkAgent, RowNetwork

        chance = None if self.greedy else np.random.default_rng(seed)
        return NetworkAgent(RowNetwork.of(env.layout, self.arrays), chance)


def read_policy(path: Path, env: TeeterEnv) -> Policy:
    """The policy in a weights file or a run folder, if it fits this environment."""
    if path.is_dir():
        if not (path / POLICY_FILE).exists():
            raise InputError(f"{path}: not a run folder: it has no {POLICY_FILE}")
        path = path / POLICY_FILE
    arrays, label = read_arrays(path, "weights file", _Label, FORMAT_VERSION, MAX_MEGABYTES)
    game = label.game.removeprefix("teeter/").rpartition("-v")[0]
    if game != env.name:
        raise InputError(f"{path}: these weights are for {game!r:.40}, not {env.name}")
    if label.layout != env.layout.signature():
        raise InputError(f"{path}: these weights were made for other observation fields")
    policy = Policy(arrays)
    try:
        policy(env, 0)
    except (RuntimeError, KeyError, TypeError):
        raise InputError(f"{path}: damaged weights file: its arrays do not fit together") from None
    return policy


def write_arrays(path: Path, arrays: Mapping[str, Vector], label: Versioned) -> None:
    write_whole(path, safetensors.numpy.save(dict(arrays), {_KEY: label.model_dump_json()}))


def read_arrays(
    path: Path, what: str, kind: type[Label], newest: int, megabytes: int
) -> tuple[Arrays, Label]:
    raw = read_limited(path, what, megabytes)
    try:
        arrays = safetensors.numpy.load(raw)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError):
        raise InputError(f"{path}: not a safetensors file, or a damaged one") from None
    header = json.loads(raw[8 : 8 + int.from_bytes(raw[:8], "little")])
    text = (header.get("__metadata__") or {}).get(_KEY, "")
    try:
        check_version(path, what, Versioned.model_validate_json(text).format_version, newest)
        label = kind.model_validate_json(text)
    except ValidationError:
        raise InputError(f"{path}: not a {what} of Teeter's, or a damaged one") from None
    if not all(a.dtype == np.float32 and np.isfinite(a).all() for a in arrays.values()):
        raise InputError(f"{path}: damaged {what}: it holds values that are not numbers")
    return arrays, label
