"""Names for the array types that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]
Vector = NDArray[np.float32]
Pixels = NDArray[np.uint8]
Records = NDArray[Any]  # A structured array with a column for each field.
Record = Any  # One of its rows. Compiled code reads and writes the fields as attributes.
Arrays = dict[str, NDArray[Any]]  # By name, as a file of weights holds them.
