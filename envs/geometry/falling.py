"""When a block has fallen."""

import math

import numpy as np

from teeter.envs.arrays import Bools, Record, Records
from teeter.envs.compiled import kernel, part
from teeter.envs.geometry.points import dot, point
from teeter.envs.geometry.solids import own_axis
from teeter.envs.geometry.structure import Structure

# Radians. A block whose resting face is further off level than this leans.
MAX_LEAN = math.radians(5)
# m. A corner this near the table touches it.
TOUCHING = 1e-4
# m. A block whose lowest corner was this low was standing on the table, and may go on doing so.
ON_TABLE = 5e-4
# A stack may sag by this share of its height, which for a thin block is more than half its side.
SAG = 0.005


def fallen(before: Structure, after: Structure) -> Bools:
    """Which blocks dropped by half their smallest side, lean, or came to touch the table."""
    return _fallen(before.solids, after.solids)


@kernel
def _fallen(before: Records, after: Records) -> Bools:
    result, upright = np.empty(len(before), np.bool_), math.cos(MAX_LEAN)
    for row in range(len(before)):
        was, now = before[row], after[row]
        # No game has a block that leans to begin with, but `stands` may: it is held to that lean.
        level = point(was.up) if was.up[2] < upright else (0.0, 0.0, 1.0)
        cosine = 0.0
        for axis in range(3):
            of_resting_face = dot(point(was.up), own_axis(was, axis))
            cosine += of_resting_face * dot(level, own_axis(now, axis))
        if was.cylinder and abs(was.rotation[2, 2]) < upright:  # A log may roll, but not tip.
            cosine = math.cos(_slope(now) - _slope(was))
        may_drop = max(min(point(was.size)) / 2, SAG * was.position[2])
        dropped = was.position[2] - now.position[2] > may_drop
        grounded = now.lowest < TOUCHING and was.lowest > ON_TABLE
        result[row] = dropped or cosine < upright or grounded
    return result


@part
def _slope(log: Record) -> float:
    x, y, z = own_axis(log, 2)
    return math.atan2(z, math.hypot(x, y))
