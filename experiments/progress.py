"""How long work says how far it is."""

from collections.abc import Callable

# It is called with the share of the work that is done, from 0 to 1, and a few words.
OnProgress = Callable[[float, str], None]


def ignore_progress(done: float, note: str) -> None:
    """For callers who do not want to hear."""
