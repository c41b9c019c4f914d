"""A block, a placement of blocks, and an adjustment to one."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from teeter.envs.errors import InputError

BlockId = int
Shape = Literal["box", "cylinder"]

# Stands in for a block where the table itself is a support or a target.
TABLE: BlockId = -1
# m. Length, width and thickness of a Jenga block.
JENGA_SIZE = (0.075, 0.025, 0.015)
# kg/m3. A Jenga block weighs 19 g.
WOOD_DENSITY = 0.019 / math.prod(JENGA_SIZE)
# Wood on wood.
WOOD_FRICTION = 0.4
# m. The contact settings are made for things that a hand can stack.
MIN_EDGE, MAX_EDGE = 0.001, 2.0
# An adjustment that does not fit is taken back in this many equal steps.
_STEPS = 8


@dataclass(frozen=True, init=False)
class Block:
    """A box or a cylinder, in metres and kilograms, with the table at z = 0.

    `size` gives full edge lengths, (d, d, h) for a cylinder. `position` is the centre and
    `quaternion` is (w, x, y, z). The mass defaults to wood's.
    """

    size: tuple[float, ...]
    position: tuple[float, ...]
    quaternion: tuple[float, ...]
    mass: float
    shape: Shape

    def __init__(
        self,
        size: Iterable[float],
        position: Iterable[float],
        quaternion: Iterable[float] = (1, 0, 0, 0),
        mass: float | None = None,
        shape: Shape = "box",
    ) -> None:
        edges = _numbers("size", size, 3)
        turn = _unit(quaternion)
        if shape not in ("box", "cylinder"):
            raise InputError(f'a block\'s shape is "box" or "cylinder", not {shape!r}')
        if not MIN_EDGE <= min(edges) <= max(edges) <= MAX_EDGE:
            raise InputError(f"a block's edges are {MIN_EDGE} to {MAX_EDGE} metres, not {edges}")
        if shape == "cylinder" and edges[0] != edges[1]:
            raise InputError(f"a cylinder's size is (d, d, h), not {edges}")
        if mass is None:
            mass = WOOD_DENSITY * math.prod(edges) * (math.pi / 4 if shape == "cylinder" else 1)
        if not _numbers("mass", [mass], 1)[0] > 0:
            raise InputError(f"a block's mass must be above zero, not {mass}")
        vars(self).update(
            size=edges,
            position=_numbers("position", position, 3),
            quaternion=turn,
            mass=float(mass),
            shape=shape,
        )

    def at(self, position: Iterable[float], quaternion: Iterable[float] | None = None) -> "Block":
        """The same block somewhere else."""
        turn = self.quaternion if quaternion is None else _unit(quaternion)
        moved = object.__new__(Block)  # Its size, mass and shape have been checked already.
        vars(moved).update(vars(self), position=_numbers("position", position, 3), quaternion=turn)
        return moved


class Placement(NamedTuple):
    """Where the hand aims the blocks that it holds as one. It has not missed yet."""

    blocks: Sequence[Block]


class Adjust(NamedTuple):
    """Shares from -1 to 1: along and across the target, and anticlockwise."""

    along: float
    across: float
    turn: float

    def lessening(self) -> Iterator["Adjust"]:
        """This one, and then ever smaller ones. The first that fits is the one that counts."""
        for step in range(_STEPS, 0, -1):
            yield Adjust(*(share * step / _STEPS for share in self))


def volume(size: Iterable[float], shape: Shape) -> float:
    return math.prod(size) * (math.pi / 4 if shape == "cylinder" else 1)


def _unit(quaternion: Iterable[float]) -> tuple[float, ...]:
    turn = _numbers("quaternion", quaternion, 4)
    length = math.hypot(*turn)
    if length == 0:
        raise InputError("a block's quaternion cannot be zero")
    return tuple(part / length for part in turn) if abs(length - 1) > 1e-9 else turn


def _numbers(name: str, values: Iterable[float], count: int) -> tuple[float, ...]:
    try:
        numbers = tuple(map(float, values.tolist() if isinstance(values, np.ndarray) else values))
    except (TypeError, ValueError):
        numbers = ()
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise InputError(f"a block's {name} is {count} finite number(s), not {values!r}")
    return numbers
