"""Files of arrays: safetensors, with JSON of Teeter's own in the metadata."""

import json
from pathlib import Path
from typing import TypeVar

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import BaseModel, ValidationError

from teeter.envs.arrays import Arrays
from teeter.envs.errors import InputError
from teeter.envs.files import check_version, read_limited, write_whole

_KEY = "teeter"


class Versioned(BaseModel):
    """What a file of arrays says about itself."""

    format_version: int


MetadataT = TypeVar("MetadataT", bound=Versioned)


def write_arrays(path: Path, arrays: Arrays, metadata: Versioned) -> None:
    write_whole(path, safetensors.numpy.save(arrays, {_KEY: metadata.model_dump_json()}))


def read_arrays(
    path: Path, what: str, kind: type[MetadataT], newest: int, megabytes: int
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
        metadata = kind.model_validate_json(text)
    except ValidationError:
        raise InputError(f"{path}: not a {what} of Teeter's, or a damaged one") from None
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise InputError(f"{path}: damaged {what}: it holds values that are not numbers")
    return arrays, metadata
