"""What a person can tell of a move beforehand: the hints' margins, with the hand's miss added.

Nothing here simulates, or reads what players cannot see.
"""

import math
from collections.abc import Callable, Mapping, Sequence, Set
from typing import NamedTuple

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.geometry.balance import Balance
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.clearance import sweep
from teeter.envs.geometry.footprints import EYE, all_by_eye
from teeter.envs.geometry.landing import SAME_HEIGHT
from teeter.envs.geometry.nudging import NUDGE, nudge_direction
from teeter.envs.geometry.structure import Structure, Supports
from teeter.envs.render.guide import Outlook, sentence

# Radians. A stack sways this much as it takes a block, and this much as it is nudged.
SWAY, JOLT = 0.004, 0.02
# The risk of what the estimate cannot follow, such as a collision.
A_GAMBLE = 0.5


class Joint(NamedTuple):
    name: str  # Of what would tip there.
    blocks: Sequence[BlockId] = ()  # Whose undersides it is. With none, the piece in hand's.


def weakest(
    joints: Sequence[Joint], margins: Floats, misses: Floats | float, sways: Floats | float
) -> Outlook:
    """The joint that is likeliest to give. One whose margin is infinite has no part in the move.

    `misses` is the spread that the hand's error gives each margin, and `sways` what it loses for a
    moment.
    """
    if not np.isfinite(margins).any():
        return Outlook()
    margins = all_by_eye(margins)
    scores = (margins - sways) / np.hypot(misses, EYE)
    worst = int(scores.argmin())
    (name, blocks), margin = joints[worst], float(margins[worst])
    outlook = Outlook(math.erfc(scores[worst] / math.sqrt(2)) / 2, "", margin, blocks)
    room = f"{abs(margin) * 1000:g} mm"
    if margin < 0:
        words = f"{name} would tip: the weight would bear {room} outside its footing."
    elif outlook.is_risky:
        words = f"{name} may tip: it would have {f'only {room}' if margin else 'nothing'} to spare."
    else:
        words = f"{name} would have {room} to spare, and that is the weakest joint."
    return outlook._replace(words=sentence(words))


def worst(*outlooks: Outlook) -> Outlook:
    return max(outlooks, key=lambda outlook: outlook.risk)


def numbered(structure: Structure, noun: str) -> list[Joint]:
    """The joint under each block."""
    return [Joint(f"{noun} {block}", [block]) for block in structure.ids.tolist()]


def bumps(
    moving: Structure, others: Structure, direction: Floats, distance: float, berth: float
) -> bool:
    """Whether any of these blocks would come within `berth` of another on its level way."""
    apart = np.linalg.norm(moving.position[:, None] - others.position, axis=2)
    radii = [np.linalg.norm(each.half, axis=1) for each in (moving, others)]
    is_near = apart < radii[0][:, None] + radii[1] + distance
    is_near &= np.abs(moving.position[:, 2:] - others.position[:, 2]) < (
        moving.half[:, 2:] + others.half[:, 2] - SAME_HEIGHT
    )
    for row in is_near.any(axis=1).nonzero()[0]:
        piece, near = moving.where(np.array([row])), others.where(is_near[row])
        enter, leave = sweep(piece, near, direction, -berth)
        if ((enter < distance) & (leave > 0)).any():
            return True
    return False


def nudging(
    structure: Structure,
    supports: Supports,
    block: BlockId,
    verb: str,
    balance_of: Callable[[Structure], Balance],
    noun: str,
) -> Outlook:
    """The block takes its riders along, and they rock with all that is under it.

    `balance_of` weighs the first rows of a structure, or all of them.
    """
    party, under = _reached(block, structure.derived(_above, supports)), _reached(block, supports)
    if any(not supports[rider] <= party for rider in party - {block}):
        return Outlook(A_GAMBLE, f"A {noun} on it also rests on another, and may be torn off.")
    direction, moving = nudge_direction(structure, block, verb), structure.only(party)
    if bumps(moving, structure.without(party), direction, NUDGE, -EYE):
        return Outlook(A_GAMBLE, f"It would be pushed into another {noun}.")
    balance = balance_of(structure.plus(moving.shifted(direction * NUDGE)))
    count = len(balance.loads)
    margins = np.where(structure.among(party | under)[:count], balance.margins, np.inf)
    sways = JOLT * (moving.top.max() - structure.bottom[:count]) / 2
    return weakest(numbered(structure, noun), margins, 0, sways)


def _above(structure: Structure, supports: Supports) -> Supports:
    return {low: frozenset(b for b in supports if low in supports[b]) for low in supports}


def _reached(start: BlockId, next_to: Mapping[BlockId, Set[BlockId]]) -> set[BlockId]:
    found, waiting = {start}, [start]
    while waiting:
        new = next_to.get(waiting.pop(), set()) - found
        found |= new
        waiting += new
    return found
