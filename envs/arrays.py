"""Names for the array types that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]
Vector = NDArray[np.float32]
Pixels = NDArray[np.uint8]
Arrays = dict[str, NDArray[Any]]  # By name, as a file of weights holds them.
