"""The estimate of balance that observations and scripts share. The simulator decides what stands.

A block is balanced while its load bears inside its footing. `loads` says how a load is passed
down, and `footings` what outline a footing has. Each game picks those that suit its structures.
"""

import math
from dataclasses import dataclass

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.compiled import kernel
from teeter.envs.geometry.points import Point

# kg. A footing that bears nothing counts as bearing this much, so that it has a margin.
LEAST_MASS = 1e-9


@dataclass(frozen=True)
class Balance:
    """Blocks (n), each with the load that it bears and the footing that it bears it on."""

    # (n, 3). Mass, mass * x and mass * y, of the block and its share of what stands on it.
    loads: Floats
    # (n, sides, 4). See `footings`.
    footings: Floats
    # kg. An estimate can leave a block with next to no load, or less. It then counts as this much.
    least_mass: float = LEAST_MASS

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

    def room(self, direction: Floats) -> Floats:
        """How far each load can move in this level direction before it leaves its footing."""
        return _room(self.footings, self.centres, float(direction[0]), float(direction[1])).clip(0)


@kernel
def load_of(mass: float, x: float, y: float) -> Point:
    return mass, mass * x, mass * y


@kernel
def borne(loads: Floats, block: int) -> Point:
    return loads[block, 0], loads[block, 1], loads[block, 2]


@kernel
def bearing(load: Point, least_mass: float) -> tuple[float, float]:
    """The level point at which a load bears."""
    mass = max(load[0], least_mass)
    return load[1] / mass, load[2] / mass


@kernel
def margin(footings: Floats, block: int, load: Point, least_mass: float) -> float:
    """How far inside a block's footing this load bears."""
    x, y = bearing(load, least_mass)
    least = np.inf
    for side in range(footings.shape[1]):
        c, a, b = footings[block, side, 0], footings[block, side, 1], footings[block, side, 2]
        if c == np.inf:
            break
        is_circle = footings[block, side, 3]
        least = min(
            least, c - math.sqrt((x - a) ** 2 + (y - b) ** 2) if is_circle else c + a * x + b * y
        )
    return least


@kernel
def _margins(footings: Floats, loads: Floats, least_mass: float) -> Floats:
    margins = np.empty(loads.shape[:2])
    for case in range(len(loads)):
        for block in range(len(footings)):
            load = loads[case, block, 0], loads[case, block, 1], loads[case, block, 2]
            margins[case, block] = margin(footings, block, load, least_mass)
    return margins


@kernel
def _room(footings: Floats, centres: Floats, way_x: float, way_y: float) -> Floats:
    room = np.full(len(centres), np.inf)
    for block in range(len(centres)):
        x, y = centres[block, 0], centres[block, 1]
        for side in footings[block]:
            if side[0] == np.inf:
                break
            nearing = -side[1] * way_x - side[2] * way_y
            if side[3]:
                ahead = (x - side[1]) * way_x + (y - side[2]) * way_y
                chord = side[0] ** 2 - (x - side[1]) ** 2 - (y - side[2]) ** 2 + ahead**2
                room[block] = min(room[block], math.sqrt(max(chord, 0)) - ahead)
            elif nearing > 0:
                inside = side[0] + side[1] * x + side[2] * y
                room[block] = min(room[block], inside / max(nearing, 1e-9))
    return room
