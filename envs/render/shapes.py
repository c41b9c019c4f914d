"""The things on a table as arrays, which is how they are painted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from teeter.envs.arrays import Floats, Ints
from teeter.envs.errors import InputError
from teeter.envs.geometry.rotations import matrices
from teeter.envs.render.lens import CORNERS
from teeter.envs.render.staging import Thing

BOX, CYLINDER, SPHERE = 0, 1, 2
_SHAPES = {"box": BOX, "cylinder": CYLINDER, "sphere": SPHERE}
MAX_THINGS = 2000
# m. What a replay says is smaller than this is drawn this large.
_LEAST_EDGE = 1e-4


class Shapes(NamedTuple):
    """One thing a row."""

    shape: Ints  # `BOX`, `CYLINDER` or `SPHERE`.
    half: Floats
    position: Floats
    rotation: Floats
    colour: Floats
    grained: Ints  # 1 for what has wood's streaks and dark edges.

    @staticmethod
    def of(things: Sequence[Thing]) -> "Shapes":
        if len(things) > MAX_THINGS:
            raise InputError(f"a picture can hold {MAX_THINGS} things, not {len(things)}")
        poses = np.reshape([thing.pose for thing in things], (-1, 7))
        shape = np.array([_SHAPES[thing.actor.shape] for thing in things], np.intp)
        half = np.reshape([thing.actor.size for thing in things], (-1, 3)).clip(_LEAST_EDGE) / 2
        half[shape == CYLINDER, 1] = half[shape == CYLINDER, 0]
        colour = np.reshape([thing.colour for thing in things], (-1, 3))
        grained = np.array([thing.actor.colour is None for thing in things], np.intp)
        return Shapes(shape, half, poses[:, :3], matrices(poses[:, 3:]), colour, grained)

    @property
    def corners(self) -> Floats:
        """Of the box around each thing, as (things, 8, 3)."""
        offsets: Floats = (CORNERS * self.half[:, None]) @ self.rotation.mT
        return self.position[:, None] + offsets

    def plus(self, other: "Shapes") -> "Shapes":
        return Shapes._make(map(np.concatenate, zip(self, other, strict=True)))
