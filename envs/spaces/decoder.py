"""The part of a game that turns an action into a placement. Rules know no spot's number."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from teeter.envs.geometry.block import Placement

StateT = TypeVar("StateT")

# In every game, the verb that lets go on a spot.
PLACE = "place"


@dataclass(frozen=True)
class Decoder(Generic[StateT]):
    # The spots on which the mover may let go now. At most decisions there are none.
    open_spots: Callable[[StateT], Iterable[int]]
    placement: Callable[[StateT, int], Placement]
