"""What loses the game although nothing fell."""

import math

import numpy as np

from teeter.envs.arrays import Bools, Ints, Record, Records
from teeter.envs.compiled import kernel
from teeter.envs.games.domino_tower.options import MAX_STICKS
from teeter.envs.games.domino_tower.pieces import roof
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.loads import Joints, joints_of
from teeter.envs.geometry.points import Point, dot, length, minus, plus, times
from teeter.envs.geometry.solids import centre, own_axis
from teeter.envs.geometry.structure import Structure, Supports

# A turn may move this many sticks besides the one in hand.
MAX_MOVED = 2
# A stick has moved if it went further than this (m), or turned by more than this (radians).
MOVED, TURNED = 0.003, math.radians(5)
# Stands in for the row of a block that no longer counts.
_GONE = -1


def on_the_roof(supports: Supports, storeys: int) -> list[BlockId]:
    top = roof(storeys - 1)
    return [b for b, below in supports.items() if b < MAX_STICKS and not below.isdisjoint(top)]


def moved(
    before: Structure, carriers: Supports, after: Structure, in_hand: BlockId | None
) -> set[BlockId]:
    """The sticks that have moved against everything that carried them. A rider has not.

    Only blocks that are in both structures count, and not the one in hand. A stick with no carrier
    left among them is measured against the table.
    """
    if before is after:
        return set()
    now = [after.row(b) if b != in_hand and b in after else _GONE for b in before.ids.tolist()]
    joints = before.derived(joints_of, carriers)
    found = _moved(before.solids, joints, after.solids, np.array(now, np.intp))
    return {block for block in before.ids[found].tolist() if block < MAX_STICKS}


@kernel
def _moved(before: Records, joints: Joints, after: Records, now: Ints) -> Bools:
    found = np.zeros(len(before), np.bool_)
    for row in range(len(before)):
        if now[row] == _GONE:
            continue
        was, is_now, carriers, stayed = before[row], after[now[row]], 0, False
        for below in joints.below[joints.first[row] : joints.first[row + 1]]:
            if now[below] != _GONE:
                carriers += 1
                stayed |= _stayed(was, is_now, before[below], after[now[below]])
        if not carriers:  # A block that is taken to have kept its pose stands in for the table.
            stayed = _stayed(was, is_now, was, was)
        found[row] = not stayed
    return found


@kernel
def _stayed(was: Record, now: Record, carrier_was: Record, carrier_now: Record) -> bool:
    """Whether a block is where it would be, had it been fixed to its carrier."""
    arm = _carried(minus(centre(was), centre(carrier_was)), carrier_was, carrier_now)
    slip, trace = minus(centre(now), plus(centre(carrier_now), arm)), 0.0
    for axis in range(3):
        trace += dot(own_axis(now, axis), _carried(own_axis(was, axis), carrier_was, carrier_now))
    return length(slip) <= MOVED and (trace - 1) / 2 >= math.cos(TURNED)


@kernel
def _carried(vector: Point, was: Record, now: Record) -> Point:
    """A vector, turned as a block has turned."""
    turned = 0.0, 0.0, 0.0
    for axis in range(3):
        turned = plus(turned, times(own_axis(now, axis), dot(vector, own_axis(was, axis))))
    return turned
