"""The domino tower's options."""

from pydantic import Field

from teeter.envs.core.options import GameOptions

# The box holds this many.
MAX_STICKS = 24


class DominoTowerOptions(GameOptions):
    storeys: int = Field(6, ge=3, le=6)
    """Storeys of four dominoes."""
    twist: bool = False
    """Whether the top storey is turned by 90 degrees."""
    sticks: int = Field(MAX_STICKS, ge=2, le=MAX_STICKS)
    """Sticks in the pile. With fewer, the second phase comes sooner."""
    must_rise: bool = True
    """Whether a stick that is taken out must end 15 mm higher, and not just somewhere else."""
    limit_arches: bool = False
    """Whether an arch may stand on another only if they cross at more than 60 degrees."""
