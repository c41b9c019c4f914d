"""The part of a game that says what its players see."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.spaces.layout import Features, Layout

OptionsT = TypeVar("OptionsT")
StateT = TypeVar("StateT")


@dataclass(frozen=True)
class Observer(Generic[OptionsT, StateT]):
    layout: Callable[[OptionsT], Layout]
    # Fills in what a seat can see, apart from the header fields that all games have.
    write: Callable[[Features, StateT, int], None]
    # What no player sees: the arrays of `layout.hidden`, scaled, one after another.
    hidden: Callable[[StateT], Floats] = lambda state: np.zeros(0)
