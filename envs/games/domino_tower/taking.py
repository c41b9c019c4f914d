"""The ways in which a stick can be taken out."""

from collections.abc import Iterable

from teeter.envs.arrays import Floats, Records
from teeter.envs.compiled import kernel
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.clearance import UP, passage
from teeter.envs.geometry.points import point
from teeter.envs.geometry.structure import Structure, Supports

LIFT = "lift"
PULLS = {"pull_forward": 1, "pull_back": -1}
# m. A stick is out once it is this far past all that it touched.
CLEAR = 0.005
# m. Blocks this near each other touch.
_TOUCH = 5e-4
# m. A neighbour that reaches over a stick by less than this does not keep it from being lifted.
_GRAZE = 1e-4


def liftable(structure: Structure, supports: Supports, sticks: Iterable[BlockId]) -> list[BlockId]:
    """Any stick can be pulled, wisely or not. One with nothing above it can also be lifted."""
    loaded = frozenset[BlockId]().union(*supports.values())
    bare = (stick for stick in sticks if stick not in loaded)
    return [stick for stick in bare if not _is_overhung(structure.solids, structure.row(stick))]


def path_out(structure: Structure, stick: BlockId, way: str) -> tuple[Floats, float]:
    """The direction in which the hand takes a stick, and how far."""
    row = structure.row(stick)
    direction = UP if way == LIFT else PULLS[way] * structure.lengthwise[row]
    return direction, _past_all_that_it_touches(structure.solids, row, direction) + CLEAR


@kernel
def _is_overhung(solids: Records, row: int) -> bool:
    for other, block in enumerate(solids):
        if other != row and passage(solids[row], block, (0.0, 0.0, 1.0), _GRAZE)[1] > _TOUCH:
            return True
    return False


@kernel
def _past_all_that_it_touches(solids: Records, row: int, direction: Floats) -> float:
    distance = 0.0
    for other, block in enumerate(solids):
        enter, leave = passage(solids[row], block, point(direction), -_TOUCH)
        if other != row and enter <= 0:
            distance = max(distance, leave)
    return distance
