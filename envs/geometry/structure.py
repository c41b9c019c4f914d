"""Many blocks at once, as arrays."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from teeter.envs.arrays import Bools, Floats, Ints, Records
from teeter.envs.geometry.block import Block, BlockId, Shape

# For each block, the blocks that it rests on. The table is among them as `TABLE`.
Supports = Mapping[BlockId, frozenset[BlockId]]

T = TypeVar("T")


class _once(Generic[T]):  # noqa: N801
    """`functools.cached_property`, without the lock that makes it slow before Python 3.12."""

    def __init__(self, work_out: Callable[["Structure"], T]) -> None:
        self._work_out, self.__doc__ = work_out, work_out.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, structure: "Structure", owner: type) -> T:
        if structure is None:
            return self
        value = vars(structure)[self._name] = self._work_out(structure)
        return value


def _measured(field: str) -> _once[Floats]:
    """A field of `solids`, made contiguous so that a kernel is compiled only once."""
    return _once(lambda structure: structure.solids[field].copy())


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
        return Structure, (self.ids, self.size, self.pose, self.mass, self.cylinder)

    def derived(self, work_out: Callable[..., T], *given: object) -> T:
        """`work_out(self, *given)`, kept for as long as it is asked for with equal arguments.

        Nothing may change the arguments or the result. The result must not hold this structure,
        which could then be freed only by the garbage collector.
        """
        kept = self._derived.get(work_out)
        if kept is None or kept[0] != given:
            kept = self._derived[work_out] = given, work_out(self, *given)
        value: T = kept[1]
        return value

    def row(self, block: BlockId) -> int:
        return self._rows[block]

    def block(self, block: BlockId) -> Block:
        row = self.row(block)
        pose = self.pose[row]
        shape: Shape = "cylinder" if self.cylinder[row] else "box"
        return Block(self.size[row], pose[:3], pose[3:], self.mass[row], shape)

    def among(self, blocks: Collection[BlockId]) -> Bools:
        """Which rows hold these blocks."""
        found, rows = np.zeros(len(self.ids), bool), self._rows
        for block in blocks:
            if block in rows:
                found[rows[block]] = True
        return found

    def where(self, rows: Bools | Ints) -> "Structure":
        rows = rows.nonzero()[0] if rows.dtype == bool else rows
        size, pose = self.size.take(rows, 0), self.pose.take(rows, 0)
        return Structure(self.ids[rows], size, pose, self.mass[rows], self.cylinder[rows])

    def only(self, blocks: Collection[BlockId]) -> "Structure":
        return self.where(self.among(blocks))

    def without(self, blocks: Collection[BlockId]) -> "Structure":
        return self.where(~self.among(blocks))

    def plus(self, other: "Structure") -> "Structure":
        """Both structures. Where they share an id, the other's block replaces this one's."""
        if not len(other):
            return self
        joined = Structure(
            np.concatenate((self.ids, other.ids)),
            np.concatenate((self.size, other.size)),
            np.concatenate((self.pose, other.pose)),
            np.concatenate((self.mass, other.mass)),
            np.concatenate((self.cylinder, other.cylinder)),
        )
        ids = joined.ids.tolist()
        last_rows = dict(zip(ids, range(len(ids)), strict=True))
        if (ordered := sorted(last_rows)) == ids:
            return joined
        return joined.where(np.fromiter(map(last_rows.__getitem__, ordered), np.intp))

    def at(self, pose: Floats) -> "Structure":
        """The same blocks in other poses."""
        return Structure(self.ids, self.size, pose, self.mass, self.cylinder)

    def shifted(self, offset: Floats) -> "Structure":
        pose = self.pose.copy()
        pose[:, :3] += offset
        return self.at(pose)

    @_once
    def position(self) -> Floats:
        return self.pose[:, :3]

    @_once
    def solids(self) -> Records:
        """The blocks for compiled code, as `solids.SOLID`."""
        from teeter.envs.geometry.solids import solids_of  # Numba loads only once a game is played.

        return solids_of(self.size, self.pose, self.mass, self.cylinder)

    rotation = _measured("rotation")
    # Half the length, width and height of each block as it lies. Length is the longer.
    half = _measured("half")
    # The unit vector along each block's length, and its angle from the x axis.
    lengthwise = _measured("lengthwise")
    heading = _measured("heading")
    # The normal of each block's top face.
    up = _measured("up")
    # The heights of the middle of each top face and bottom face, and of each lowest corner.
    top = _measured("top")
    bottom = _measured("bottom")
    lowest = _measured("lowest")

    def reach(self, directions: Floats) -> Floats:
        """How far each block extends from its centre along its row of unit vectors (n, k, 3)."""
        along = np.abs(directions @ self.rotation) * (self.size[:, None] / 2)
        round_ = np.hypot(along[..., 0], along[..., 1]) + along[..., 2]
        return np.where(self.cylinder[:, None], round_, along.sum(axis=2))

    @_once
    def _rows(self) -> dict[BlockId, int]:
        return dict(zip(self.ids.tolist(), range(len(self.ids)), strict=True))

    @_once
    def _derived(self) -> dict[object, tuple[tuple[object, ...], Any]]:
        return {}


EMPTY = Structure.of({})
