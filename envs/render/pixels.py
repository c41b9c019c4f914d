"""The picture that an agent sees: small, from a fixed camera, and with no caption."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from teeter.envs.arrays import Pixels
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.rotations import matrices
from teeter.envs.geometry.structure import Structure
from teeter.envs.render.lens import CORNERS, Lens, Shot
from teeter.envs.render.palette import wood
from teeter.envs.render.shapes import BOX, CYLINDER, Shapes
from teeter.envs.render.staging import Thing
from teeter.envs.render.views import Actor, Colour

# The camera stands this many times as far from the middle of the room as the room is large.
_DISTANCE = 3
# Quaternions are rounded to this, which is about half a degree.
_TURN_BY_EYE = 0.005
# A picture gets about this many rays, and each of its pixels at least 3.
_RAYS = 20_000
# Shadows are deeper than in a video, so that a gap shows even where it is one pixel high.
_SHADE = 0.5
# m. A ledge this small casts none, since that would only speckle the picture.
_SKIN = 0.003


class Room(NamedTuple):
    """The space over the middle of the table in which a game is played, in metres."""

    radius: float = 0.1  # Half the side of its square floor.
    height: float = 0.25
    # A block that can be knocked far across the table. The room is then over its middle.
    follows: BlockId | None = None


def draw(
    structure: Structure,
    colours: Mapping[int, Colour],
    scenery: Sequence[Actor],
    room: Room,
    size: tuple[int, int],
) -> Pixels:
    """The blocks as an eye would judge their poses, stretched so that the room fills the frame."""
    # Numba loads with the first picture.
    from teeter.envs.geometry.footprints import EYE, all_by_eye
    from teeter.envs.render.canvas import Canvas
    from teeter.envs.render.painting import Finish

    if room.follows is not None:
        structure = structure.shifted(structure.position[structure.row(room.follows)] * (-1, -1, 0))
    turns = np.rint(structure.pose[:, 3:] / _TURN_BY_EYE)
    painted = [colours.get(block) or wood(block) for block in structure.ids.tolist()]
    blocks = Shapes(
        np.where(structure.cylinder, CYLINDER, BOX),
        # Grown a little, so that the rounding of positions opens no cracks.
        (structure.size + EYE) / 2,
        all_by_eye(structure.position),
        matrices(turns / np.linalg.norm(turns, axis=1, keepdims=True)),
        np.reshape(painted, (-1, 3)),
        np.zeros(len(structure), np.intp),
    )
    if scenery:
        props = Shapes.of(
            [Thing(a, np.array(a.poses[-1]), a.colour or wood(a.id)) for a in scenery]
        )
        blocks = props.plus(blocks)
    samples = max(3, _RAYS // (size[0] * size[1]) | 1)
    finish = Finish(samples=samples, thorough=True, shade=_SHADE, skin=_SKIN)
    return Canvas(lens_of(room, *size), finish).draw(blocks)


@lru_cache(maxsize=16)
def lens_of(room: Room, width: int, height: int) -> Lens:
    half = np.array([room.radius, room.radius, room.height / 2])
    shot = Shot((0.0, 0.0, room.height / 2), _DISTANCE * 2 * float(half.max()))
    return Lens.around(shot, shot.centre + CORNERS * half, width, height)
