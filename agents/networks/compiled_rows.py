"""The network `rows` as compiled code, with which its weights are played.

For a few observations, torch spends far longer on its calls than on their arithmetic. This needs no
torch and no threads, skips the inputs that are 0 and the rows that have no legal action, and gives
an observation the same bits in any batch.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from teeter.agents.networks.architecture import MisfitError
from teeter.envs.arrays import Arrays, Ints, Vector
from teeter.envs.compiled import kernel
from teeter.envs.errors import InputError
from teeter.envs.spaces.layout import Layout, Rows

# The columns of the table that describes each kind of row. Four are where its layers start.
_START, _COUNT, _FIELDS, _VERBS, _FIRST_ACTION, _READ, _EMBED, _JUDGE, _SCORE = range(9)
_LAYERS_OF_A_KIND = "read", "embed", "judge", "score"
_SHARED_LAYERS = "header", "summary", "context", "value.0", "value.2"
# The compiler may fuse and reorder sums, which lets it use vector instructions.
_quick_kernel = partial(kernel, fastmath={"contract", "reassoc"})


class CompiledRows:
    """All the layers are stacked in one matrix, which has a column for each unit."""

    def __init__(self, layout: Layout, width: int, weights: Arrays) -> None:
        shapes = _layer_shapes(layout, width)
        _check_fit(weights, shapes, width)
        blocks = [_block(name, weights, width) for name in shapes]
        starts = dict(zip(shapes, np.cumsum([0, *map(len, blocks)]).tolist(), strict=False))
        self._layout, self._matrix = layout, np.ascontiguousarray(np.concatenate(blocks))
        self._shared = np.array([starts[name] for name in _SHARED_LAYERS])
        kinds, start = [], layout.header_width
        for kind in layout.rows:
            first = layout.action(kind.verbs[0].name) if kind.verbs and kind.count else 0
            layers = (starts.get(_name(kind, layer), 0) for layer in _LAYERS_OF_A_KIND)
            kinds.append([start, kind.count, kind.width, len(kind.verbs), first, *layers])
            start += kind.count * kind.width
        self._kinds = np.array(kinds)

    def __call__(self, vectors: Vector, masks: NDArray[np.int8]) -> tuple[Vector, Vector]:
        """Logits, which are 0 for illegal actions, and values."""
        sizes = self._layout.size, self._layout.action_count
        if (found := (*vectors.shape[1:], *masks.shape[1:])) != sizes:
            raise InputError(
                f"an observation and its mask here have the sizes {sizes}, not {found}"
            )
        logits, values = np.zeros(masks.shape, np.float32), np.zeros(len(masks), np.float32)
        _forward(self._matrix, self._shared, self._kinds, vectors, masks, logits, values)
        return logits, values


def _name(kind: Rows, layer: str) -> str:
    return f"kinds.{kind.name}_rows.{layer}"


def _layer_shapes(layout: Layout, width: int) -> dict[str, tuple[int, int]]:
    """Each layer's outputs and inputs."""
    square, pooled = (width, width), (1 + 2 * len(layout.rows)) * width
    shared = (width, layout.header_width), (width, pooled), square, square, (1, width)
    shapes = dict(zip(_SHARED_LAYERS, shared, strict=True))
    for kind in layout.rows:
        own: Sequence[tuple[int, int]] = (
            (width, kind.width),
            square,
            square,
            (len(kind.verbs), width),
        )
        for layer, shape in zip(_LAYERS_OF_A_KIND, own if kind.verbs else own[:2], strict=False):
            shapes[_name(kind, layer)] = shape
    return shapes


def _check_fit(weights: Arrays, shapes: dict[str, tuple[int, int]], width: int) -> None:
    wanted: dict[str, tuple[int, ...]] = {f"{name}.weight": shape for name, shape in shapes.items()}
    wanted |= {f"{name}.bias": shape[:1] for name, shape in shapes.items()}
    for name in sorted(wanted.keys() | weights.keys()):
        found = weights.get(name)
        if found is None or (found.shape, found.dtype) != (wanted.get(name), np.dtype(np.float32)):
            raise MisfitError(
                f"the weights do not fit the network rows of width {width}: "
                f"they differ in {name!r:.80}"
            )


def _block(name: str, weights: Arrays, width: int) -> Vector:
    """A hidden layer is its bias, and then a line for each input.

    A last layer has two lines for each output: its weights, and its bias over and over.
    """
    weight, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
    if name.endswith(("score", "value.2")):
        return np.hstack([weight, bias[:, None].repeat(width, axis=1)]).reshape(-1, width)
    return np.vstack([bias, weight.T])


@_quick_kernel
def _layer(
    matrix: Vector, start: int, inputs: Vector, base: Vector, out: Vector, used: Ints
) -> None:
    """`out = base + layer(inputs)`. `used` is room for the numbers of the inputs that are not 0."""
    count = 0
    for n in range(len(inputs)):
        used[count] = n
        count += inputs[n] != 0
    for unit in range(len(out)):
        out[unit] = base[unit] + matrix[start, unit]
    first, whole = start + 1, count - count % 4
    for n in range(0, whole, 4):
        a, b, c, d = used[n], used[n + 1], used[n + 2], used[n + 3]
        p, q, r, s = inputs[a], inputs[b], inputs[c], inputs[d]
        for unit in range(len(out)):
            out[unit] += (
                p * matrix[first + a, unit]
                + q * matrix[first + b, unit]
                + r * matrix[first + c, unit]
                + s * matrix[first + d, unit]
            )
    for n in range(whole, count):
        a, p = used[n], inputs[used[n]]
        for unit in range(len(out)):
            out[unit] += p * matrix[first + a, unit]


@_quick_kernel
def _relu(values: Vector) -> None:
    for unit in range(len(values)):
        values[unit] = max(values[unit], np.float32(0))


@_quick_kernel
def _output(matrix: Vector, start: int, number: int, hidden: Vector) -> float:
    line = start + 2 * number
    total: float = matrix[line + 1, 0]
    for unit in range(len(hidden)):
        total += matrix[line, unit] * hidden[unit]
    return total


@_quick_kernel
def _forward(
    matrix: Vector,
    shared: Ints,
    kinds: Ints,
    vectors: Vector,
    masks: NDArray[np.int8],
    logits: Vector,
    values: Vector,
) -> None:
    width, most_rows = matrix.shape[1], 0
    for number in range(len(kinds)):
        most_rows = max(most_rows, kinds[number, _COUNT])
    used, room = np.empty(len(matrix), np.intp), np.empty((5, width), np.float32)
    zero, header, hidden, summary, context = room[0], room[1], room[2], room[3], room[4]
    for unit in range(width):
        zero[unit] = 0
    pooled = np.empty((1 + 2 * len(kinds), width), np.float32)
    embedded = np.empty((len(kinds), most_rows, width), np.float32)
    for sample in range(len(vectors)):
        vector, mask = vectors[sample], masks[sample]
        _layer(matrix, shared[0], vector[: kinds[0, _START]], zero, header, used)
        for line in range(len(pooled)):
            for unit in range(width):
                pooled[line, unit] = 0 if line else max(header[unit], 0)
        for number in range(len(kinds)):
            kind, present = kinds[number], 0
            mean, most = pooled[1 + 2 * number], pooled[2 + 2 * number]
            for row in range(kind[_COUNT]):
                at = kind[_START] + row * kind[_FIELDS]
                if vector[at] != 0:
                    own, present = embedded[number, row], present + 1
                    _layer(
                        matrix, kind[_READ], vector[at : at + kind[_FIELDS]], header, hidden, used
                    )
                    _relu(hidden)
                    _layer(matrix, kind[_EMBED], hidden, zero, own, used)
                    _relu(own)
                    for unit in range(width):
                        mean[unit] += own[unit]
                        most[unit] = max(most[unit], own[unit])
            for unit in range(width):
                mean[unit] /= max(present, 1)
        _layer(matrix, shared[1], pooled.reshape(-1), zero, summary, used)
        _relu(summary)
        _layer(matrix, shared[2], summary, zero, context, used)
        _layer(matrix, shared[3], summary, zero, hidden, used)
        _relu(hidden)
        values[sample] = _output(matrix, shared[4], 0, hidden)
        for number in range(len(kinds)):
            kind = kinds[number]
            for row in range(kind[_COUNT]):
                judged, present = False, vector[kind[_START] + row * kind[_FIELDS]] != 0
                for verb in range(kind[_VERBS] if present else 0):
                    action = kind[_FIRST_ACTION] + verb * kind[_COUNT] + row
                    if mask[action]:
                        if not judged:
                            _layer(
                                matrix, kind[_JUDGE], embedded[number, row], context, hidden, used
                            )
                            _relu(hidden)
                            judged = True
                        logits[sample, action] = _output(matrix, kind[_SCORE], verb, hidden)
