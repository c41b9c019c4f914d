"""The ways in which a stick can be taken out."""

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.clearance import UP, sweep
from teeter.envs.geometry.structure import Structure, Supports

LIFT = "lift"
PULLS = {"pull_forward": 1, "pull_back": -1}
# m. A stick is out once it is this far past all that it touched.
CLEAR = 0.005
# m. Blocks this near each other touch.
_TOUCH = 5e-4
# m. A neighbour that reaches over a stick by less than this does not keep it from being lifted.
_GRAZE = 1e-4


def ways_out(structure: Structure, supports: Supports, stick: BlockId) -> list[str]:
    """Any stick can be pulled, wisely or not. One with nothing above it can also be lifted."""
    if any(stick in below for below in supports.values()):
        return list(PULLS)
    own = structure.among([stick])
    _, leave = sweep(structure.where(own), structure, UP, _GRAZE)
    return list(PULLS) if (leave[~own] > _TOUCH).any() else [LIFT, *PULLS]


def path_out(structure: Structure, stick: BlockId, way: str) -> tuple[Floats, float]:
    """The direction in which the hand takes a stick, and how far."""
    direction = UP if way == LIFT else PULLS[way] * structure.lengthwise[structure.row(stick)]
    own = structure.among([stick])
    enter, leave = sweep(structure.where(own), structure.where(~own), direction, -_TOUCH)
    return direction, float(np.max(leave[enter <= 0], initial=0)) + CLEAR
