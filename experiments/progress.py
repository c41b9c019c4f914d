"""How long work says how far it is."""

from collections.abc import Callable

from teeter.envs.errors import InputError

# It is called with the share of the work that is done, from 0 to 1, and a few words.
OnProgress = Callable[[float, str], None]


def ignore_progress(done: float, note: str) -> None:
    """For callers who do not want to hear."""


def part_of(progress: OnProgress, number: int, parts: int) -> OnProgress:
    """For one of some parts of the work, which count from 0."""
    return lambda done, note: progress((number + done) / parts, note)


def checked_progress(progress: OnProgress | None) -> OnProgress:
    if progress is not None and not callable(progress):
        raise InputError(
            f"progress is a function of the share done and a note, not {progress!r:.60}"
        )
    return progress or ignore_progress
