"""`kernel`, which compiles a function with numba and keeps the result on disk.

Numba builds the kernels that a kernel calls, and the constants that it reads, into its machine
code. Yet its own cache only notices changes to the kernel's file. This one notices them all.
"""

# Numba's cache has no type annotations. It is not public either, so pyproject.toml allows only the
# versions of numba that are tested.
# mypy: allow-untyped-calls

import contextlib
import hashlib
import inspect
import logging
import pickle
from collections.abc import Callable, Iterator
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# Dividing by zero gives infinity or NaN, as in numpy. No kernel is called through a C pointer.
# No kernel may have `fastmath`: a process that has just compiled such code runs another copy of it
# than one that has loaded it from the disk, and the two round differently.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "fastmath": False}
# What reading a damaged cache raises, or one that names a class which has since been removed.
_UNREADABLE = (OSError, EOFError, pickle.UnpicklingError, AttributeError, ImportError, TypeError)


def kernel(function: F, **options: Any) -> F:
    """Compile a function when it is first called. Python and other kernels can both call it.

    `options` are numba's, as in the decorator `partial(kernel, _nrt=False)`.
    """
    compiled: Any = numba.njit(**_OPTIONS | options)(function)
    if not numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        try:
            compiled._cache = _Cache(compiled)
        except RuntimeError:
            _say_that_nothing_is_kept()
    return cast(F, compiled)


def part(function: F, **options: Any) -> F:
    """Compile a function into the kernels that call it. That is quicker than making it a kernel."""
    return register_jitable(**_OPTIONS | options)(function)


def inlined(function: F) -> F:
    """A `part` for an innermost loop. It is copied into its callers, and cannot make an array."""
    return part(function, _nrt=False, forceinline=True)


def lean(function: F) -> F:
    """A `part` that cannot make an array, and so need not count the references to any."""
    return part(function, _nrt=False)


def repeatedly(compiled: F) -> F:
    """A kernel, for a caller whose arguments have the same types in every call.

    Numba takes longer to find the types of a few named tuples than a small kernel takes to run.
    Here it finds them in the first call only.
    """
    entry: Callable[..., Any] | None = None

    def call(*arguments: Any) -> Any:
        nonlocal entry
        if entry is not None:
            return entry(*arguments)
        result, versions = compiled(*arguments), getattr(compiled, "overloads", {})
        # The values of an `OrderedDict` are found by their keys, and these are slow to hash.
        entry = next(iter(dict.values(versions))).entry_point if len(versions) == 1 else compiled
        return result

    return cast(F, call)


class _Cache(FunctionCache):
    """A kernel's machine code, under its fingerprint. If the disk fails, it is compiled anew."""

    def __init__(self, compiled: Any) -> None:
        super().__init__(compiled.py_func)
        self._compiled = compiled
        self._cache_file: Any = _KeyedFiles(self._cache_file)

    def load_overload(self, signature: object, context: object) -> object:
        try:
            return super().load_overload(signature, context)
        except _UNREADABLE:
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: object, result: object) -> None:
        with contextlib.suppress(*_UNREADABLE):
            super().save_overload(signature, result)

    def _index_key(self, signature: object, codegen: object) -> tuple[object, ...]:
        key = super()._index_key(signature, codegen)
        return key, numba.__version__, _fingerprint(self._compiled)


class _KeyedFiles:
    """Numba's files of machine code, each of which also holds the key that it was saved under.

    Numba uses the files' names again, and writes its index first. So after a failed write, a kill
    or a race between two processes, the index leads to other code than it says.
    """

    def __init__(self, files: Any) -> None:
        self._files, self.flush = files, files.flush

    def save(self, key: object, code: object) -> None:
        self._files.save(key, (key, code))

    def load(self, key: object) -> object:
        stored = self._files.load(key)
        return stored[1] if stored and stored[0] == key else None


def _fingerprint(compiled: Any) -> str:
    """A hash of a kernel, of all that it names, and so on through the functions among those."""
    digest, seen, waiting = hashlib.sha256(), {compiled}, [compiled]
    while waiting:
        caller = waiting.pop()
        function, options = getattr(caller, "py_func", caller), getattr(caller, "targetoptions", {})
        digest.update(_contents((function.__code__, *options.items())).encode())
        for value in _named_by(function):
            if not isinstance(getattr(value, "py_func", value), FunctionType):
                digest.update(_contents(value).encode())
            elif value not in seen:
                seen.add(value)
                waiting.append(value)
    return digest.hexdigest()


def _named_by(function: FunctionType) -> Iterator[object]:
    """Its globals, what it takes from modules of its own package, and its arguments' types."""
    names = _names(function.__code__)
    package = function.__module__.partition(".")[0]
    for value in (function.__globals__[name] for name in names if name in function.__globals__):
        yield value
        if isinstance(value, ModuleType) and value.__name__.startswith(f"{package}."):
            yield from (vars(value)[name] for name in names if name in vars(value))
    yield from (cell.cell_contents for cell in function.__closure__ or ())
    yield function.__defaults__, *function.__annotations__.values()


def _names(code: CodeType) -> list[str]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return sorted(set(code.co_names).union(*inner))


def _contents(value: object) -> str:
    """All that a value means to compiled code, in words that are the same in every process."""
    if isinstance(value, CodeType):
        return _contents((value.co_code, value.co_consts, value.co_names, value.co_varnames))
    if isinstance(value, np.ndarray):
        return _contents((value.dtype, value.shape, value.tobytes()))
    if isinstance(value, tuple):
        return f"{getattr(value, '_fields', '')}({', '.join(map(_contents, value))})"
    if isinstance(value, set | frozenset):
        return str(sorted(map(_contents, value)))
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, type):  # Named tuples by their fields, and enums by their members.
        members = getattr(value, "__members__", {}), getattr(value, "_field_defaults", {})
        return _contents((value.__name__, *members, *inspect.get_annotations(value).items()))
    return repr(value)


@cache
def _say_that_nothing_is_kept() -> None:
    logging.getLogger("teeter").warning(
        "teeter: there is nowhere to keep compiled code, so each process compiles it anew; "
        "set NUMBA_CACHE_DIR to a folder that can be written"
    )
