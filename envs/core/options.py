"""The options that every game has."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError, model_validator

from teeter.envs.physics.table import Physics
from teeter.envs.settings import Settings
from teeter.envs.spaces.layout import MAX_PLAYERS
from teeter.envs.spaces.levels import DEFAULT_PICTURE, Level, ObservationType

Number = float | int


def _one_or_two(kind: type[Number], low: Number, high: Number, given: object) -> object:
    """A number or a pair, which may have been typed as "0.2,0.6", "0.2 0.6" or "96x64"."""
    if given is None or (isinstance(given, str) and given.strip().lower() in ("none", "null")):
        return None
    if isinstance(given, str):
        given = given.lower().translate(str.maketrans("x,()[]", " " * 6)).split()
    listed = given.tolist() if hasattr(given, "tolist") else given
    parts = listed if isinstance(listed, list | tuple) else [listed]
    try:
        numbers = [TypeAdapter(kind).validate_python(part) for part in parts]
    except ValidationError:
        numbers = []
    if len(numbers) not in (1, 2) or any(isinstance(part, bool) for part in parts):
        raise ValueError(f"should be one {'whole ' * (kind is int)}number, or two")
    if not all(low <= number <= high for number in numbers):
        raise ValueError(f"should be from {low:g} to {high:g}")
    return numbers[0] if len(numbers) == 1 else tuple(numbers)


def _drawn_from(low: float, high: float) -> Callable[[object], object]:
    def read(given: object) -> object:
        value = _one_or_two(float, low, high, given)
        if isinstance(value, tuple) and value[0] > value[1]:
            raise ValueError(f"the range is backwards; give it as {value[::-1]}")
        return value

    return read


Drawn = float | tuple[float, float] | None
Friction = Annotated[Drawn, BeforeValidator(_drawn_from(0.05, 2))]
Density = Annotated[Drawn, BeforeValidator(_drawn_from(100, 10_000))]
PictureSize = Annotated[
    int | tuple[int, int] | None, BeforeValidator(partial(_one_or_two, int, 8, 512))
]


class GameOptions(Settings):
    players: int = Field(2, ge=2, le=MAX_PLAYERS)
    """How many play."""
    physics: Physics = "quick"
    """`quick` proves rest and takes long steps where it can. `full` takes 2 ms steps throughout."""
    reward: Literal["outcome", "score"] = "outcome"
    """`outcome` pays at the end: winners share +1 and losers -1. `score` pays each change."""
    hand_error: float = Field(0.0015, ge=0, le=0.01)
    """The hand's Gaussian miss in x and y, in metres, with a degree of heading a millimetre."""
    max_turns: int = Field(500, ge=1, le=100_000)
    """The game is truncated after this many turns, with no winner."""
    illegal: Literal["raise", "forfeit"] = "raise"
    """Whether an illegal action raises `ValueError` and changes nothing, or loses the game."""
    observation: Level = "features"
    """`poses` leaves out the hints that statics gives, and `pixels` adds a picture to `poses`."""
    picture_size: PictureSize = None
    """That picture's side, or its width and height, from 8 to 512 pixels. `None` means 84."""
    placing: Literal["discrete", "continuous"] = "discrete"
    """With `continuous`, an action can also shift and turn the spot that it chooses."""
    friction: Friction = None
    """From 0.05 to 2, or a range `(low, high)` that each deal draws from. `None` means 0.4."""
    density: Density = None
    """Of the wooden pieces, from 100 to 10,000 kg/m3, or a range. `None` means the game's own."""
    info: Literal["words", "numeric"] = "words"
    """With `numeric`, every `info` has the same keys, and only numbers."""

    def __deepcopy__(self, memo: object = None) -> Self:
        return self

    @property
    def obs_type(self) -> ObservationType:
        if self.observation != "pixels":
            return ObservationType(self.observation)
        size = self.picture_size or DEFAULT_PICTURE
        return ObservationType("pixels", size if isinstance(size, tuple) else (size, size))

    @model_validator(mode="after")
    def _has_a_use_for_its_picture_size(self) -> Self:
        if self.picture_size is not None and self.observation != "pixels":
            raise ValueError('picture_size needs observation="pixels"')
        return self
