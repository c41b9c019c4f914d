"""When a block has fallen."""

import math

import numpy as np
from numba import njit

from teeter.envs.arrays import Bools, Floats
from teeter.envs.geometry.points import dot, point
from teeter.envs.geometry.structure import Structure

# Radians. A block whose resting face is further off level than this leans.
MAX_LEAN = math.radians(5)
# m. A corner this near the table touches it.
TOUCHING = 1e-4
# m. A block whose lowest corner was this low was standing on the table, and may go on doing so.
ON_TABLE = 5e-4


def fallen(before: Structure, after: Structure) -> Bools:
    """Which blocks dropped by half their smallest side, lean, or came to touch the table."""
    was = before.pose, before.rotation, before.up, before.lowest
    return _fallen(before.size, *was, after.pose, after.rotation, after.lowest)


@njit(cache=True)
def _fallen(
    size: Floats,
    pose: Floats,
    rotation: Floats,
    up: Floats,
    lowest: Floats,
    pose_now: Floats,
    rotation_now: Floats,
    lowest_now: Floats,
) -> Bools:
    result, upright = np.empty(len(size), np.bool_), math.cos(MAX_LEAN)
    for row in range(len(size)):
        # No game has a block that leans to begin with, but `stands` may: it is held to that lean.
        level = point(up[row]) if up[row, 2] < upright else (0.0, 0.0, 1.0)
        cosine = 0.0
        for axis in range(3):
            of_resting_face = dot(point(up[row]), point(rotation[row, :, axis]))
            cosine += of_resting_face * dot(level, point(rotation_now[row, :, axis]))
        dropped = pose[row, 2] - pose_now[row, 2] > min(point(size[row])) / 2
        grounded = lowest_now[row] < TOUCHING and lowest[row] > ON_TABLE
        result[row] = dropped or cosine < upright or grounded
    return result
