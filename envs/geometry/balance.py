"""The estimate of balance that observations and scripts share. The simulator decides what stands.

A block is balanced while its load bears inside its footing. `loads` says how a load is passed
down, and `footings` what outline a footing has. Each game picks those that suit its structures.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numba import njit

from teeter.envs.arrays import Floats


@dataclass(frozen=True)
class Balance:
    """Blocks (n), each with the load that it bears and the footing that it bears it on."""

    # (n, 3). Mass, mass * x and mass * y, of the block and its share of what stands on it.
    loads: Floats
    # (n, sides, 4). See `footings`.
    footings: Floats
    # kg. An estimate can leave a block with next to no load, or less. It then counts as this much.
    least_mass: float = 1e-9

    @property
    def centres(self) -> Floats:
        """Where each load bears."""
        return self.loads[:, 1:] / np.maximum(self.loads[:, :1], self.least_mass)

    @property
    def margins(self) -> Floats:
        """How far inside its footing each load bears, in metres. Outside is below 0."""
        return _margins(self.footings, self.loads[None], self.least_mass).ravel()

    def margins_with(self, added: Floats) -> Floats:
        """The margins (..., n) in each case of loads (..., n, 3) that are added, or taken away."""
        loads = self.loads + added
        cases = np.ascontiguousarray(loads).reshape(math.prod(loads.shape[:-2]), *self.loads.shape)
        return _margins(self.footings, cases, self.least_mass).reshape(loads.shape[:-1])

    def plus(self, added: Floats) -> "Balance":
        return replace(self, loads=self.loads + added)

    def room(self, direction: Floats) -> Floats:
        """How far each load can move in this level direction before it leaves its footing."""
        return _room(self.footings, self.centres, float(direction[0]), float(direction[1]))


@njit(cache=True)
def _margins(footings: Floats, loads: Floats, least_mass: float) -> Floats:
    margins = np.full(loads.shape[:2], np.inf)
    for case in range(len(loads)):
        for block in range(len(footings)):
            mass = max(loads[case, block, 0], least_mass)
            x, y = loads[case, block, 1] / mass, loads[case, block, 2] / mass
            for side in footings[block]:
                if side[3]:
                    inside = side[0] - math.hypot(x - side[1], y - side[2])
                else:
                    inside = side[0] + side[1] * x + side[2] * y
                margins[case, block] = min(margins[case, block], inside)
    return margins


@njit(cache=True)
def _room(footings: Floats, centres: Floats, way_x: float, way_y: float) -> Floats:
    room = np.full(len(centres), np.inf)
    for block in range(len(centres)):
        x, y = centres[block, 0], centres[block, 1]
        for side in footings[block]:
            nearing = -side[1] * way_x - side[2] * way_y
            if side[3]:
                ahead = (x - side[1]) * way_x + (y - side[2]) * way_y
                chord = side[0] ** 2 - (x - side[1]) ** 2 - (y - side[2]) ** 2 + ahead**2
                room[block] = min(room[block], math.sqrt(max(chord, 0)) - ahead)
            elif nearing > 0:
                inside = side[0] + side[1] * x + side[2] * y
                room[block] = min(room[block], inside / max(nearing, 1e-9))
    return room.clip(0)
