"""A line of 64 floats as one value in compiled code, where it stays in the vector registers.

A loop over an array would load and store its running total for each term of a sum. These
operations are LLVM's own on vectors, so they compile for any processor. Only kernels can call them,
and like a kernel's indexing, they check no bounds.
"""

# Numba's extension API has no type annotations.
# mypy: allow-untyped-calls

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

# The numbers in a line, and the bits of the integer that `nonzero` gives.
WIDTH = 64

Line = Any
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _LineType(types.Type):
    pass


_LINE = _LineType("line")
register_model(_LineType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
_LINES = types.Array(types.float32, 2, "C")
# The first argument of each is numba's own, and callers leave it out.
_operation: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def _typed(signature: Any, code: Callable[..., Any]) -> tuple[Any, Any]:
    return signature, lambda context, builder, _, values: code(builder, *values)


def _address(builder: Any, lines: Any, number: Any) -> Any:
    data = builder.extract_value(
        lines, 4
    )  # After the owner, the parent, the size and the itemsize.
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [number])


def _spread(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


@_operation
def load(_: Any, lines: Any, number: Any) -> Any:
    """`lines[number]`."""

    def code(builder: Any, lines: Any, number: Any) -> Any:
        return builder.load(_address(builder, lines, number), typ=_VECTOR, align=4)

    return _typed(_LINE(_LINES, types.intp), code)


@_operation
def store(_: Any, lines: Any, number: Any, line: Line) -> Any:
    """`lines[number] = line`."""

    def code(builder: Any, lines: Any, number: Any, line: Line) -> None:
        builder.store(line, _address(builder, lines, number), align=4)

    return _typed(types.none(_LINES, types.intp, _LINE), code)


@_operation
def zero(_: Any) -> Any:
    return _typed(_LINE(), lambda builder: _VECTOR(None))


@_operation
def plus(_: Any, total: Line, factor: Any, line: Line) -> Any:
    """`total + factor * line`."""

    def code(builder: Any, total: Line, factor: Any, line: Line) -> Any:
        product = builder.fmul(_spread(builder, factor), line, flags=["contract"])
        return builder.fadd(total, product, flags=["contract"])

    return _typed(_LINE(_LINE, types.float32, _LINE), code)


@_operation
def where_above(_: Any, a: Line, b: Line, then: Line, otherwise: Line) -> Any:
    """`np.where(a > b, then, otherwise)`."""

    def code(builder: Any, a: Line, b: Line, then: Line, otherwise: Line) -> Any:
        return builder.select(builder.fcmp_ordered(">", a, b), then, otherwise)

    return _typed(_LINE(_LINE, _LINE, _LINE, _LINE), code)


@_operation
def dot(_: Any, a: Line, b: Line) -> Any:
    def code(builder: Any, a: Line, b: Line) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _VECTOR])
        name = f"llvm.vector.reduce.fadd.v{WIDTH}f32"
        add_up = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(add_up, [ir.FloatType()(0), builder.fmul(a, b)], fastmath=["reassoc"])

    return _typed(types.float32(_LINE, _LINE), code)


@_operation
def nonzero(_: Any, line: Line) -> Any:
    """An integer with a bit set for each number that is not 0."""

    def code(builder: Any, line: Line) -> Any:
        return builder.bitcast(builder.fcmp_unordered("!=", line, _VECTOR(None)), ir.IntType(WIDTH))

    return _typed(types.int64(_LINE), code)


@_operation
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set. There must be one."""
    return _typed(types.uint64(types.int64), lambda builder, b: builder.cttz(b, cgutils.true_bit))
