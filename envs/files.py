"""Reading users' files within a limit, and writing ours whole or not at all."""

import json
import os
import secrets
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from teeter.envs.errors import InputError


class Record(BaseModel):
    """Plain data that is checked when it is read from a file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def checked_path(given: object, name: str) -> Path:
    if not isinstance(given, str | os.PathLike) or "\0" in os.fsdecode(given):
        raise InputError(f"{name} is a path, not {given!r:.60}")
    return Path(os.path.expanduser(os.fsdecode(given)))


def read_limited(path: Path, what: str, megabytes: int) -> bytes:
    try:
        if not path.is_file():
            raise InputError(f"{path}: no such {what}")
        if path.stat().st_size > megabytes << 20:
            raise InputError(f"{path}: a {what} can be at most {megabytes} MB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot read the {what}: {error.strerror}") from None


def read_text(path: Path, what: str, megabytes: int) -> str:
    """Text as editors save it: UTF-8, or UTF-16 with its byte-order mark, and any line ending."""
    raw = read_limited(path, what, megabytes)
    try:
        text = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not a {what}: it is not UTF-8 text") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def checksum(text: str) -> str:
    """A CRC-32 that neither the order of keys, nor spaces, nor writing 1.0 as 1 can change."""
    values = json.loads(text, parse_int=_as_float, parse_float=_as_float)
    values.pop("checksum", None)
    return f"{zlib.crc32(json.dumps(values, sort_keys=True).encode()):08x}"


def _as_float(number: str) -> float:
    return float(number) + 0.0  # Which also makes 0 of -0.


def check_version(path: Path | None, what: str, found: int, newest: int) -> None:
    if found > newest:
        where = f"{path}: " if path else ""
        raise InputError(
            f"{where}this {what} has format version {found}, and this Teeter reads up to "
            f"{newest}; upgrade Teeter"
        )


def check_output(path: Path, overwrite: bool, suffixes: Collection[str]) -> None:
    """Refuse, before any work, a file that could not be written or should not be replaced."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name should end in {' or '.join(suffixes)}")
    if path.is_dir():
        raise InputError(f"{path} is a folder")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists; choose another name, or replace it with", "overwrite")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"cannot write in {folder}")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path to write to. It becomes `path` only if the writing ends well."""
    scratch = path.with_name(f".{secrets.token_hex(8)}.partial{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(FileNotFoundError, NotADirectoryError):
            scratch.unlink()


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)
