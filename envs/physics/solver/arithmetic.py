"""The solver's decorators. Sums may be reordered and fused, to use vector instructions."""

from collections.abc import Callable
from typing import Any, TypeVar

from teeter.envs import compiled

F = TypeVar("F", bound=Callable[..., Any])

_LIBERTIES = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: F) -> F:
    return compiled.kernel(function, fastmath=_LIBERTIES)


def part(function: F) -> F:
    return compiled.part(function, fastmath=_LIBERTIES)
