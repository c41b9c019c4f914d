"""A judge that owes nothing to our contact model: can any forces balance the weights?

Blocks are rigid, and may push on each other wherever they touch, within their friction cones. A
linear programme says whether some such forces hold every block still. If none do, the structure
must fall. If some do, it may yet buckle or be rocked over, so that way round proves nothing.
"""

import math
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from itertools import combinations, islice

import numpy as np
from scipy import sparse
from scipy.linalg import null_space
from scipy.optimize import linprog

from teeter.envs.arrays import Floats
from teeter.envs.core.game import Game
from teeter.envs.geometry.block import TABLE, Block
from teeter.envs.geometry.clearance import gaps
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics.modes import MODES
from teeter.experiments.measurement.validation.check import Check, share_between
from teeter.experiments.measurement.validation.positions import Sample, last_starts, table_of

# m. Blocks are taken to be this much larger on every side, so that those that rest do touch.
_SKIN = 1e-5
# m. Torques are divided by this, to be about as large as the forces.
_ARM = 0.05
# A friction cone and a cylinder are each replaced with the polygon of these sides around it.
_SIDES = 16
_CIRCLE = np.array([(math.cos(a), math.sin(a)) for a in np.arange(_SIDES) * math.tau / _SIDES])
_TABLE = Structure.of({TABLE: Block((2, 2, 2), (0, 0, -1))})
# A share of a block's weight, which is the programme's own error.
_NO_HELP = 1e-6


def balances(blocks: Structure, friction: float) -> bool:
    """Whether any forces within the friction cones balance the weights."""
    if not len(blocks):
        return True
    bodies, columns = _TABLE.plus(blocks), []
    lightness = blocks.mass.mean() / bodies.mass
    for upper, lower, points, normal in _patches(bodies):
        rays = normal + friction / math.cos(math.pi / _SIDES) * _CIRCLE @ null_space([normal]).T
        forces, at = np.tile(rays, (len(points), 1)), points.repeat(_SIDES, axis=0)
        wrenches = np.zeros((len(forces), len(bodies), 6))
        for row, sign in ((upper, 1), (lower, -1)):
            torques = np.cross(at - bodies.position[row], forces) / _ARM
            wrenches[:, row] = sign * np.hstack([forces, torques]) * lightness[row]
        columns.append(sparse.csc_array(wrenches[:, 1:].reshape(len(forces), -1).T))
    # Outside help can balance anything, so the programme asks for the least that is needed.
    helping = sparse.eye_array(6 * len(blocks))
    matrix = sparse.hstack([helping, -helping, *columns])
    cost = np.arange(matrix.shape[1]) < 12 * len(blocks)
    weights = np.tile([0, 0, 1.0, 0, 0, 0], len(blocks))
    # SciPy takes a sparse matrix, though its stubs do not say so.
    found = linprog(cost, A_eq=matrix, b_eq=weights)  # type: ignore[call-overload]
    if found.fun is None:
        raise RuntimeError(f"the linear programme was not solved: {found.message}")
    return bool(found.fun < _NO_HELP)


def _patches(bodies: Structure) -> Iterator[tuple[int, int, Floats, Floats]]:
    """The rows of two blocks that touch, the corners of what they share, and the way apart."""
    faces = [_faces(bodies, row) for row in range(len(bodies))]
    for row in range(1, len(bodies)):
        gap, away = gaps(bodies.where(np.array([row])), bodies.where(np.arange(row)))
        for other in np.flatnonzero(gap < 2 * _SKIN).tolist():
            if len(points := _corners(np.vstack([faces[row], faces[other]]))):
                yield row, other, points, away[other]


def _faces(blocks: Structure, row: int) -> Floats:
    """A row for each face: its normal, and how far along that it lies."""
    half, normals = blocks.size[row] / 2, np.vstack([np.eye(3), -np.eye(3)])
    reach = np.tile(half, 2)
    if blocks.cylinder[row]:
        normals = np.vstack([normals[[2, 5]], np.pad(_CIRCLE, ((0, 0), (0, 1)))])
        reach = half[[2, 2] + [0] * _SIDES]
    normals = normals @ blocks.rotation[row].T
    return np.column_stack([normals, normals @ blocks.position[row] + reach + _SKIN])


def _corners(faces: Floats) -> Floats:
    """The points in which three faces meet, and which are behind all the others."""
    threes = faces[list(combinations(range(len(faces)), 3))]
    threes = threes[np.abs(np.linalg.det(threes[..., :3])) > 1e-9]
    points: Floats = np.linalg.solve(threes[..., :3], threes[..., 3:])[..., 0]
    return points[(points @ faces[:, :3].T < faces[:, 3] + 1e-9).all(axis=1)]


def verdicts(task: Sample) -> list[tuple[bool, bool, int]]:
    """Three things of the last position of each careful game.

    They are whether it is in balance, whether it still is without one of its blocks, and how many
    modes then call it at rest out of balance. A mode may let it sink into another balance.
    """
    rng, found = np.random.default_rng(task.seed), []
    for match in islice(last_starts(Game(task.game), "careful", rng), task.size):
        whole, friction = match.table.structure, table_of(match).world.friction
        left, wrong = whole.without([int(rng.choice(whole.ids))]), 0
        holds = balances(left, friction)
        for mode in () if holds else MODES.values():
            table = copy(table_of(match))
            table.structure, table.world = left, replace(table.world, mode=mode)
            wrong += not table.settle().fallen and not balances(table.structure, friction)
        found.append((balances(whole, friction), holds, wrong))
    return found


def checks(game: Game, found: Sequence[tuple[bool, bool, int]]) -> list[Check]:
    handed_on = sum(not whole for whole, _, _ in found), len(found)
    wrong = [wrong for _, holds, wrong in found if not holds]
    stood = sum(wrong), len(MODES) * len(wrong)
    return [
        share_between(f"{game.name}: last positions that no forces balance", *handed_on, 0, 0),
        share_between(f"{game.name}: of what no forces balance, a mode lets stand", *stood, 0, 0),
    ]
