"""What the forces in the contacts say: what rests on what, and how hard each block is held."""

import numpy as np

from teeter.envs.arrays import Floats, Ints
from teeter.envs.compiled import kernel
from teeter.envs.geometry.block import TABLE, BlockId
from teeter.envs.geometry.structure import Supports

# Cosine. A contact whose normal is this near the vertical is one block resting on another.
LEVEL = 0.7


def supports_and_resistance(
    blocks: Ints, contacts: Floats, forces: Floats, friction: float
) -> tuple[Supports, dict[BlockId, float]]:
    """Each block's supports, and the force in newtons that would slide it."""
    ids = blocks.tolist()
    resistance, lower, ends = _bearing(blocks, contacts, forces, friction)
    below, cuts = lower.tolist(), ends.tolist()
    supports = {block: frozenset(below[cuts[i] : cuts[i + 1]]) for i, block in enumerate(ids)}
    return supports, dict(zip(ids, resistance.tolist(), strict=True))


@kernel
def _bearing(
    ids: Ints, contacts: Floats, forces: Floats, friction: float
) -> tuple[Floats, Ints, Ints]:
    """The resistances, all the blocks' supports one after another, and where each block's begin."""
    count = len(ids)
    squeeze, rests = np.zeros(count + 1), np.zeros((count + 1, count + 1), np.bool_)
    for c in range(len(contacts)):
        one, two, rise = int(contacts[c, 0]), int(contacts[c, 1]), contacts[c, 8]
        if forces[c] > 0 and max(one, two) <= count:  # Otherwise it is a rig's.
            squeeze[one] += forces[c]
            squeeze[two] += forces[c]
            rests[two, one] |= rise > LEVEL
            rests[one, two] |= rise < -LEVEL
    lower, ends = np.empty(len(contacts), np.intp), np.zeros(count + 1, np.intp)
    for upper in range(1, count + 1):
        ends[upper] = ends[upper - 1]
        for geom in range(count + 1):
            if rests[upper, geom]:
                lower[ends[upper]] = ids[geom - 1] if geom else TABLE
                ends[upper] += 1
        squeeze[upper] *= friction
    return squeeze[1:], lower[: ends[count]], ends
