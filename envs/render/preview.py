"""Where on the table a move would act, so that a person can point at it."""

from collections.abc import Sequence
from typing import NamedTuple

from teeter.envs.arrays import Floats
from teeter.envs.geometry.block import Block, BlockId
from teeter.envs.geometry.structure import Structure


class Preview(NamedTuple):
    # The standing block that the move picks out.
    block: BlockId | None = None
    # Where the move would take blocks, if the hand did not miss and nothing fell.
    ghosts: Sequence[Block] = ()


def shifted(structure: Structure, block: BlockId, offset: Floats) -> list[Block]:
    """The ghost of a standing block that is moved."""
    standing = structure.block(block)
    return [standing.at(standing.position + offset)]
