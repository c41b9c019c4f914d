"""The part of a game that turns an action into a placement. Rules know no spot's number."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from teeter.envs.geometry.block import Adjust, Placement

StateT = TypeVar("StateT")

# In every game, the verb that lets go on a spot.
PLACE = "place"


@dataclass(frozen=True)
class Decoder(Generic[StateT]):
    # The spots on which the mover may let go now. At most decisions there are none.
    open_spots: Callable[[StateT], Iterable[int]]
    placement: Callable[[StateT, int], Placement]
    # For continuous placing: the same, shifted and turned, or None if that does not fit.
    adjusted: Callable[[StateT, int, Adjust], Placement | None] | None = None

    def aim(self, state: StateT, spot: int, adjust: Adjust | None) -> Placement:
        """The spot, with as much of the adjustment as fits."""
        fitted = self.fitted(state, spot, adjust) if adjust else None
        return fitted[1] if fitted else self.placement(state, spot)

    def fitted(self, state: StateT, spot: int, adjust: Adjust) -> tuple[Adjust, Placement] | None:
        """The most of an adjustment that fits, if any does, and where that aims."""
        assert self.adjusted is not None
        for share in adjust.lessening():
            if (placement := self.adjusted(state, spot, share)) is not None:
                return share, placement
        return None
