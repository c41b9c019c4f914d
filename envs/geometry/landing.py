"""Where a hand that aims at a pose really lets go."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from teeter.envs.arrays import Bools, Floats, Record, Records
from teeter.envs.compiled import kernel
from teeter.envs.geometry import rotations
from teeter.envs.geometry.clearance import gap_between, passage
from teeter.envs.geometry.points import Point, cross, dot, length, minus, plus, point, times
from teeter.envs.geometry.solids import centre, measure, pick, radius
from teeter.envs.geometry.structure import Structure

# Radians of heading for each metre of error in x and y: one degree a millimetre.
HEADING_PER_METRE = math.radians(1) / 0.001
# m. A face within this of the aimed height is a support. A higher one is an obstacle.
SAME_HEIGHT = 0.0015
# m. The hand lets go this far above a support, and stops this far from a neighbour.
RELEASE_GAP = 5e-6
# How often a piece may be pushed from one neighbour toward another before it counts as jammed.
PUSHES = 6
# The shares of the miss's turn and shift that are tried in a tight place, in this order.
SHARES = ((1.0, 1.0), (0.5, 1.0), (0.25, 1.0), (0.0, 1.0), (0.0, 0.5), (0.0, 0.0))
_UP, _NOWHERE = (0.0, 0.0, 1.0), (0.0, 0.0, 0.0)

_product = kernel(rotations.product)


@dataclass(frozen=True)
class Miss:
    x: float = 0.0
    y: float = 0.0
    heading: float = 0.0

    @staticmethod
    def of(hand_error: float, deviations: Iterable[float]) -> "Miss":
        """From x, y and the turn, each in standard deviations."""
        x, y, turn = (hand_error * each for each in deviations)
        return Miss(x, y, turn * HEADING_PER_METRE)


def land(aim: Structure, standing: Structure, keep_clear: Structure, miss: Miss) -> Structure:
    """The aimed blocks, moved as one by the miss, clear of neighbours and just above a support."""
    shift = float(miss.x), float(miss.y), 0.0
    return aim.at(_land(aim.solids, standing.solids, keep_clear.solids, shift, float(miss.heading)))


@kernel
def _land(
    aim: Records, standing: Records, keep_clear: Records, shift: Point, turn: float
) -> Floats:
    beneath, beside = _neighbours(aim, standing, length(shift))
    held = _slide_up_to(aim, pick(standing, beside), keep_clear, shift, turn)
    _lower(held, pick(standing, beneath))
    pose = np.empty((len(held), 7))
    for row in range(len(held)):
        for k in range(7):
            pose[row, k] = held[row].position[k] if k < 3 else held[row].quaternion[k - 3]
    return pose


@kernel
def _neighbours(aim: Records, standing: Records, missed_by: float) -> tuple[Bools, Bools]:
    """Of the blocks that are near enough to touch, those beneath the aim and those beside it."""
    beneath, beside = np.zeros(len(standing), np.bool_), np.zeros(len(standing), np.bool_)
    for row, block in enumerate(standing):
        near, bottom, top = False, np.inf, -np.inf
        for piece in aim:
            touching = radius(piece) + missed_by + radius(block) + SAME_HEIGHT
            near |= length(minus(centre(block), centre(piece))) < touching
            bottom, top = min(bottom, piece.bottom), max(top, piece.top)
        # A tilt takes parts of its top face this far from its `top`.
        doubt = SAME_HEIGHT + block.bottom - block.lowest
        beneath[row] = near and block.top < bottom + doubt
        beside[row] = near and not beneath[row] and block.bottom < top - SAME_HEIGHT
    return beneath, beside


@kernel
def _slide_up_to(
    aim: Records, beside: Records, keep_clear: Records, shift: Point, turn: float
) -> Records:
    """Apply the miss, less whatever a wall stops. In a tight place, walls also square the piece."""
    pivot = _NOWHERE
    for piece in aim:
        pivot = plus(pivot, times(centre(piece), 1 / len(aim)))
    for of_turn, of_shift in SHARES:
        held = aim.copy()
        _turn(held, times(_UP, turn * of_turn), pivot)
        _shift(held, times(shift, of_shift))
        for _ in range(PUSHES):
            push = _NOWHERE
            for row in range(len(held)):
                for walls in (beside, keep_clear):
                    if push == _NOWHERE:
                        push = _way_out(aim[row], held[row], walls)
            if push == _NOWHERE:
                return held
            _shift(held, push)
    return aim.copy()


@kernel
def _way_out(aim: Record, piece: Record, walls: Records) -> Point:
    """The level push that undoes the deepest overlap, toward the side that was aimed at."""
    least, worst = 0.0, 0
    for row, wall in enumerate(walls):
        gap = gap_between(piece, wall)[0]
        if gap < least:
            least, worst = gap, row
    if least == 0:
        return _NOWHERE
    x, y, _ = gap_between(aim, walls[worst])[1]
    away = x, y, 0.0
    if dot(away, away) <= 0.25:  # It is over or under the piece, not beside it.
        return _NOWHERE
    away = times(away, 1 / length(away))
    return times(away, passage(piece, walls[worst], away, 0.0)[1] + RELEASE_GAP)


@kernel
def _lower(held: Records, beneath: Records) -> None:
    """Seat the blocks squarely on what is under them. With nothing there, they stay as aimed."""
    rise, slope = _rise(held, beneath)
    if rise < -2 * SAME_HEIGHT:
        return
    lowest = held[0]
    for piece in held:
        lowest = piece if piece.bottom < lowest.bottom else lowest
    _turn(held, cross(_UP, slope), centre(lowest))
    _shift(held, times(_UP, _rise(held, beneath)[0] + RELEASE_GAP))


@kernel
def _rise(held: Records, beneath: Records) -> tuple[float, Point]:
    """How far up the blocks must go to touch their support, and the normal of its top."""
    rise, normal = -np.inf, _UP
    for piece in held:
        rise = max(rise, -piece.lowest)
    for block in beneath:
        for piece in held:
            leave = passage(piece, block, _UP, 0.0)[1]
            if leave > rise:
                rise, normal = leave, point(block.up)
    return rise, normal


@kernel
def _shift(held: Records, offset: Point) -> None:
    for piece in held:
        for k in range(3):
            piece.position[k] += offset[k]
        measure(piece)


@kernel
def _turn(held: Records, turn: Point, pivot: Point) -> None:
    """Turn the blocks as one body about this vector through a point, by its length in radians."""
    angle = length(turn)
    if angle == 0:
        return
    cos, axis = math.cos(angle / 2), times(turn, math.sin(angle / 2) / angle)
    for piece in held:
        arm, was = minus(centre(piece), pivot), piece.quaternion
        swing = times(cross(axis, arm), 2.0)
        moved = plus(times(swing, cos), cross(axis, swing))
        turned = _product((cos, axis[0], axis[1], axis[2]), (was[0], was[1], was[2], was[3]))
        for k in range(3):
            piece.position[k] += moved[k]
        for k in range(4):
            piece.quaternion[k] = turned[k]
        measure(piece)
