"""How a command is stopped, and how it gives its result."""

import json
import math
import signal
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from teeter.envs.render.text import printable

# s. `timeout` signals the command and then its whole group, which must not break into the saving.
_ECHO = 1.0


@contextmanager
def terminate_as_interrupt() -> Iterator[None]:
    """Schedulers and `timeout` send SIGTERM, which should save and tidy up as Ctrl-C does."""
    if threading.current_thread() is not threading.main_thread():  # No other hears signals.
        yield
        return
    heard = -math.inf

    def interrupt(*arguments: object) -> None:
        nonlocal heard
        last, heard = heard, time.monotonic()
        if heard > last + _ECHO:
            raise KeyboardInterrupt

    before = signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(result, indent=2))


def show(result: Mapping[str, Any], as_json: bool, line: str) -> None:
    """Print a result as JSON, or else in a line that names its keys in braces."""
    if as_json:
        print_json(result)
    else:
        print(printable(line.format(**result)))
