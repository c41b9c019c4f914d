"""The tower as levels and slots, and where its next block can go."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.geometry.block import JENGA_SIZE, Block, BlockId
from teeter.envs.geometry.rotations import yaw
from teeter.envs.geometry.stored import InOrder
from teeter.envs.geometry.structure import Structure

LENGTH, WIDTH, THICKNESS = JENGA_SIZE
# m. From one slot to the next, which leaves half a millimetre between blocks.
PITCH = WIDTH + 0.0005
SLOTS = (-1, 0, 1)
# m. A block may be laid this far along its own length from the middle of the level below.
OFFSETS = (-0.004, 0.0, 0.004)
SPOTS = tuple((slot, offset) for slot in SLOTS for offset in OFFSETS)


class Place(NamedTuple):
    level: int  # From 0 at the table. Even levels run along x, and odd ones along y.
    slot: int  # -1, 0 or 1, toward the left of the level's direction.


@dataclass
class Tower:
    # Blocks are tapped in this order, so a position keeps it.
    places: InOrder[BlockId, Place]

    @staticmethod
    def full(levels: int) -> "Tower":
        return Tower({block: Place(block // 3, block % 3 - 1) for block in range(3 * levels)})

    def level(self, level: int) -> list[BlockId]:
        return [block for block, (at, _) in self.places.items() if at == level]

    @property
    def top_level(self) -> int:
        return max(self.places.values()).level

    @property
    def highest_complete_level(self) -> int:
        """Or -1, if no level has three blocks."""
        levels = [level for level, _ in self.places.values()]
        return next((n for n in range(max(levels), -1, -1) if levels.count(n) == 3), -1)

    @property
    def open_level(self) -> int:
        """Where the next block goes. A level is filled before the next is begun."""
        top = self.top_level
        return top + (len(self.level(top)) == 3)

    @property
    def free_slots(self) -> list[int]:
        taken = [self.places[block].slot for block in self.level(self.open_level)]
        return [slot for slot in SLOTS if slot not in taken]


def direction(structure: Structure, block: BlockId) -> Floats:
    """Along a block, toward its plus end. Every block is laid with its own x axis that way."""
    along: Floats = structure.rotation[structure.row(block), :, 0]
    return along


@dataclass(frozen=True)
class Site:
    """The level that is being laid, measured from the blocks that are already there."""

    centre: Floats  # Of the middle slot's underside.
    heading: float

    @staticmethod
    def of(tower: Tower, structure: Structure) -> "Site":
        return structure.derived(_site, Tower(dict(tower.places)))

    def position(self, slot: float, offset: float) -> tuple[float, float, float]:
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        across = slot * PITCH
        x, y, z = self.centre.tolist()
        return x + (offset * cos - across * sin), y + (offset * sin + across * cos), z

    def laid(self, block: Block, slot: float, offset: float, turn: float = 0.0) -> Block:
        x, y, z = self.position(slot, offset)
        return block.at((x, y, z + block.size[2] / 2), yaw(self.heading + turn))

    def slot_of(self, block: Block) -> int:
        """The slot that a block is nearest to."""
        x, y, _ = np.subtract(block.position, self.centre).tolist()
        across = y * math.cos(self.heading) - x * math.sin(self.heading)
        return min(SLOTS, key=lambda slot: abs(across - slot * PITCH))

    def room_for_middle(self) -> Block:
        """The space that two side blocks must leave between them."""
        return self.laid(Block((1.3 * LENGTH, PITCH, THICKNESS), (0, 0, 0)), 0, 0)


def _site(structure: Structure, tower: Tower) -> Site:
    level = tower.open_level
    mates, below = tower.level(level), tower.level(level - 1)
    if not mates:
        centre, heading = _middle(tower, structure, below)
        centre[2] = max(structure.top[structure.row(block)] for block in below)
        return Site(centre, heading + (math.pi / 2 if level % 2 else -math.pi / 2))
    centre, heading = _middle(tower, structure, mates)
    centre[2] = sum(structure.bottom[structure.row(block)] for block in mates) / len(mates)
    if below:
        along = np.array([math.cos(heading), math.sin(heading), 0])
        centre += along * ((_middle(tower, structure, below)[0] - centre) @ along)
    return Site(centre, heading)


def _middle(tower: Tower, structure: Structure, blocks: list[BlockId]) -> tuple[Floats, float]:
    """Where the middle slot of these blocks' level is, and the level's heading."""
    centre, along = np.zeros(3), np.zeros(3)
    for block in blocks:
        row = structure.row(block)
        axes = structure.rotation[row]
        centre += structure.position[row] - axes[:, 1] * (tower.places[block].slot * PITCH)
        along += axes[:, 0]
    return centre / len(blocks), math.atan2(along[1], along[0])
