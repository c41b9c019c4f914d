"""The part of a game that puts it into words and pictures for people."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from teeter.envs.render.guide import Guide
from teeter.envs.render.views import Actor, Colour
from teeter.envs.render.wording import Wording
from teeter.envs.spaces.layout import Move

StateT = TypeVar("StateT")


@dataclass(frozen=True)
class Presenter(Generic[StateT]):
    # A move in words, whether or not it is legal now.
    describe: Callable[[StateT, Move], str]
    # What a person who plays in the browser is told.
    guide: Guide[StateT] = field(default_factory=Guide)
    # What a spectator should know besides the turn and the scores, by label.
    caption: Callable[[StateT], dict[str, str]] = lambda state: {}
    # The colour of each block that is not plain wood.
    colours: Callable[[StateT], dict[int, Colour]] = lambda state: {}
    # Things to draw that are not on the table. Their ids are below -1.
    scenery: Callable[[StateT], list[Actor]] = lambda state: []
    # How its observations read as text.
    wording: Wording = field(default_factory=Wording)
    # What that text calls the blocks, to be written on a picture. With none, their ids.
    labels: Callable[[StateT], dict[int, str]] = lambda state: {}
