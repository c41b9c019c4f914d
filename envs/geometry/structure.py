"""Many blocks at once, as arrays."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from teeter.envs.arrays import Bools, Floats, Ints
from teeter.envs.geometry import rotations
from teeter.envs.geometry.block import Block, BlockId, Shape

# For each block, the blocks that it rests on. The table is among them as `TABLE`.
Supports = Mapping[BlockId, frozenset[BlockId]]


@dataclass(frozen=True, eq=False)
class Structure:
    """Blocks in order of their ids, one a row. It is never changed, so copies can share it."""

    ids: Ints
    size: Floats
    pose: Floats  # Centre, then quaternion.
    mass: Floats
    cylinder: Bools

    @staticmethod
    def of(blocks: Mapping[BlockId, Block]) -> "Structure":
        ids = sorted(blocks)
        ordered = [blocks[block] for block in ids]
        return Structure(
            np.array(ids, np.intp),
            np.array([block.size for block in ordered]).reshape(-1, 3),
            np.array([block.position + block.quaternion for block in ordered]).reshape(-1, 7),
            np.array([block.mass for block in ordered]),
            np.array([block.shape == "cylinder" for block in ordered], bool),
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __contains__(self, block: BlockId) -> bool:
        return block in self._rows

    def __deepcopy__(self, memo: object) -> "Structure":
        return self

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Structure, tuple(self._columns)

    def row(self, block: BlockId) -> int:
        return self._rows[block]

    def block(self, block: BlockId) -> Block:
        row = self.row(block)
        pose = self.pose[row]
        shape: Shape = "cylinder" if self.cylinder[row] else "box"
        return Block(self.size[row], pose[:3], pose[3:], self.mass[row], shape)

    def among(self, blocks: Collection[BlockId]) -> Bools:
        """Which rows hold these blocks."""
        return np.array([block in blocks for block in self._rows], bool)

    def where(self, rows: Bools | Ints) -> "Structure":
        return Structure(*(column[rows] for column in self._columns))

    def only(self, blocks: Collection[BlockId]) -> "Structure":
        return self.where(self.among(blocks))

    def without(self, blocks: Collection[BlockId]) -> "Structure":
        return self.where(~self.among(blocks))

    def plus(self, other: "Structure") -> "Structure":
        """Both structures. Where they share an id, the other's block replaces this one's."""
        if not len(other):
            return self
        pairs = zip(self.without(other._rows)._columns, other._columns, strict=True)
        columns: list[Any] = [np.concatenate(pair) for pair in pairs]
        joined = Structure(*columns)
        return joined.where(np.argsort(joined.ids))

    def at(self, pose: Floats) -> "Structure":
        """The same blocks in other poses."""
        return Structure(self.ids, self.size, pose, self.mass, self.cylinder)

    def shifted(self, offset: Floats) -> "Structure":
        return self.at(self.pose + np.concatenate([offset, np.zeros(4)]))

    def turned(self, quaternion: Floats, pivot: Floats) -> "Structure":
        """The blocks turned about a point, as one body."""
        matrix = rotations.matrices(quaternion[None])[0]
        position = pivot + (self.position - pivot) @ matrix.T
        return self.at(np.hstack([position, rotations.compose(quaternion, self.pose[:, 3:])]))

    @property
    def position(self) -> Floats:
        return self.pose[:, :3]

    @cached_property
    def rotation(self) -> Floats:
        return rotations.matrices(self.pose[:, 3:])

    @property
    def half(self) -> Floats:
        """Half the length, width and height of each block as it lies. Length is the longer."""
        return self._lie[0]

    @property
    def lengthwise(self) -> Floats:
        """The unit vector along each block's length."""
        return self._lie[1]

    @property
    def up(self) -> Floats:
        """The normal of each block's top face."""
        return self._lie[2]

    @cached_property
    def heading(self) -> Floats:
        """The angle from the x axis to each block's length."""
        return np.arctan2(self.lengthwise[:, 1], self.lengthwise[:, 0])

    @cached_property
    def top(self) -> Floats:
        """The height of the middle of each top face."""
        return self.position[:, 2] + self.half[:, 2]

    @cached_property
    def bottom(self) -> Floats:
        return self.position[:, 2] - self.half[:, 2]

    @property
    def lowest(self) -> Floats:
        """The height of each block's lowest corner."""
        return self._lie[3]

    def reach(self, directions: Floats) -> Floats:
        """How far each block extends from its centre along its row of unit vectors (n, k, 3)."""
        along = np.abs(directions @ self.rotation) * (self.size[:, None] / 2)
        round_ = np.hypot(along[..., 0], along[..., 1]) + along[..., 2]
        return np.where(self.cylinder[:, None], round_, along.sum(axis=2))

    @cached_property
    def _lie(self) -> tuple[Floats, Floats, Floats, Floats]:
        from teeter.envs.geometry.lying import (
            how_they_lie,  # Numba loads only once a game is played.
        )

        return how_they_lie(self.pose[:, 2].copy(), self.rotation, self.size, self.cylinder)

    @cached_property
    def _rows(self) -> dict[BlockId, int]:
        return {block: row for row, block in enumerate(self.ids.tolist())}

    @property
    def _columns(self) -> list[Any]:
        return [self.ids, self.size, self.pose, self.mass, self.cylinder]


EMPTY = Structure.of({})
