"""The forward pass of `rows` as compiled code, for playing. `rows.py` defines the network.

Games ask about a few observations at a time, and torch then spends most of its time on its own
calls. This needs no torch. It only takes weights that have exactly the layers below, so a network
with another layer or head is played by torch, and a test holds the two to the same outputs.
"""

from functools import partial

import numpy as np

from teeter.envs.arrays import Arrays, Ints, Pixels, Vector
from teeter.envs.compiled import kernel, part
from teeter.envs.spaces.layout import Layout

# The columns of `kinds`: where each kind of row lies in an observation and among the actions.
_START, _COUNT, _FIELDS, _VERBS, _FIRST_ACTION = range(5)
# The order of `layers`. The last four come again for each kind of row.
_HEADER, _SUMMARY, _CONTEXT, _CRITIC, _VALUE, _READ, _EMBED, _JUDGE, _SCORE = range(9)
_RELU, _LINEAR = np.float32(0), np.float32(-np.inf)


class CompiledRows:
    def __init__(self, layout: Layout, width: int, weights: Arrays) -> None:
        """Raises `KeyError` unless these are the weights that it knows."""
        pooled = (1 + 2 * len(layout.rows)) * width
        shapes = {"header": (width, layout.header_width), "summary": (width, pooled)}
        shapes |= {"context": (width, width), "value.0": (width, width), "value.2": (1, width)}
        kinds, start = [], layout.header_width
        for rows in layout.rows:
            name, verbs = f"kinds.{rows.name}_rows", len(rows.verbs)
            shapes |= {f"{name}.read": (width, rows.width), f"{name}.embed": (width, width)}
            shapes |= {f"{name}.judge": (width * bool(verbs), width)}
            shapes |= {f"{name}.score": (verbs, width)}
            first = layout.action(rows.verbs[0].name) if verbs and rows.count else 0
            kinds.append((start, rows.count, rows.width, verbs, first))
            start += rows.count * rows.width
        known: dict[str, tuple[int, ...]] = {}
        known |= {f"{name}.weight": shape for name, shape in shapes.items() if shape[0]}
        known |= {f"{name}.bias": shape[:1] for name, shape in shapes.items() if shape[0]}
        if known != {name: a.shape for name, a in weights.items() if a.dtype == np.float32}:
            raise KeyError("these are not the layers of rows")
        # Each layer is its bias, and then its weights input by input.
        flat = [
            np.append(weights.get(f"{name}.bias", []), weights.get(f"{name}.weight", np.zeros(0)).T)
            for name in shapes
        ]
        layers = np.cumsum([0, *map(len, flat)])
        numbers = np.concatenate(flat, dtype=np.float32)
        self._forward = partial(_forward, numbers, layers, np.array(kinds), width)
        self._layout = layout

    def __call__(self, vectors: Vector, *pixels: Pixels) -> tuple[Vector, Vector]:
        assert vectors.shape[1:] == (self._layout.size,), "the kernel checks no bounds"
        logits = np.zeros((len(vectors), self._layout.action_count), np.float32)
        values = np.empty((len(vectors), 1), np.float32)
        self._forward(vectors, logits, values)
        return logits, values


@partial(part, _nrt=False, forceinline=True)
def _layer(
    numbers: Vector, at: int, inputs: Vector, given: Vector, floor: np.float32, out: Vector
) -> None:
    """`out = maximum(layer(inputs) + given, floor)`, for the layer that starts at `at`."""
    units, bias = len(out), numbers[at:]
    for unit in range(units):
        out[unit] = bias[unit] + given[unit]
    for number in range(len(inputs)):
        factor = inputs[number]
        if factor != 0:
            weights = numbers[at + (1 + number) * units :]
            for unit in range(units):
                out[unit] += factor * weights[unit]
    for unit in range(units):
        out[unit] = np.maximum(out[unit], floor)


@kernel
def _forward(
    numbers: Vector,
    layers: Ints,
    kinds: Ints,
    width: int,
    vectors: Vector,
    logits: Vector,
    values: Vector,
) -> None:
    most_rows, most_units = 1, width
    for kind in kinds:
        most_rows, most_units = max(most_rows, kind[_COUNT]), max(most_units, kind[_VERBS])
    embedded = np.empty((len(kinds), most_rows, width), np.float32)
    pooled = np.empty((1 + 2 * len(kinds)) * width, np.float32)
    own = np.empty((4, width), np.float32)
    header, summary, context, hidden = own[0], own[1], own[2], own[3]
    nothing, scores = np.zeros(most_units, np.float32), np.empty(most_units, np.float32)
    for n in range(len(vectors)):
        vector = vectors[n]
        _layer(numbers, layers[_HEADER], vector[: kinds[0, _START]], nothing, _LINEAR, header)
        pooled.fill(0)
        for unit in range(width):
            pooled[unit] = max(header[unit], _RELU)
        for k in range(len(kinds)):
            kind, used = kinds[k], 0
            mean, most = pooled[(1 + 2 * k) * width :], pooled[(2 + 2 * k) * width :]
            for row in range(kind[_COUNT]):
                at = kind[_START] + row * kind[_FIELDS]
                if vector[at]:
                    fields, result = vector[at : at + kind[_FIELDS]], embedded[k, row]
                    used += 1
                    _layer(numbers, layers[_READ + 4 * k], fields, header, _RELU, hidden)
                    _layer(numbers, layers[_EMBED + 4 * k], hidden, nothing, _RELU, result)
                    for unit in range(width):
                        mean[unit] += result[unit]
                        most[unit] = max(most[unit], result[unit])
            for unit in range(width):
                mean[unit] /= max(used, 1)
        _layer(numbers, layers[_SUMMARY], pooled, nothing, _RELU, summary)
        _layer(numbers, layers[_CONTEXT], summary, nothing, _LINEAR, context)
        _layer(numbers, layers[_CRITIC], summary, nothing, _RELU, hidden)
        _layer(numbers, layers[_VALUE], hidden, nothing, _LINEAR, values[n])
        for k in range(len(kinds)):
            kind, by_verb = kinds[k], scores[: kinds[k, _VERBS]]
            for row in range(kind[_COUNT] if len(by_verb) else 0):
                if vector[kind[_START] + row * kind[_FIELDS]]:
                    _layer(
                        numbers, layers[_JUDGE + 4 * k], embedded[k, row], context, _RELU, hidden
                    )
                    _layer(numbers, layers[_SCORE + 4 * k], hidden, nothing, _LINEAR, by_verb)
                    for verb in range(len(by_verb)):
                        logits[n, kind[_FIRST_ACTION] + verb * kind[_COUNT] + row] = by_verb[verb]
