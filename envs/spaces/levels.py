"""The levels of observation."""

from typing import Literal, NamedTuple

Level = Literal["features", "poses", "pixels"]
# Pixels, each way.
DEFAULT_PICTURE = 84


class ObservationType(NamedTuple):
    """What a player is shown. Its fields are the options of the same names."""

    observation: Level = "features"
    picture_size: tuple[int, int] | None = None  # Width and height, with "pixels".

    def __str__(self) -> str:
        size = " of {} x {}".format(*self.picture_size) if self.picture_size else ""
        return f"{self.observation}{size}"


FEATURES = ObservationType()
