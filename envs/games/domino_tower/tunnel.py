"""A table on which a block can also be pushed in from the side, as into a tunnel."""

from collections.abc import Collection
from functools import partial

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.games.domino_tower.options import MAX_STICKS
from teeter.envs.games.domino_tower.pieces import STICK_WIDTH
from teeter.envs.geometry.block import Block, BlockId
from teeter.envs.geometry.clearance import sweep
from teeter.envs.geometry.landing import Miss, land
from teeter.envs.geometry.structure import EMPTY, Structure
from teeter.envs.physics import rest
from teeter.envs.physics.laws import COARSE
from teeter.envs.physics.mujoco_table import GRAZE, MujocoTable
from teeter.envs.physics.scene import Rest, Scene, fallen_between

# The shares of a sideways miss that are tried, until the walls let the block pass.
_GUIDED = (1.0, 0.75, 0.5, 0.25, 0.0)


class MujocoTunnelTable(MujocoTable):
    # A command stops as soon as a block leans. If that may be in a tunnel, the table goes on to
    # see whether anything comes down, and keeps the answer. The blocks are left as at the stop.
    only_leant = False

    def push_in(self, block: BlockId, aim: Block, came_from: Floats) -> None:
        """Push a block in along its length, from that offset, and let go just above the floor.

        The aimed way must be clear. The hand misses as ever, but whatever stands beside the way
        guides the block, so it arrives without pushing anything. No time passes until `wait`.
        """
        miss, aimed = self.miss(), Structure.of({block: aim})
        distance = float(np.linalg.norm(came_from))
        outward, shift = came_from[:2] / distance, np.array([miss.x, miss.y])
        deeper = outward * (shift @ outward)
        for share in _GUIDED:
            x, y = (deeper + share * (shift - deeper)).tolist()
            held = land(aimed, self.structure, EMPTY, Miss(x, y, share * miss.heading))
            way = held.lengthwise[0] * np.sign(held.lengthwise[0] @ came_from)
            enter, leave = sweep(held, self.structure, way, GRAZE)
            if not ((enter < distance) & (leave > 0)).any():
                break
        self.release(held, way * distance)

    def _certain_fall(self) -> Rest | None:
        """What tips in a tunnel has to be followed further than a proof goes."""
        tipped, before = super()._certain_fall(), self.structure
        if tipped is None or _on_a_floor(before, fallen_between(before, tipped.structure)):
            return None
        self.only_leant = False
        return tipped

    def _wait_for_rest(self, scene: Scene, doubted: bool = False) -> Rest:
        end = super()._wait_for_rest(scene, doubted)
        before = self.structure
        if fallen := fallen_between(before, end.structure):
            self.only_leant = _on_a_floor(before, fallen) and not _comes_down(scene, before)
        return end


def _on_a_floor(blocks: Structure, some: Collection[BlockId]) -> bool:
    """Whether any of these is at the height of a stick in a tunnel. No other can be wedged."""
    above = blocks.only(some).position[:, 2, None] - blocks.top[blocks.ids >= MAX_STICKS]
    return bool(((above > 0) & (above < STICK_WIDTH)).any())


def _comes_down(scene: Scene, before: Structure) -> bool:
    """Step on until a block has dropped by half its smallest side, or until all is at rest."""
    lowest = before.position[:, 2] - before.size.min(axis=1) / 2
    scene.hand_over(scene.world.mode.compiled)
    # The game is decided, and how hard a stick strikes the roof does not say whether it stays.
    steps = rest.watch(scene, scene.world.wait, step=partial(rest.advance, shortest=COARSE))
    return any((scene.pose[:, 2] < lowest).any() for _ in steps)
