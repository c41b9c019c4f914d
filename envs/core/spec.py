"""What a game is made of."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from pydantic.alias_generators import to_snake

from teeter.envs.core.options import GameOptions
from teeter.envs.core.progress import Progress
from teeter.envs.geometry.block import Placement
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics.table import Table
from teeter.envs.render.pixels import Room
from teeter.envs.render.presenter import Presenter
from teeter.envs.spaces.decoder import Decoder
from teeter.envs.spaces.layout import Move
from teeter.envs.spaces.observer import Observer


class GameState(Protocol):
    """All that there is to a game in progress. It is plain data, so that its copies are exact."""

    @property
    def progress(self) -> Progress: ...

    @property
    def table(self) -> Table: ...


OptionsT = TypeVar("OptionsT", bound=GameOptions)
StateT = TypeVar("StateT", bound=GameState)


@dataclass(frozen=True)
class Rules(Generic[OptionsT, StateT]):
    """Functions over an explicit state. All their chance comes from the generator they get."""

    # The first state, on a fresh table.
    new_game: Callable[[OptionsT, Any, np.random.Generator], StateT]
    # Sets blocks down where a decoder has aimed them, and rules on what follows.
    place: Callable[[StateT, Placement], None]
    # The legal moves other than placements, and how one of them is made.
    legal_moves: Callable[[StateT], Iterable[Move]] = lambda state: ()
    play: Callable[[StateT, Move], None] = lambda state, move: None
    # The causes of ending that are the game's own.
    outcomes: Collection[str] = ()
    # Decisions that always lead to another of the same turn. With one answer, they are not asked.
    preliminary: Collection[str] = ()
    # The seats that win or lose together with a seat.
    side: Callable[[StateT, int], Collection[int]] = lambda state, seat: [seat]
    # Draws anew any future chance that is already fixed, such as the order of a deck.
    redraw: Callable[[StateT], None] = lambda state: None
    # Whether a state from a position names only blocks that have a row. Kernels do not check.
    in_range: Callable[[StateT], bool] = lambda state: True


@dataclass(frozen=True)
class GameSpec(Generic[OptionsT, StateT]):
    """A game's parts, put together."""

    options: type[OptionsT]
    # The real table, as the game finds it.
    fresh_table: Callable[[OptionsT, np.random.Generator], Table]
    rules: Rules[OptionsT, StateT]
    decoder: Decoder[StateT]
    observer: Observer[OptionsT, StateT]
    presenter: Presenter[StateT]
    # The script that plays as `careful`, as "module:Class".
    careful: str
    # The scripts of its gauntlet by their names, each as "module:Class".
    styles: Mapping[str, str] = field(default_factory=dict)
    # Draws anew what is already true of the table but hidden from a seat, in keeping with what
    # that seat is shown. The state's generator has just been seeded.
    redraw_unseen: Callable[[StateT, int], None] = lambda state, seat: None
    # Whether the friction and the density of these options fit what players have felt.
    fits_materials: Callable[[StateT, OptionsT], bool] = lambda state, options: True
    # The blocks as pixel observations show them, if the true ones would show what is hidden.
    as_seen: Callable[[StateT], Structure] = lambda state: state.table.structure
    # Other defaults, for a game that is too small to have a class of options of its own.
    defaults: Mapping[str, object] = field(default_factory=dict)
    # The names of its training preset in `configs/`, and of its weights in `agents/trained/`.
    preset: str | None = None
    trained: str | None = None
    # The space that the fixed camera of pixel observations takes in.
    room: Callable[[OptionsT], Room] = lambda options: Room()


def styles_of(package: str, *classes: str) -> dict[str, str]:
    """These classes of a package's module `styles`, with "OnEnd" under the name "on_end"."""
    return {to_snake(name): f"{package}.styles:{name}" for name in classes}
