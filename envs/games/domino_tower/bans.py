"""Where the rules forbid a stick to go, although it would fit."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from teeter.envs.arrays import Bools, Records
from teeter.envs.compiled import kernel
from teeter.envs.games.domino_tower.options import DominoTowerOptions
from teeter.envs.games.domino_tower.pieces import STICK_WIDTH, is_post, is_stick
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.contacts import contacts
from teeter.envs.geometry.landing import SAME_HEIGHT
from teeter.envs.geometry.points import Point, length, minus
from teeter.envs.geometry.structure import Structure, Supports

# Radians. Lying sticks, and arches, must cross at more than this.
MIN_CROSSING = math.radians(60)
# m. How far a stick that was taken out must go: a stick's width, less what the eye cannot tell,
# so that one layer up is always enough.
ELSEWHERE = STICK_WIDTH - SAME_HEIGHT / 3


@dataclass(frozen=True)
class Origin:
    """Where the stick in hand was taken from."""

    position: Point
    upright: bool
    supports: frozenset[BlockId]

    @staticmethod
    def of(structure: Structure, stick: BlockId) -> "Origin":
        row = structure.row(stick)
        position, heading = structure.position[row], float(structure.heading[row])
        # By sight, as for a spot, so that a support which bore nothing is not a new one later.
        rests_on = contacts(structure, position[None], heading, structure.half[row])[0][0]
        supports = frozenset(structure.ids[rests_on].tolist())
        return Origin(tuple(position.tolist()), bool(is_post(structure)[row]), supports)


class Bans(NamedTuple):
    """All that the bans depend on, by row of the structure."""

    is_stick: Bools
    is_post: Bools
    lintels: Bools  # [i, j]: i is a post, and an arch on it must cross the lintel j.
    taken: bool  # Whether the stick in hand has an origin. If not, the rest is not read.
    must_rise: bool
    origin: Point
    was_upright: bool
    was_on: Bools


def bans_on(
    structure: Structure, options: DominoTowerOptions, supports: Supports, origin: Origin | None
) -> Bans:
    posts, lintels = is_post(structure), np.zeros((len(structure), len(structure)), bool)
    if options.limit_arches:
        upright = set(structure.ids[posts].tolist())
        for post in upright:
            for lintel in _lintels_under(structure, supports, upright, post):
                lintels[structure.row(post), structure.row(lintel)] = True
    was = origin or Origin((0.0, 0.0, 0.0), False, frozenset())
    history = was.position, was.upright, structure.among(was.supports)
    return Bans(is_stick(structure), posts, lintels, bool(origin), options.must_rise, *history)


def cross(first: float, second: float) -> bool:
    """Whether two headings cross at more than 60 degrees."""
    return abs(math.cos(first - second)) < math.cos(MIN_CROSSING) - 1e-12


_cross = kernel(cross)


@kernel
def may_rest_on(
    solids: Records, bans: Bans, rests_on: Bools, heading: float, upright: bool
) -> bool:
    """Whether a stick may have these supports.

    Only the floor of a tunnel may bear a stick, and only one that was pushed through. A lying
    stick crosses those that it lies on, and an arch crosses the arches that it stands on.
    """
    posts, along_an_arch = 0, False
    for row in range(len(solids)):
        if not rests_on[row]:
            continue
        if not bans.is_stick[row]:
            return False
        if upright:
            continue
        if bans.is_post[row]:
            posts += 1
            for lintel in range(len(solids)):
                if bans.lintels[row, lintel] and not _cross(solids[lintel].heading, heading):
                    along_an_arch = True
        elif not _cross(solids[row].heading, heading):
            return False
    return not (posts >= 2 and along_an_arch)


@kernel
def high_enough(bans: Bans, height: float) -> bool:
    """Whether a centre at this height satisfies `must_rise`, where that applies."""
    return not (bans.taken and bans.must_rise) or height - bans.origin[2] >= ELSEWHERE


@kernel
def is_new(bans: Bans, rests_on: Bools, at: Point, upright: bool) -> bool:
    """A stick that was taken out must rise or, without that rule, go elsewhere.

    Elsewhere is on another support, in another posture, or a stick's width away.
    """
    if bans.must_rise or not bans.taken:
        return high_enough(bans, at[2])
    for row in range(len(rests_on)):
        if rests_on[row] and not bans.was_on[row]:
            return True
    return upright != bans.was_upright or length(minus(at, bans.origin)) >= ELSEWHERE


def _lintels_under(
    structure: Structure, supports: Supports, posts: set[BlockId], stick: BlockId
) -> set[BlockId]:
    """The top of the first arch on each way down from a stick, whatever lies between."""
    lintels, seen, waiting = set(), {stick}, [stick]
    while waiting:
        for below in supports.get(waiting.pop(), frozenset()) - seen:
            seen.add(below)
            if below not in structure:
                continue
            if below not in posts and len(supports.get(below, frozenset()) & posts) >= 2:
                lintels.add(below)
            else:
                waiting.append(below)
    return lintels
