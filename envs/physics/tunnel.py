"""A table on which a block can also be pushed in from the side, as into a tunnel."""

import numpy as np

from teeter.envs.core.arrays import Floats
from teeter.envs.core.block import Block, BlockId
from teeter.envs.core.clearance import sweep
from teeter.envs.core.landing import Miss, land
from teeter.envs.core.structure import EMPTY, Structure
from teeter.envs.physics.table import GRAZE, MujocoTable

# The shares of a sideways miss that are tried, until the walls let the block pass.
_GUIDED = (1.0, 0.75, 0.5, 0.25, 0.0)


class MujocoTunnelTable(MujocoTable):
    def push_in(self, block: BlockId, aim: Block, came_from: Floats) -> None:
        """Push a block in along its length, from that offset, and let go just above the floor.

        The aimed way must be clear. The hand misses as ever, but whatever stands beside the way
        guides the block, so it arrives without pushing anything. No time passes until `wait`.
        """
        miss, aimed = Miss.draw(self.hand_error, self.chance), Structure.of({block: aim})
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
