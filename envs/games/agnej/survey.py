"""What a player can work out about a structure by eye: its columns, riders and lanes.

A block's footing is the area that it shares with its support, or for a bridge the outline around
what it shares with its legs. Weight that is added or taken away is followed down a column of single
supports, and no further.
"""

import math
from typing import NamedTuple

import numpy as np

from teeter.envs.arrays import Bools, Floats, Ints, Records
from teeter.envs.compiled import kernel
from teeter.envs.games.agnej.field import LENGTH, WAYS, WIDTH
from teeter.envs.geometry.balance import LEAST_MASS, borne, load_of, margin
from teeter.envs.geometry.footings import MAX_SIDES, on_one, on_several
from teeter.envs.geometry.footprints import Footprint, footprint, inside
from teeter.envs.geometry.loads import Joints, by_lever, share_out
from teeter.envs.geometry.points import Point, dot, minus, plus, point
from teeter.envs.geometry.solids import centre, reach

# m. The margin where there is no joint to judge: that of a block lying flat on the table.
AMPLE = WIDTH / 2
# Radians. Past this tilt riders slide, however low they are.
SLIDING_TILT = 0.38


class Survey(NamedTuple):
    """Each block's joint with what is under it. Everything is by row of the structure."""

    loads: Floats
    footings: Floats
    middles: Floats  # Of the supports.
    carries: Bools  # [i, j]: j is i, or stands on it.
    beneath: Ints  # How many blocks are in the column under it.
    support: Ints  # The first of those, if there are any.
    downward: Ints  # The rows, from the highest underside to the lowest.


@kernel
def survey_of(solids: Records, joints: Joints) -> Survey:
    count = len(solids)
    footings, middles = np.empty((count, MAX_SIDES, 4)), np.zeros((count, 2))
    beneath, support = np.zeros(count, np.intp), np.zeros(count, np.intp)
    carries = np.zeros((count, count), np.bool_)
    for row in joints.upward:
        legs = joints.below[joints.first[row] : joints.first[row + 1]]
        own, carries[row, row] = footprint(solids[row]), True
        if len(legs) > 1:
            on_several(own, solids, legs, footings[row])
        elif len(legs):
            on_one(own, footprint(solids[legs[0]]), footings, row)
            support[row], beneath[row] = legs[0], beneath[legs[0]] + 1
        else:
            on_one(own, own, footings, row)
        for k in range(2):
            middles[row, k] = 0.0 if len(legs) else own[k]
            for leg in legs:
                middles[row, k] += solids[leg].position[k] / len(legs)
    for row in joints.upward[::-1]:
        for below in joints.below[joints.first[row] : joints.first[row + 1]]:
            for rider in range(count):
                carries[below, rider] |= carries[row, rider]
    loads, downward = by_lever(solids, joints), joints.upward[::-1].copy()
    return Survey(loads, footings, middles, carries, beneath, support, downward)


@kernel
def least_margin(survey: Survey, row: int, added: Point) -> float:
    """The least margin of a block and of the column under it, with this load added to it."""
    least = AMPLE
    for _ in range(survey.beneath[row] + 1):
        load = plus(borne(survey.loads, row), added)
        least, row = min(least, margin(survey.footings, row, load, LEAST_MASS)), survey.support[row]
    return least


@kernel
def set_on(piece: Footprint, mass: float, solids: Records, rests_on: Bools, added: Floats) -> float:
    """Add a piece's weight to the loads of its supports. Gives the margin of its own joint."""
    legs, load = rests_on.nonzero()[0], load_of(mass, piece[0], piece[1])
    share_out(load, solids, legs, added)
    if len(legs) == 1:
        return inside(solids[legs[0]], piece[0], piece[1])
    footings = np.empty((1, MAX_SIDES, 4))
    on_several(piece, solids, legs, footings[0])
    return margin(footings, 0, load, LEAST_MASS)


@kernel
def least_margin_under(survey: Survey, added: Floats) -> float:
    """As `least_margin`, with a load added to each block. It uses `added` up."""
    least = AMPLE
    for row in survey.downward:
        if added[row, 0]:
            load = plus(borne(survey.loads, row), borne(added, row))
            least = min(least, margin(survey.footings, row, load, LEAST_MASS))
            for k in range(3 if survey.beneath[row] else 0):
                added[survey.support[row], k] += added[row, k]
    return least


@kernel
def riders_of(solids: Records, joints: Joints, survey: Survey) -> tuple[Ints, Ints, Floats]:
    """For each block: its riders, those that also rest on a block which would stay behind, and
    the tilt at which the first of them would tip.
    """
    count, carries = len(solids), survey.carries
    riders, shared = np.zeros(count, np.intp), np.zeros(count, np.intp)
    tilts, first_tilts = np.empty(count), np.empty(count)
    for row in range(count):
        heights = 0.0
        for rider in range(count):
            if carries[row, rider]:
                heights += solids[rider].position[2]
                riders[row] += rider != row
        room = margin(survey.footings, row, borne(survey.loads, row), LEAST_MASS)
        tilts[row] = math.atan2(room, heights / (riders[row] + 1) - solids[row].bottom)
    for row in range(count):
        first_tilts[row] = SLIDING_TILT
        for rider in range(count):
            if carries[row, rider] and rider != row:
                first_tilts[row], rests_elsewhere = min(first_tilts[row], tilts[rider]), False
                for joint in range(joints.first[rider], joints.first[rider + 1]):
                    rests_elsewhere |= not carries[row, joints.below[joint]]
                shared[row] += rests_elsewhere
    return riders, shared, first_tilts


@kernel
def in_the_way(solids: Records, party: Bools, row: int, way: int, lift: float) -> int:
    """The blocks in the lane of this one and its party, once lifted, along one of `WAYS`."""
    ahead, count = point(WAYS[way]), 0
    across, right, left = (-ahead[1], ahead[0], 0.0), np.inf, -np.inf
    for other, block in enumerate(solids):
        if party[other]:
            middle, half = dot(centre(block), across), reach(block, across)
            right, left = min(right, middle - half), max(left, middle + half)
    for other, block in enumerate(solids):
        if not party[other] and block.top > solids[row].bottom + lift:
            middle, half = dot(centre(block), across), reach(block, across)
            is_ahead = dot(minus(centre(block), centre(solids[row])), ahead) > -LENGTH / 4
            count += is_ahead and middle + half > right and middle - half < left
    return count
