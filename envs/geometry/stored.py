"""Structures and supports as the JSON of a position holds them."""

import math
from typing import Annotated, Any, Self, TypeVar

import numpy as np
from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    TypeAdapter,
    model_validator,
)

from teeter.envs.files import Record
from teeter.envs.geometry.block import MAX_EDGE, MIN_EDGE, BlockId, Shape
from teeter.envs.geometry.structure import Structure, Supports

MAX_BLOCKS = 500

_Edge = Annotated[float, Field(ge=MIN_EDGE, le=MAX_EDGE)]
_Metres = Annotated[float, Field(ge=-100, le=100)]


class _Block(Record):
    id: BlockId = Field(ge=0, lt=MAX_BLOCKS)
    shape: Shape
    size: tuple[_Edge, _Edge, _Edge]
    mass: float = Field(gt=0, le=1e5)
    position: tuple[_Metres, _Metres, _Metres]
    quaternion: tuple[float, float, float, float]

    @model_validator(mode="after")
    def _is_a_rotation(self) -> Self:
        if abs(math.hypot(*self.quaternion) - 1) > 1e-3:
            raise ValueError("a quaternion has the length 1")
        return self


_BLOCKS: TypeAdapter[list[_Block]] = TypeAdapter(
    Annotated[list[_Block], Field(max_length=MAX_BLOCKS)]
)


def _read(stored: object) -> Structure:
    """Not through `Block`, which would round a quaternion to the length 1."""
    blocks = _BLOCKS.validate_python(stored)
    ids = [block.id for block in blocks]
    if ids != sorted(set(ids)):
        raise ValueError("the blocks' ids must rise")
    return Structure(
        np.array(ids, np.intp),
        np.array([block.size for block in blocks]).reshape(-1, 3),
        np.array([block.position + block.quaternion for block in blocks]).reshape(-1, 7),
        np.array([block.mass for block in blocks]),
        np.array([block.shape == "cylinder" for block in blocks], bool),
    )


def _written(structure: Structure) -> list[dict[str, Any]]:
    columns = structure.ids, structure.cylinder, structure.size, structure.mass, structure.pose
    return [
        {"id": block, "shape": "cylinder" if cylinder else "box", "size": size, "mass": mass}
        | {"position": pose[:3], "quaternion": pose[3:]}
        for block, cylinder, size, mass, pose in zip(*(c.tolist() for c in columns), strict=True)
    ]


def _from_pairs(stored: object) -> object:
    try:
        return dict(stored)  # type: ignore[call-overload]
    except (TypeError, ValueError):
        raise ValueError("should be a list of pairs") from None


_Key = TypeVar("_Key")
_Value = TypeVar("_Value")
# A dictionary whose order matters is stored as pairs, since JSON's tools may sort keys.
InOrder = Annotated[
    dict[_Key, _Value], BeforeValidator(_from_pairs), PlainSerializer(lambda d: list(d.items()))
]
StoredStructure = Annotated[Structure, PlainValidator(_read), PlainSerializer(_written)]
# Each set is made again in the order in which the table made it, so that sums round alike.
StoredSupports = Annotated[
    Supports, PlainSerializer(lambda each: {str(b): sorted(below) for b, below in each.items()})
]
