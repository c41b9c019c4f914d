"""Files of arrays: safetensors, with JSON of Teeter's own in the metadata."""

import json
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import BaseModel, ValidationError

from teeter.envs.arrays import Arrays
from teeter.envs.errors import InputError
from teeter.envs.files import check_version, read_limited, write_whole

_KEY, _CHECKSUM = "teeter", "checksum"


class Versioned(BaseModel):
    """What a file of arrays says about itself."""

    format_version: int


MetadataT = TypeVar("MetadataT", bound=Versioned)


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


def _checksum(arrays: Arrays, label: dict[str, Any]) -> str:
    """The CRC-32 of all that the file says and holds."""
    crc = zlib.crc32(json.dumps(label, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        crc = zlib.crc32(json.dumps([name, array.dtype.name, array.shape]).encode(), crc)
        crc = zlib.crc32(array.tobytes(), crc)
    return f"{crc:08x}"
