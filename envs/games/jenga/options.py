"""Jenga's options."""

from typing import Literal

from pydantic import Field

from teeter.envs.core.options import GameOptions
from teeter.envs.spaces.layout import MAX_PLAYERS


class JengaOptions(GameOptions):
    players: int = Field(2, ge=1, le=MAX_PLAYERS)
    """How many play. Alone, a player is paid as under `reward="score"`."""
    levels: int = Field(18, ge=2, le=30)
    """Levels of three blocks at the start."""
    thickness_sd: float = Field(0.000175, ge=0, le=0.0005)
    """The spread of the blocks' thickness, in metres. It is what makes some of them loose."""
    max_taps: int | None = Field(None, ge=0, le=200)
    """Taps a turn, each an action. `None` taps every block for free, and 0 plays blind."""
    top_rule: Literal["any_but_top", "official"] = "any_but_top"
    """Take from any level but the topmost, or only from below the highest complete one."""
    winner: Literal["last_placed", "survivors"] = "last_placed"
    """Who wins after a fall: the last other player to complete a turn, or all the others."""
    early_touch: bool = False
    """Whether the next player may touch the tower before the ten seconds are up."""
