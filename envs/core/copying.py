"""A deep copy that shares whatever cannot change, which is most of a game's state."""

import copy
from collections.abc import Callable
from dataclasses import is_dataclass
from enum import Enum
from typing import Any, TypeVar

import numpy as np
from gymnasium import Space

T = TypeVar("T")
Memo = dict[int, Any]

_PLAIN = (int, float, str, tuple, frozenset, Enum, np.number, np.dtype, type(None))
# The types that have been met so far: those that never change, and how each other one is copied.
_fixed: set[type] = set()
_copiers: dict[type, Callable[[Any, Memo], Any]] = {}


class _AnySeed(np.random.SeedSequence):
    """For a generator whose state is overwritten at once. A real seed is slow to work out."""

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return np.ones(n_words, dtype)


_ANY_SEED = _AnySeed(0)


def copied(holder: T, memo: Memo) -> T:
    """An object with copies of this one's attributes. `memo` is that of `copy.deepcopy`.

    Tuples and frozen dataclasses are shared, so a state must keep nothing in them that changes.
    """
    twin = memo[id(holder)] = object.__new__(type(holder))
    twin.__dict__ = _entries(holder.__dict__, memo)
    return twin


def _entries(values: dict[Any, Any], memo: Memo) -> dict[Any, Any]:
    twin = values.copy()
    if not _fixed.issuperset(map(type, values.values())):
        for key, value in values.items():
            if type(value) not in _fixed:
                twin[key] = _copy(value, memo)
    return twin


def _items(values: list[Any], memo: Memo) -> list[Any]:
    if _fixed.issuperset(map(type, values)):
        return values.copy()
    return [_copy(each, memo) for each in values]


def _generator(rng: np.random.Generator, memo: Memo) -> np.random.Generator:
    bits = type(rng.bit_generator)(_ANY_SEED)
    bits.state = rng.bit_generator.state
    return np.random.Generator(bits)


def _array(array: np.ndarray[Any, Any], memo: Memo) -> np.ndarray[Any, Any]:
    return copy.deepcopy(array, memo) if array.dtype.hasobject else array.copy("K")


def _copy(value: Any, memo: Memo) -> Any:
    key = id(value)
    if key not in memo:
        memo[key] = (_copiers.get(type(value)) or _learn(value))(value, memo)
    return memo[key]


def _learn(value: object) -> Callable[[Any, Memo], Any]:
    """How to copy all values of this one's type."""
    kind: Any = type(value)
    copier: Callable[[Any, Memo], Any]
    is_frozen = is_dataclass(value) and kind.__dataclass_params__.frozen
    if isinstance(value, _PLAIN) or is_frozen:
        _fixed.add(kind)
        copier = _itself
    elif hasattr(kind, "__deepcopy__") and kind is not np.ndarray:
        copier = kind.__deepcopy__
    elif (is_dataclass(value) or isinstance(value, Space)) and hasattr(value, "__dict__"):
        copier = copied
    else:
        known = {dict: _entries, list: _items, np.ndarray: _array, np.random.Generator: _generator}
        copier = known.get(kind, copy.deepcopy)  # type: ignore[assignment]
    _copiers[kind] = copier
    return copier


def _itself(value: T, memo: Memo) -> T:
    return value
