"""When a block has fallen."""

import math

import numpy as np

from teeter.envs.core.arrays import Bools
from teeter.envs.core.clearance import UP
from teeter.envs.core.structure import Structure

# Radians. A block whose resting face is further off level than this leans.
MAX_LEAN = math.radians(5)
# m. A corner this near the table touches it.
TOUCHING = 1e-4
# m. A block whose lowest corner was this low was standing on the table, and may go on doing so.
ON_TABLE = 5e-4


def fallen(before: Structure, after: Structure) -> Bools:
    """Which blocks dropped by half their smallest side, lean, or came to touch the table."""
    dropped = before.position[:, 2] - after.position[:, 2] > before.size.min(axis=1) / 2
    resting_face = np.einsum("ni,nij->nj", before.up, before.rotation)
    up = np.einsum("nij,nj->ni", after.rotation, resting_face)
    # No game has a block that leans to begin with, but `stands` may: it is held to that lean.
    level = np.where(before.up[:, 2:] < math.cos(MAX_LEAN), before.up, UP)
    leaning = (up * level).sum(axis=1) < math.cos(MAX_LEAN)
    grounded = (after.lowest < TOUCHING) & (before.lowest > ON_TABLE)
    result: Bools = dropped | leaning | grounded
    return result
