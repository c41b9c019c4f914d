"""Nudging: pushing a standing block a little way with the block in hand."""

import numpy as np
from numba import njit

from teeter.envs.arrays import Bools, Floats
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.footprints import in_frame
from teeter.envs.geometry.structure import Structure

# m. How far a nudge pushes.
NUDGE = 0.005
MAX_NUDGES = 2  # In a turn.
# m. The block in hand needs this much free space in front of the face that it pushes on.
ELBOW_ROOM = 0.015

# Each verb's direction, along and across the block that is pushed.
_WAYS = {
    "nudge_forward": (1.0, 0.0),
    "nudge_back": (-1.0, 0.0),
    "nudge_left": (0.0, 1.0),
    "nudge_right": (0.0, -1.0),
}
NUDGES = tuple(_WAYS)


def nudge_direction(structure: Structure, block: BlockId, verb: str) -> Floats:
    heading = float(structure.heading[structure.row(block)])
    return np.append(in_frame(np.array(_WAYS[verb]), -heading), 0.0)


def open_nudges(structure: Structure) -> list[tuple[str, BlockId]]:
    """Every nudge whose face the block in hand can reach: there is room before its middle."""
    ways = in_frame(np.array(list(_WAYS.values()))[:, None], -structure.heading)
    depth = structure.half[:, [0, 0, 1, 1]].T + ELBOW_ROOM / 2
    probes = np.repeat(structure.position[None], len(_WAYS), axis=0)
    probes[..., :2] -= ways * depth[..., None]
    solids = structure.pose, structure.rotation, structure.size
    blocked = _inside_any(probes.reshape(-1, 3), *solids).reshape(len(_WAYS), -1)
    ids = structure.ids.tolist()
    return [(NUDGES[way], ids[row]) for way, row in np.argwhere(~blocked).tolist()]


@njit(cache=True)
def _inside_any(points: Floats, poses: Floats, rotations: Floats, sizes: Floats) -> Bools:
    inside = np.zeros(len(points), np.bool_)
    for row in range(len(poses)):
        axes, size = rotations[row], sizes[row]
        for point in range(len(points)):
            x, y = points[point, 0] - poses[row, 0], points[point, 1] - poses[row, 1]
            z, axis = points[point, 2] - poses[row, 2], 2
            while (
                axis >= 0
                and abs(x * axes[0, axis] + y * axes[1, axis] + z * axes[2, axis]) < size[axis] / 2
            ):
                axis -= 1
            inside[point] |= axis < 0
    return inside
