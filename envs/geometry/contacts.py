"""Which blocks a level piece would rest on, and which are in its way."""

import math

import numpy as np
from numba import njit

from teeter.envs.arrays import Bools, Floats
from teeter.envs.geometry.landing import SAME_HEIGHT
from teeter.envs.geometry.structure import Structure

# m. A piece rests on a block if their footprints overlap by at least this much.
MIN_BEARING = 0.001
# m. A piece is slid in under a block only with this much room above it.
HEADROOM = 0.0008
# m. A block that ends this far under every spot is not looked at, however it tilts.
_FAR_BELOW = 0.01


def contacts(
    structure: Structure, position: Floats, heading: float, half: Floats, cylinder: bool = False
) -> tuple[Bools, Bools]:
    """For a level piece at each position: the blocks that it rests on, and whether it is clear."""
    s = structure
    blocks = s.pose, s.heading, s.half, s.up, s.lowest, s.cylinder
    return _contacts(np.ascontiguousarray(position, float), float(heading), half, cylinder, *blocks)


@njit(cache=True)
def _contacts(
    position: Floats,
    heading: float,
    half: Floats,
    cylinder: bool,
    poses: Floats,
    headings: Floats,
    halves: Floats,
    up: Floats,
    lowest: Floats,
    round_: Bools,
) -> tuple[Bools, Bools]:
    rests_on = np.zeros((len(position), len(poses)), np.bool_)
    clear = np.ones(len(position), np.bool_)
    my_x, my_y = math.cos(heading), math.sin(heading)
    if not len(position):
        return rests_on, clear
    low, high = position[:, 2].min() - half[2], position[:, 2].max() + half[2]
    for row in range(len(poses)):
        if lowest[row] >= high + HEADROOM or poses[row, 2] + halves[row].sum() < low - _FAR_BELOW:
            continue
        theirs, their_x, their_y = halves[row], math.cos(headings[row]), math.sin(headings[row])
        cos, sin = abs(my_x * their_x + my_y * their_y), abs(my_x * their_y - my_y * their_x)
        their_cos, their_sin = (1.0, 0.0) if round_[row] else (cos, sin)
        my_cos, my_sin = (1.0, 0.0) if cylinder else (cos, sin)
        for spot in range(len(position)):
            if lowest[row] >= position[spot, 2] + half[2] + HEADROOM:
                continue
            x, y = position[spot, 0] - poses[row, 0], position[spot, 1] - poses[row, 1]
            top = poses[row, 2] + theirs[2] - x * up[row, 0] - y * up[row, 1]
            step = top - position[spot, 2] + half[2]
            if step < -SAME_HEIGHT:
                continue
            # Footprints overlap by the least that they do along either one's sides.
            overlap = min(
                half[0] + their_cos * theirs[0] + their_sin * theirs[1] - abs(x * my_x + y * my_y),
                half[1] + their_sin * theirs[0] + their_cos * theirs[1] - abs(y * my_x - x * my_y),
                theirs[0] + my_cos * half[0] + my_sin * half[1] - abs(x * their_x + y * their_y),
                theirs[1] + my_sin * half[0] + my_cos * half[1] - abs(y * their_x - x * their_y),
            )
            if cylinder and round_[row]:
                overlap = half[0] + theirs[0] - math.hypot(x, y)
            if step <= SAME_HEIGHT:
                rests_on[spot, row] = overlap >= MIN_BEARING
            elif overlap > 0:
                clear[spot] = False
    return rests_on, clear
