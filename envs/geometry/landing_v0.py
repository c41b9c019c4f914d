"""Landing, rounded as the v0 games round it.

The simulation is chaotic, so the last bit of a pose can change how a game ends. These last bits
come from the processor's BLAS, and even depend on how many blocks a structure has. No compiled
loop rounds alike on every processor, so keep each operation here as it is.
"""

import math

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.geometry import rotations
from teeter.envs.geometry.clearance import UP, gaps, sweep
from teeter.envs.geometry.landing import PUSHES, RELEASE_GAP, SAME_HEIGHT, SHARES, Miss
from teeter.envs.geometry.structure import Structure


def land_as_v0(aim: Structure, standing: Structure, keep_clear: Structure, miss: Miss) -> Structure:
    """What `landing.land` gives, but for the last bits."""
    radius = np.linalg.norm(standing.size, axis=1) / 2
    away = np.linalg.norm(standing.position - aim.position[:, None], axis=2)
    span = np.linalg.norm(aim.size, axis=1)[:, None] / 2 + math.hypot(miss.x, miss.y)
    near = standing.where((away < span + radius + SAME_HEIGHT).any(axis=0))
    beneath = near.top < aim.bottom.min() + _height_doubt(near)
    beside = ~beneath & (near.bottom < aim.top.max() - SAME_HEIGHT)
    walls = [near.where(beside), keep_clear]
    held = _slide_up_to(aim, [wall for wall in walls if len(wall)], miss)
    return _lower(held, near.where(beneath))


def _height_doubt(blocks: Structure) -> Floats:
    """How far from a block's `top` its top face can be, given its tilt."""
    return SAME_HEIGHT + blocks.bottom - blocks.lowest


def _slide_up_to(aim: Structure, walls: list[Structure], miss: Miss) -> Structure:
    """Apply the miss, less whatever a wall stops. In a tight place, walls also square the piece."""
    pivot = aim.position.mean(axis=0)
    for turn, shift in SHARES:
        held = aim.turned(rotations.yaw(miss.heading * turn), pivot)
        held = held.shifted(np.array([miss.x, miss.y, 0]) * shift)
        for _ in range(PUSHES):
            push = _way_out(aim, held, walls)
            if push is None:
                return held
            held = held.shifted(push)
    return aim


def _way_out(aim: Structure, held: Structure, walls: list[Structure]) -> Floats | None:
    """The level push that undoes the first overlap, toward the side that was aimed at."""
    for row in range(len(held)):
        piece = held.where(np.array([row]))
        for wall in walls:
            gap, _ = gaps(piece, wall)
            if gap.min() < 0:
                worst = wall.where(np.array([gap.argmin()]))
                away = gaps(aim.where(np.array([row])), worst)[1][0] * [1, 1, 0]
                if away @ away > 0.25:  # Otherwise it is over or under the piece, not beside it.
                    away /= np.linalg.norm(away)
                    push: Floats = away * (sweep(piece, worst, away)[1][0] + RELEASE_GAP)
                    return push
    return None


def _lower(held: Structure, beneath: Structure) -> Structure:
    """Seat the blocks squarely on what is under them. With nothing there, they stay as aimed."""
    rise, support = _rise(held, beneath)
    if rise < -2 * SAME_HEIGHT:
        return held
    if support is not None:
        tilt = rotations.about(rotations.cross(UP, beneath.up[support]))
        held = held.turned(tilt, held.position[held.bottom.argmin()])
        rise, _ = _rise(held, beneath)
    return held.shifted(UP * (rise + RELEASE_GAP))


def _rise(held: Structure, beneath: Structure) -> tuple[float, int | None]:
    """How far up the blocks must go to touch their support, and its row unless it is the table."""
    to_table = -float(held.lowest.min())
    if not len(beneath):
        return to_table, None
    rises = [sweep(held.where(np.array([row])), beneath, UP)[1] for row in range(len(held))]
    rise = np.max(rises, axis=0)
    return (float(rise.max()), int(rise.argmax())) if rise.max() > to_table else (to_table, None)
