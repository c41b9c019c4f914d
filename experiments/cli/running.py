"""How a command is stopped, and how it gives its result."""

import json
import signal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from teeter.envs.render.text import printable


@contextmanager
def terminate_as_interrupt() -> Iterator[None]:
    """Schedulers and `timeout` send SIGTERM, which should keep a run's weights as Ctrl-C does."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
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
