"""The network `rows` for the kernels that play and train it.

Its layers are so small that torch spends longer on calls and on passes through memory than on
arithmetic. The kernels need no torch and no threads, and give an observation the same bits in any
batch.
"""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from numba.extending import is_jitted
from numpy.typing import NDArray

from teeter.agents.networks import row_kernels
from teeter.agents.networks.architecture import Architecture, MisfitError
from teeter.agents.networks.lines import WIDTH
from teeter.envs.arrays import Arrays, Ints, Vector
from teeter.envs.errors import InputError
from teeter.envs.spaces.layout import Layout

# Bytes. A line that starts between two of the cache's takes longer to load.
_ALIGNMENT = 64


def is_compiled(architecture: Architecture) -> bool:
    """A wider network is left to torch. So is any while numba is off, since lines need it."""
    return (
        architecture.name == "rows"
        and architecture.width <= WIDTH
        and is_jitted(row_kernels.forward)
    )


def blank_lines(count: int) -> Vector:
    room = np.zeros(count * WIDTH + _ALIGNMENT, np.float32)
    first = -room.ctypes.data % _ALIGNMENT // room.itemsize
    return room[first : first + count * WIDTH].reshape(count, WIDTH)


class Packing:
    """Where each weight lies in the kernels' matrix. That is the same for all options of a game.

    Attributes:
        places: For each array of weights, the place of each of its numbers in the flat matrix.
        scoring: For each kind of row, the lines of the layers that score it. They come last.
    """

    def __init__(self, layout: Layout, width: int) -> None:
        self.places: dict[str, Ints] = {}
        self.lines, self._width = 0, width
        self.shared = np.array(
            [
                self._hidden("header", fields=layout.header_width),
                self._hidden("summary", parts=1 + 2 * len(layout.rows)),
                self._hidden("context"),
                self._hidden("value.0"),
                self._last("value.2", 1),
            ]
        )
        kinds, start, names = [], layout.header_width, []
        for kind in layout.rows:
            names.append(name := f"kinds.{kind.name}_rows")
            first = layout.action(kind.verbs[0].name) if kind.verbs and kind.count else 0
            layers = self._hidden(f"{name}.read", kind.width), self._hidden(f"{name}.embed")
            kinds.append([start, kind.count, kind.width, len(kind.verbs), first, *layers])
            start += kind.count * kind.width
        self.scoring: list[slice] = []
        for name, kind, entry in zip(names, layout.rows, kinds, strict=True):
            first, verbs = self.lines, len(kind.verbs)
            scorers = (
                (self._hidden(f"{name}.judge"), self._last(f"{name}.score", verbs))
                if verbs
                else (0, 0)
            )
            entry += scorers
            self.scoring.append(slice(first, self.lines))
        self.kinds = np.array(kinds)

    def pack(self, weights: Mapping[str, Vector]) -> Vector:
        matrix = blank_lines(self.lines)
        for name in sorted(self.places.keys() | weights.keys()):
            places, found = self.places.get(name), weights.get(name)
            if (
                places is None
                or found is None
                or (found.shape, found.dtype) != (places.shape, matrix.dtype)
            ):
                raise MisfitError(
                    f"the weights do not fit the network rows of width {self._width}: "
                    f"they differ in {name!r:.80}"
                )
            matrix.reshape(-1)[places] = found
        return matrix

    def _hidden(self, name: str, fields: int = 0, parts: int = 1) -> int:
        """Add a layer whose inputs are fields, or else some lines, and say where it starts."""
        first, units = self.lines, np.arange(self._width)
        inputs = (
            np.arange(fields) if fields else (WIDTH * np.arange(parts)[:, None] + units).ravel()
        )
        self.places[f"{name}.bias"] = WIDTH * first + units
        self.places[f"{name}.weight"] = WIDTH * (first + 1 + inputs) + units[:, None]
        self.lines += 1 + (fields or parts * WIDTH)
        return first

    def _last(self, name: str, outputs: int) -> int:
        first = self.lines
        starts = WIDTH * (first + 2 * np.arange(outputs))
        self.places[f"{name}.weight"] = starts[:, None] + np.arange(self._width)
        self.places[f"{name}.bias"] = starts + WIDTH
        self.lines += 2 * outputs
        return first


packing_for = lru_cache(maxsize=8)(Packing)


class CompiledRows:
    def __init__(self, layout: Layout, width: int, weights: Arrays) -> None:
        self._sizes, self.packing = (layout.size, layout.action_count), packing_for(layout, width)
        self.matrix = self.packing.pack(weights)

    def __call__(
        self, vectors: Vector, masks: NDArray[np.int8], *pixels: object
    ) -> tuple[Vector, Vector]:
        return self.forward(vectors, masks)[:2]

    def forward(
        self, vectors: Vector, masks: NDArray[np.int8]
    ) -> tuple[Vector, Vector, row_kernels.Tape]:
        """Logits, of which only those of legal actions mean anything, and values."""
        if (found := (*vectors.shape[1:], *masks.shape[1:])) != self._sizes:
            raise InputError(
                f"an observation and its mask here have the sizes {self._sizes}, not {found}"
            )
        logits, values = np.zeros(masks.shape, np.float32), np.zeros(len(masks), np.float32)
        network = self.matrix, self.packing.shared, self.packing.kinds
        return logits, values, row_kernels.forward(*network, vectors, masks, logits, values)

    def backward(
        self, vectors: Vector, tape: row_kernels.Tape, d_logits: Vector, d_values: Vector
    ) -> Vector:
        """The gradient of the matrix, from those of what `forward` gave."""
        network = self.matrix, self.packing.shared, self.packing.kinds
        d_matrix = blank_lines(len(self.matrix))
        row_kernels.backward(*network, vectors, tape, d_logits, d_values, d_matrix)
        return d_matrix
