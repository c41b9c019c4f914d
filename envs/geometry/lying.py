"""How blocks lie: which way is up and along, and how low they reach."""

import math

import numpy as np
from numba import njit

from teeter.envs.arrays import Bools, Floats


@njit(cache=True)
def how_they_lie(
    height: Floats, rotation: Floats, size: Floats, cylinder: Bools
) -> tuple[Floats, Floats, Floats, Floats]:
    """`Structure`'s `half`, `lengthwise`, `up` and `lowest`."""
    count = len(height)
    half, lengthwise, up = np.empty((count, 3)), np.empty((count, 3)), np.empty((count, 3))
    lowest = np.empty(count)
    for row in range(count):
        rise, edges = rotation[row, 2], size[row]
        tall = 0
        for axis in (1, 2):
            tall = axis if abs(rise[axis]) > abs(rise[tall]) else tall
        long, wide = (1, 2) if tall == 0 else (0, 3 - tall)
        if edges[wide] > edges[long]:
            long, wide = wide, long
        half[row] = edges[long] / 2, edges[wide] / 2, edges[tall] / 2
        for k in range(3):
            lengthwise[row, k] = rotation[row, k, long]
            up[row, k] = rotation[row, k, tall] * math.copysign(1, rise[tall])
        x, y, z = abs(rise[0]) * edges[0], abs(rise[1]) * edges[1], abs(rise[2]) * edges[2]
        lowest[row] = height[row] - ((math.hypot(x, y) if cylinder[row] else x + y) + z) / 2
    return half, lengthwise, up, lowest
