"""Where the rules forbid a stick to go, although it would fit."""

import math
from dataclasses import dataclass

import numpy as np

from teeter.envs.arrays import Bools, Floats
from teeter.envs.games.domino_tower.pieces import STICK_WIDTH, is_post, is_stick
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.contacts import contacts
from teeter.envs.geometry.landing import SAME_HEIGHT
from teeter.envs.geometry.placements import Posture, Spots
from teeter.envs.geometry.structure import Structure, Supports

# Radians. Lying sticks, and arches, must cross at more than this.
MIN_CROSSING = math.radians(60)
# m. How far a stick that was taken out must go: a stick's width, less what the eye cannot tell,
# so that one layer up is always enough.
ELSEWHERE = STICK_WIDTH - SAME_HEIGHT / 3


def cross(first: Floats | float, second: Floats | float) -> Bools:
    """Whether two headings cross at more than 60 degrees."""
    return np.asarray(np.abs(np.cos(np.subtract(first, second))) < math.cos(MIN_CROSSING) - 1e-12)


def on_a_domino(structure: Structure, spots: Spots) -> Bools:
    """Only the floor of a tunnel may bear a stick, and only one that was pushed through."""
    return np.asarray(spots.rests_on[:, ~is_stick(structure)].any(axis=1))


def along_a_lying_stick(structure: Structure, spots: Spots) -> Bools:
    if spots.stance.posture == Posture.ON_END:
        return np.zeros_like(spots.fits)
    parallel = is_stick(structure) & ~is_post(structure) & ~cross(structure.heading, spots.heading)
    return np.asarray(spots.rests_on[:, parallel].any(axis=1))


def along_an_arch(structure: Structure, supports: Supports, spots: Spots) -> Bools:
    """Which spots would complete an arch that stands on another without crossing it."""
    on_posts = spots.rests_on & is_post(structure)
    arch = (on_posts.sum(axis=1) >= 2) & (spots.stance.posture != Posture.ON_END)
    banned = np.zeros_like(arch)
    for row in np.flatnonzero(on_posts[arch].any(axis=0)):
        lintels = lintels_under(structure, supports, int(structure.ids[row]))
        if not all(cross(structure.heading[structure.row(b)], spots.heading) for b in lintels):
            banned |= arch & on_posts[:, row]
    return np.asarray(banned)


def lintels_under(structure: Structure, supports: Supports, stick: BlockId) -> set[BlockId]:
    """The top of the first arch on each way down from a stick, whatever lies between."""
    posts = set(structure.ids[is_post(structure)].tolist())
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


@dataclass(frozen=True)
class Origin:
    """Where the stick in hand was taken from."""

    position: Floats
    upright: bool
    supports: frozenset[BlockId]

    @staticmethod
    def of(structure: Structure, stick: BlockId) -> "Origin":
        row = structure.row(stick)
        position, heading = structure.position[row], float(structure.heading[row])
        # By sight, as for a spot, so that a support which bore nothing is not a new one later.
        rests_on = contacts(structure, position[None], heading, structure.half[row])[0][0]
        supports = frozenset(structure.ids[rests_on].tolist())
        return Origin(position, bool(is_post(structure)[row]), supports)

    def risen(self, height: Floats | float) -> Bools:
        """Whether a centre at this height would satisfy `must_rise`."""
        return np.asarray(height - self.position[2] >= ELSEWHERE)

    def elsewhere(self, structure: Structure, spots: Spots) -> Bools:
        """Which spots have another support or posture, or are a stick's width away."""
        posture = (spots.stance.posture == Posture.ON_END) != self.upright
        support = spots.rests_on[:, ~structure.among(self.supports)].any(axis=1)
        away = np.linalg.norm(spots.position - self.position, axis=1) >= ELSEWHERE
        return np.asarray(posture | support | away)
