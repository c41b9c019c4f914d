"""A deep copy that shares whatever cannot change, which is most of a game's state."""

import copy
from dataclasses import is_dataclass
from enum import Enum
from functools import cache
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

# A generator's seed is slow to make, and its state is overwritten at once.
_ANY_SEED = np.random.SeedSequence(0)


def copied(holder: T, memo: dict[int, Any]) -> T:
    """An object with copies of this one's attributes. `memo` is that of `copy.deepcopy`.

    Tuples and frozen dataclasses are shared, so a state must keep nothing in them that changes.
    """
    twin = memo[id(holder)] = object.__new__(type(holder))
    vars(twin).update(_entries(vars(holder), memo))
    return twin


def _entries(values: dict[Any, Any], memo: dict[int, Any]) -> dict[Any, Any]:
    if all(map(_is_fixed, set(map(type, values.values())))):
        return values.copy()
    return {key: _copy(value, memo) for key, value in values.items()}


def _copy(value: Any, memo: dict[int, Any]) -> Any:
    kind: type = type(value)
    if _is_fixed(kind):
        return value
    if id(value) not in memo:
        if kind is list:
            memo[id(value)] = [_copy(each, memo) for each in value]
        elif kind is dict:
            memo[id(value)] = _entries(value, memo)
        elif kind is np.random.Generator:
            memo[id(value)] = np.random.Generator(type(value.bit_generator)(_ANY_SEED))
            memo[id(value)].bit_generator.state = value.bit_generator.state
        elif is_dataclass(kind) and hasattr(value, "__dict__"):
            return copied(value, memo)
        else:
            return copy.deepcopy(value, memo)
    return memo[id(value)]


@cache
def _is_fixed(kind: type) -> bool:
    plain = issubclass(kind, int | float | str | tuple | frozenset | Enum | None)
    return plain or (is_dataclass(kind) and kind.__dataclass_params__.frozen)  # type: ignore[attr-defined]
