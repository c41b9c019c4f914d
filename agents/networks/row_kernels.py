"""The network `rows` and its gradient, as compiled code.

A layer's units are one line of 64 floats. All layers are stacked in one `matrix` of lines: a hidden
layer is its bias and then a line for each input, and each output of a last layer is a line of
weights and a line that starts with its bias. About half of what a ReLU gives is 0, and is skipped.
Each loop over the rows uses one square layer, so that it stays in the processor's first cache.

A name that starts with `d_` is the gradient of the loss with respect to the rest of that name.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from teeter.agents.networks.lines import (
    WIDTH,
    Line,
    dot,
    load,
    lowest_bit,
    nonzero,
    plus,
    store,
    where_above,
    zero,
)
from teeter.envs.arrays import Ints, Vector
from teeter.envs.compiled import kernel

# The columns of `kinds`, which has a row for each kind of row: where it lies in an observation and
# among the actions, and where its layers start in the matrix.
_START, _COUNT, _FIELDS, _VERBS, _FIRST_ACTION, _READ, _EMBED, _JUDGE, _SCORE = range(9)
# `shared` says where the other layers start. What they gave is in `wholes`, in the same order, with
# the summary's inputs in place of the last: the header, and each kind's mean and maximum.
_HEADER, _SUMMARY, _CONTEXT, _CRITIC, _VALUE = range(5)
_POOLED = _VALUE

# What the gradient needs of a forward pass: `wholes`; each row in use, as its observation and its
# number there, kind after kind; where each kind's rows begin; and the rows' three layers.
Tape = tuple[Vector, Ints, Ints, Vector]

_part = partial(kernel, no_cpython_wrapper=True, _nrt=False, forceinline=True)


@_part
def _add(lines: Vector, number: int | np.intp, factor: np.float32, line: Line) -> None:
    store(lines, number, plus(load(lines, number), factor, line))


@_part
def _relu(line: Line) -> Line:
    return where_above(zero(), line, zero(), line)


@_part
def _through_relu(d_output: Line, output: Line) -> Line:
    return where_above(output, zero(), d_output, zero())


@_part
def _read(matrix: Vector, layer: int, fields: Vector) -> Line:
    total = load(matrix, layer)
    for field in range(len(fields)):
        total = plus(total, fields[field], load(matrix, layer + 1 + field))
    return total


@_part
def _read_back(d_matrix: Vector, layer: int, fields: Vector, d_output: Line) -> None:
    _add(d_matrix, layer, np.float32(1), d_output)
    for field in range(len(fields)):
        _add(d_matrix, layer + 1 + field, fields[field], d_output)


@_part
def _times(total: Line, inputs: Vector, number: int, matrix: Vector, first: int | np.intp) -> Line:
    """`total + inputs[number] @ matrix[first : first + 64]`."""
    left = nonzero(load(inputs, number))
    while left:
        unit, left = lowest_bit(left), left & (left - 1)
        total = plus(total, inputs[number, unit], load(matrix, first + np.intp(unit)))
    return total


@_part
def _list_rows(kinds: Ints, vectors: Vector, found: Ints, firsts: Ints) -> None:
    count = firsts[0] = 0
    for kind in range(len(kinds)):
        start, fields = kinds[kind, _START], kinds[kind, _FIELDS]
        for sample in range(len(vectors)):
            for row in range(kinds[kind, _COUNT]):
                found[count, 0], found[count, 1] = sample, row
                count += vectors[sample, start + row * fields] != 0
        firsts[kind + 1] = count


@kernel
def forward(
    matrix: Vector,
    shared: Ints,
    kinds: Ints,
    vectors: Vector,
    masks: NDArray[np.int8],
    logits: Vector,
    values: Vector,
) -> Tape:
    """Writes the values, and the logits of the legal actions."""
    batch, most_rows, one = len(vectors), 1, np.float32(1)
    for number in range(len(kinds)):
        most_rows += batch * kinds[number, _COUNT]
    found, firsts = np.empty((most_rows, 2), np.intp), np.empty(len(kinds) + 1, np.intp)
    _list_rows(kinds, vectors, found, firsts)
    wholes = np.empty((_POOLED + 1 + 2 * len(kinds), batch, WIDTH), np.float32)
    layers = np.empty((3, firsts[len(kinds)], WIDTH), np.float32)
    header, summary, context, critic = wholes[0], wholes[1], wholes[2], wholes[3]
    hidden, embedded, judged = layers[0], layers[1], layers[2]

    for sample in range(batch):
        store(header, sample, _read(matrix, shared[_HEADER], vectors[sample, : kinds[0, _START]]))
        store(wholes[_POOLED], sample, _relu(load(header, sample)))
        store(summary, sample, load(matrix, shared[_SUMMARY]))
    for number in range(len(kinds)):
        kind, n = kinds[number], firsts[number]
        for sample in range(batch):
            first, most, mean = (
                n,
                wholes[_POOLED + 2 + 2 * number],
                wholes[_POOLED + 1 + 2 * number],
            )
            store(most, sample, zero())
            store(mean, sample, zero())
            while n < firsts[number + 1] and found[n, 0] == sample:
                at = kind[_START] + found[n, 1] * kind[_FIELDS]
                line = _read(matrix, kind[_READ], vectors[sample, at : at + kind[_FIELDS]])
                store(hidden, n, _relu(plus(line, one, load(header, sample))))
                line = _relu(
                    _times(load(matrix, kind[_EMBED]), hidden, n, matrix, kind[_EMBED] + 1)
                )
                store(embedded, n, line)
                _add(mean, sample, one, line)
                store(most, sample, where_above(line, load(most, sample), line, load(most, sample)))
                n += 1
            store(mean, sample, plus(zero(), 1 / max(n - first, 1), load(mean, sample)))

    for part in range(len(wholes) - _POOLED):
        pooled, first = wholes[_POOLED + part], shared[_SUMMARY] + 1 + part * WIDTH
        for sample in range(batch):
            store(summary, sample, _times(load(summary, sample), pooled, sample, matrix, first))
    for sample in range(batch):
        store(summary, sample, _relu(load(summary, sample)))
        for place in range(_CONTEXT, _CRITIC + 1):
            layer = shared[place]
            store(
                wholes[place],
                sample,
                _times(load(matrix, layer), summary, sample, matrix, layer + 1),
            )
        store(critic, sample, _relu(load(critic, sample)))
        values[sample] = _output(matrix, shared[_VALUE], load(critic, sample))

    for number in range(len(kinds)):
        kind = kinds[number]
        for n in range(firsts[number], firsts[number + 1]):
            sample, first, is_open = found[n, 0], kind[_FIRST_ACTION] + found[n, 1], False
            for verb in range(kind[_VERBS]):
                is_open |= masks[sample, first + verb * kind[_COUNT]] != 0
            line = zero()
            if is_open:
                line = plus(load(matrix, kind[_JUDGE]), one, load(context, sample))
                line = _relu(_times(line, embedded, n, matrix, kind[_JUDGE] + 1))
                for verb in range(kind[_VERBS]):
                    logit = _output(matrix, kind[_SCORE] + 2 * verb, line)
                    logits[sample, first + verb * kind[_COUNT]] = logit
            store(judged, n, line)
    return wholes, found, firsts, layers


@_part
def _output(matrix: Vector, layer: int, inputs: Line) -> float:
    total: float = matrix[layer + 1, 0] + dot(load(matrix, layer), inputs)
    return total


@_part
def _output_back(
    matrix: Vector, d_matrix: Vector, layer: int, inputs: Line, d_output: np.float32, d_inputs: Line
) -> Line:
    _add(d_matrix, layer, d_output, inputs)
    d_matrix[layer + 1, 0] += d_output
    return plus(d_inputs, d_output, load(matrix, layer))


@partial(kernel, no_cpython_wrapper=True, _nrt=False)
def _square_back(
    matrix: Vector,
    d_matrix: Vector,
    first: int,
    inputs: Vector,
    d_outputs: Vector,
    d_inputs: Vector,
    room: Vector,
) -> None:
    """For `outputs = inputs @ matrix[first : first + 64]`, adds to `d_matrix`.

    It then writes `d_inputs`, which may be `d_outputs` itself.
    """
    for n in range(len(inputs)):
        d_output = load(d_outputs, n)
        left = nonzero(load(inputs, n)) if nonzero(d_output) else 0
        while left:
            unit, left = lowest_bit(left), left & (left - 1)
            _add(d_matrix, first + np.intp(unit), inputs[n, unit], d_output)
    for unit in range(WIDTH if len(inputs) else 0):
        for output in range(WIDTH):
            room[output, unit] = matrix[np.uintp(first + unit), output]
    for n in range(len(inputs)):
        store(d_inputs, n, _times(zero(), d_outputs, n, room, np.intp(0)))


@kernel
def backward(
    matrix: Vector,
    shared: Ints,
    kinds: Ints,
    vectors: Vector,
    tape: Tape,
    d_logits: Vector,
    d_values: Vector,
    d_matrix: Vector,
) -> None:
    """Adds to `d_matrix`, and uses the tape up.

    Of rows that share a maximum, the first takes its whole gradient.
    """
    (wholes, found, firsts, layers), batch, one = tape, len(vectors), np.float32(1)
    d_wholes = np.empty(wholes.shape, np.float32)
    room = np.empty((1, WIDTH, WIDTH), np.float32)[0]
    d_header, d_summary, d_context, d_critic = d_wholes[0], d_wholes[1], d_wholes[2], d_wholes[3]
    # Each row's gradient, at whichever layer it has got to, takes the place of its last layer.
    summary, hidden, embedded, d_rows = wholes[_SUMMARY], layers[0], layers[1], layers[2]

    for sample in range(batch):
        line = load(wholes[_CRITIC], sample)
        d_line = _output_back(matrix, d_matrix, shared[_VALUE], line, d_values[sample], zero())
        store(d_critic, sample, _through_relu(d_line, line))
        store(d_context, sample, zero())
        store(d_header, sample, zero())
    for number in range(len(kinds)):
        kind, a, b = kinds[number], firsts[number], firsts[number + 1]
        if not kind[_VERBS]:  # Its gradients are 0 so far, as its last layer is.
            continue
        for n in range(a, b):
            sample, line, d_line = found[n, 0], load(layers[2], n), zero()
            for verb in range(kind[_VERBS]):
                d_logit = d_logits[sample, kind[_FIRST_ACTION] + verb * kind[_COUNT] + found[n, 1]]
                layer = kind[_SCORE] + 2 * verb
                d_line = _output_back(matrix, d_matrix, layer, line, d_logit, d_line)
            d_line = _through_relu(d_line, line)
            store(d_rows, n, d_line)
            _add(d_matrix, kind[_JUDGE], one, d_line)
            _add(d_context, sample, one, d_line)
        d_own = d_rows[a:b]
        _square_back(matrix, d_matrix, kind[_JUDGE] + 1, embedded[a:b], d_own, d_own, room)

    for place in range(_CONTEXT, _CRITIC + 1):
        d_own = d_wholes[place]
        for sample in range(batch):
            _add(d_matrix, shared[place], one, load(d_own, sample))
        _square_back(matrix, d_matrix, shared[place] + 1, summary, d_own, d_own, room)
    for sample in range(batch):
        d_line = plus(load(d_context, sample), one, load(d_critic, sample))
        store(d_summary, sample, _through_relu(d_line, load(summary, sample)))
        _add(d_matrix, shared[_SUMMARY], one, load(d_summary, sample))
    for place in range(_POOLED, len(wholes)):
        first = shared[_SUMMARY] + 1 + (place - _POOLED) * WIDTH
        _square_back(matrix, d_matrix, first, wholes[place], d_summary, d_wholes[place], room)

    for number in range(len(kinds)):
        kind, a, b = kinds[number], firsts[number], firsts[number + 1]
        place, end, share, d_own = _POOLED + 1 + 2 * number, a, one, d_rows[a:b]
        d_mean, most, d_most = d_wholes[place], wholes[place + 1], d_wholes[place + 1]
        for n in range(a, b):
            sample, line = found[n, 0], load(embedded, n)
            if n == end:
                while end < b and found[end, 0] == sample:
                    end += 1
                share = np.float32(1 / (end - n))
            top, d_top = load(most, sample), load(d_most, sample)
            d_line = plus(load(d_rows, n), share, load(d_mean, sample))
            d_line = _through_relu(plus(d_line, one, where_above(top, line, zero(), d_top)), line)
            store(d_most, sample, where_above(top, line, d_top, zero()))
            store(d_rows, n, d_line)
            _add(d_matrix, kind[_EMBED], one, d_line)
        _square_back(matrix, d_matrix, kind[_EMBED] + 1, hidden[a:b], d_own, d_own, room)
        for n in range(a, b):
            sample, at = found[n, 0], kind[_START] + found[n, 1] * kind[_FIELDS]
            d_line = _through_relu(load(d_rows, n), load(hidden, n))
            _read_back(d_matrix, kind[_READ], vectors[sample, at : at + kind[_FIELDS]], d_line)
            _add(d_header, sample, one, d_line)

    for sample in range(batch):
        d_line = _through_relu(load(d_wholes[_POOLED], sample), load(wholes[_HEADER], sample))
        d_line = plus(d_line, one, load(d_header, sample))
        _read_back(d_matrix, shared[_HEADER], vectors[sample, : kinds[0, _START]], d_line)
