"""The options that every game has."""

from typing import Literal, Self

from pydantic import Field

from teeter.envs.physics.modes import Physics
from teeter.envs.settings import Settings
from teeter.envs.spaces.layout import MAX_PLAYERS


class GameOptions(Settings):
    players: int = Field(2, ge=2, le=MAX_PLAYERS)
    """How many play."""
    physics: Physics = "fast"
    """`full` takes 2 ms steps throughout, `fast` longer ones, and `quick` also proves rest."""
    reward: Literal["outcome", "score"] = "outcome"
    """`outcome` pays at the end: winners share +1 and losers -1. `score` pays each change."""
    hand_error: float = Field(0.0015, ge=0, le=0.01)
    """The hand's Gaussian miss in x and y, in metres, with a degree of heading a millimetre."""
    max_turns: int = Field(500, ge=1, le=100_000)
    """The game is truncated after this many turns, with no winner."""
    illegal: Literal["raise", "forfeit"] = "raise"
    """Whether an illegal action raises `ValueError` and changes nothing, or loses the game."""

    def __deepcopy__(self, memo: object = None) -> Self:
        return self
