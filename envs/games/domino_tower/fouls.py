"""What loses the game although nothing fell."""

import math

import numpy as np

from teeter.envs.games.domino_tower.options import MAX_STICKS
from teeter.envs.games.domino_tower.pieces import roof
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.structure import Structure, Supports

# A turn may move this many sticks besides the one in hand.
MAX_MOVED = 2
# A stick has moved if it went further than this (m), or turned by more than this (radians).
MOVED, TURNED = 0.003, math.radians(5)


def on_the_roof(supports: Supports, storeys: int) -> list[BlockId]:
    top = roof(storeys - 1)
    return [b for b, below in supports.items() if b < MAX_STICKS and not below.isdisjoint(top)]


def moved(before: Structure, carriers: Supports, after: Structure) -> set[BlockId]:
    """The sticks that have moved against everything that carried them. A rider has not.

    Only blocks that are in both structures count. A stick with no carrier left among them is
    measured against the table.
    """
    both = set(before.ids.tolist()).intersection(after.ids.tolist())
    before, after = before.only(both), after.only(both)
    if np.abs(after.pose - before.pose).max(initial=0) < MOVED / 100:
        return set()
    turn = after.rotation @ before.rotation.transpose(0, 2, 1)
    shift = after.position - (turn @ before.position[..., None])[..., 0]

    def stayed(row: int, carrier: int | None) -> bool:
        with_turn, with_shift = (
            (np.eye(3), 0) if carrier is None else (turn[carrier], shift[carrier])
        )
        slip = after.position[row] - (with_turn @ before.position[row] + with_shift)
        cosine = ((turn[row] * with_turn).sum() - 1) / 2
        return bool(np.linalg.norm(slip) <= MOVED and cosine >= math.cos(TURNED))

    def has_moved(stick: BlockId) -> bool:
        rows: list[int | None] = [before.row(b) for b in carriers.get(stick, ()) if b in both]
        return not any(stayed(before.row(stick), carrier) for carrier in rows or [None])

    return {block for block in both if block < MAX_STICKS and has_moved(block)}
