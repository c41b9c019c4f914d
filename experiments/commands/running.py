"""How a command is stopped, and how it gives its result."""

import json
import signal
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from teeter.experiments.console import printable


@contextmanager
def terminate_as_interrupt() -> Iterator[None]:
    """Schedulers and `timeout` send SIGTERM, which should keep a run's weights as Ctrl-C does."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def show(
    result: Mapping[str, Any], as_json: bool, show: str | Callable[[Mapping[str, Any]], None]
) -> None:
    if as_json:
        print(json.dumps(result, indent=2))
    elif isinstance(show, str):
        print(printable(show.format(**result)))
    else:
        show(result)
