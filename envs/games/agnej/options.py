"""Agnej's options."""

import math
from typing import Literal, Self

from pydantic import Field, model_validator

from teeter.envs.core.options import GameOptions
from teeter.envs.games.agnej.field import smallest_field

# m/s2 and s. The rulebook's wait is for the Earth.
EARTH, EARTH_WAIT = 9.81, 5.0


class AgnejOptions(GameOptions):
    blocks: int = Field(54, ge=4, le=240, multiple_of=2)
    """Blocks in the set: an even number, with two to spare after the foundations."""
    field_size: float = Field(0.3, gt=0, le=1)
    """The side of the square field, in metres."""
    direction: Literal["clockwise", "counter_clockwise"] = "clockwise"
    """The order of play. Clockwise, `player_1` follows `player_0`."""
    gravity: float = Field(EARTH, ge=0.5, le=25)
    """In m/s2, from 0.5 to 25. It sets both the physics and the wait."""
    buy_in: int = Field(0, ge=0)
    """The points that each player pays for as many blocks of their own. 0 is a common pile."""
    remainder: Literal["culprit", "bank"] = "culprit"
    """Under buy-in, who gets what is left over when the blocks are split after a fault."""

    @property
    def wait(self) -> float:
        """The seconds for which a turn's work must stand. They scale as falling times do."""
        return EARTH_WAIT * math.sqrt(EARTH / self.gravity)

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        players = self.players
        if self.blocks < players + 2:
            raise ValueError(
                f"blocks={self.blocks} is too few for {players} foundations and a turn; "
                f"use at least {players + 2 + players % 2}"
            )
        if self.buy_in * players > self.blocks:
            raise ValueError(
                f"buy_in={self.buy_in} for {players} players takes more than the set's "
                f"{self.blocks} blocks; use at most {self.blocks // players}"
            )
        if self.field_size < smallest_field(players):
            raise ValueError(
                f"field_size={self.field_size} is too small for {players} foundations; "
                f"use at least {smallest_field(players)} metres"
            )
        return self
