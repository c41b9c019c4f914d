"""The layout of a game's flat observation and flat action space.

An observation is a header and then rows: one for each block, offered spot or other choice. An
action is a verb applied to a row. Encoders, scripted players, the network and the docs all read
the layout, so no index is written by hand.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from teeter.envs.arrays import Records, Vector
from teeter.envs.errors import InputError, unknown
from teeter.envs.spaces.levels import FEATURES, ObservationType

# The header has room for this many seats.
MAX_PLAYERS = 8
# Scaled values are about -1 to 1, and are cut off here.
BOUND = 10.0
_LOWEST, _HIGHEST = np.float32(-BOUND), np.float32(BOUND)

Observation = dict[str, Any]  # The vector as "observation", "action_mask", and maybe "pixels".
Batch = TypeVar("Batch", bound=Any)  # A numpy array or a torch tensor.


@dataclass(frozen=True)
class Field:
    """A named value. An observation holds it, in SI units, divided by `scale`."""

    name: str
    about: str
    scale: float = 1.0
    width: int = 1


@dataclass(frozen=True)
class Hint(Field):
    """A field that statics gives, and not the eye or the fingers. Only `features` has these."""


@dataclass(frozen=True)
class Margin(Hint):
    """A spot's hint that is positive if the piece is expected to stand there."""


@dataclass(frozen=True)
class Hidden:
    """An array that `env.state()` has after the observation, in SI units divided by `scale`."""

    name: str
    about: str
    shape: tuple[int, ...] = ()
    scale: float | tuple[float, ...] = 1.0  # Or one for each column.


@dataclass(frozen=True)
class Verb:
    name: str
    about: str


@dataclass(frozen=True)
class Choice(Verb):
    """A verb that only leads on to the mover's spots, so that a search can look past it."""


PRESENT = Field("present", "1 if the row is in use; the rest of an unused row is 0.")


@dataclass(frozen=True)
class Rows:
    """`count` rows of one kind. Each starts with `present`, and each verb is an action on each.

    The network skips unused rows, so a row that the mask opens must be present.
    """

    name: str
    count: int
    own_fields: tuple[Field, ...]
    verbs: tuple[Verb, ...] = ()

    @property
    def fields(self) -> tuple[Field, ...]:
        return (PRESENT, *self.own_fields)

    @property
    def width(self) -> int:
        return sum(field.width for field in self.fields)

    def columns(self, name: str) -> slice:
        """Where a field is in a row."""
        names = [field.name for field in self.fields]
        if name not in names:
            raise unknown("field", name, names, f"{self.name} rows")
        first = sum(field.width for field in self.fields[: names.index(name)])
        return slice(first, first + self.fields[names.index(name)].width)


class Move(NamedTuple):
    """An action, by name."""

    verb: str
    row: int = 0


# The only action open to a player who is not to move, so that no mask is ever empty.
IDLE = Move("idle")
_move = cache(Move)  # Looking one up takes a fifth as long as making it.


def moves_on(verb: str, rows: Iterable[int]) -> list[Move]:
    return [_move(verb, row) for row in rows]


def row_type(fields: Sequence[Field]) -> np.dtype[np.void]:
    """The record of a row with these fields of its own, or of the start of a longer row."""
    return _dtype((PRESENT, *fields))


def copy_rows(rows: Records, source: Records) -> None:
    """`rows[:] = source`, which numpy would do field by field."""
    rows.view(np.float32)[:] = source.view(np.float32)


class Features:
    """An observation in SI units, by name: `.header["turn"]`, or `["block"]["height"]`."""

    def __init__(self, values: Vector, header: Records, rows: dict[str, Records]) -> None:
        self.values, self.header, self._rows = values, header, rows
        self.hidden: dict[str, Vector] = {}  # If it was read from a state.

    def __getitem__(self, name: str) -> Records:
        return self._rows[name]


class Layout:
    """Where everything is in a game's observations and actions, for one set of options.

    Attributes:
        size: The length of an observation's vector.
        action_count: The number of actions, with `idle`.
        header: The header's fields, which take `header_width` numbers.
        rows: Each kind of row, in the order of the vector.
        hidden: The arrays that follow in a state, which has `state_size` numbers in all.
        picture: The shape (height, width, 3) of an observation's "pixels", or None.
    """

    def __init__(
        self,
        decisions: Iterable[str],
        header: Sequence[Field],
        rows: Sequence[Rows],
        hidden: Sequence[Hidden] = (),
        picture: tuple[int, int, int] | None = None,
    ) -> None:
        """`header` follows the fields that all games have."""
        self.decisions, self._own_header = tuple(map(str, decisions)), tuple(header)
        self.header = (*_common_header(self.decisions), *header)
        self.rows = tuple(rows)
        self.hidden, self.picture = tuple(hidden), picture
        self.header_width = sum(field.width for field in self.header)
        self.moves = (
            *(
                Move(verb.name, n)
                for kind in rows
                for verb in kind.verbs
                for n in range(kind.count)
            ),
            IDLE,
        )
        self.action_count = len(self.moves)
        self._actions: dict[tuple[str, int], int] = {
            move: action for action, move in enumerate(self.moves)
        }
        assert len(self._actions) == len(self.moves), "two kinds of row share a verb"
        # For each verb, where its actions lie in a mask.
        self._verbs = {
            verb.name: slice(first := self.action(verb.name), first + kind.count)
            for kind in rows
            for verb in kind.verbs
        }
        parts = [(self.header, 1), *((kind.fields, kind.count) for kind in rows)]
        scales = [np.tile(_scales(fields), count) for fields, count in parts]
        self._scale = np.concatenate(scales)
        self._dtypes = [_dtype(fields) for fields, _ in parts]
        ends = np.cumsum([len(part) for part in scales]).tolist()
        # Where the header, and then each kind of row, lies in the vector.
        self._spans = [slice(a, b) for a, b in zip([0, *ends], ends, strict=False)]
        self.size = len(self._scale)
        self.state_size = self.size + sum(math.prod(each.shape) for each in self.hidden)
        hints = [
            [isinstance(f, Hint) for f in fields for _ in range(f.width)] for fields, _ in parts
        ]
        tiled = [np.tile(each, count) for each, (_, count) in zip(hints, parts, strict=True)]
        self.unhinted = np.flatnonzero(~np.concatenate(tiled))  # Places in the vector.
        names = [kind.name for kind in rows]
        self._kinds = tuple(zip(names, self._spans[1:], self._dtypes[1:], strict=True))
        self._views = tuple(
            (kind.name, kind.count, dtype, span.start * self._scale.itemsize)
            for kind, (_, span, dtype) in zip(rows, self._kinds, strict=True)
        )

    def __deepcopy__(self, memo: object) -> "Layout":
        return self

    def seen_with(self, obs_type: ObservationType, hidden: Sequence[Hidden]) -> "Layout":
        """This layout of features at another level, and with more that is hidden."""

        def kept(fields: Iterable[Field]) -> tuple[Field, ...]:
            return tuple(f for f in fields if obs_type == FEATURES or not isinstance(f, Hint))

        rows = [replace(kind, own_fields=kept(kind.own_fields)) for kind in self.rows]
        picture = (*obs_type.picture_size[::-1], 3) if obs_type.picture_size else None
        return Layout(
            self.decisions, kept(self._own_header), rows, (*self.hidden, *hidden), picture
        )

    def action(self, verb: str, row: int = 0) -> int:
        """The action that applies a verb to a row."""
        return self._actions[verb, row]

    def open_rows(self, mask: NDArray[np.int8], verb: str) -> NDArray[np.intp]:
        """The rows to which a mask allows this verb."""
        return mask[self._verbs[verb]].nonzero()[0]

    def mask(
        self, moves: Iterable[Move], verb: str = "", rows: Sequence[int] = ()
    ) -> NDArray[np.int8]:
        """These moves, and a verb on these rows, which is far quicker than a move for each."""
        mask = bytearray(self.action_count)  # It takes single items far quicker than an array.
        for action in map(self._actions.__getitem__, moves):
            mask[action] = 1
        if rows:
            first = self.action(verb, max(rows)) - max(rows)
            assert min(rows) >= 0
            for row in rows:
                mask[first + row] = 1
        return np.frombuffer(mask, np.int8)

    def blank(self) -> Features:
        return self._features(np.zeros(self.size, np.float32))

    def encode(self, features: Features) -> Vector:
        scaled: Vector = features.values / self._scale
        return np.minimum(np.maximum(scaled, _LOWEST, out=scaled), _HIGHEST, out=scaled)

    def read(self, observation: Vector) -> Features:
        """An observation's vector, a state, or a batch of either, by name and in SI units."""
        try:
            values = np.asarray(observation, np.float32, order="C")
        except (TypeError, ValueError):
            kind = type(observation).__name__
            raise InputError(f'read takes the array "observation", not a {kind}') from None
        if values.shape == (self.size,):
            return self._features(values * self._scale)
        *batch, size = values.shape or (0,)
        if size not in (self.size, self.state_size):
            state = f" and a state {self.state_size}" * (self.state_size != self.size)
            raise InputError(f"an observation here has {self.size} numbers{state}, not {size}")
        seen, first = values[..., : self.size] * self._scale, self.size
        rows = {name: seen[..., span].view(dtype) for name, span, dtype in self._kinds}
        features = Features(seen, seen[..., self._spans[0]].view(self._dtypes[0])[..., 0], rows)
        for each in self.hidden if size == self.state_size else ():
            end = first + math.prod(each.shape)
            array = values[..., first:end].reshape((*batch, *each.shape))
            features.hidden[each.name], first = array * np.array(each.scale, np.float32), end
        return features

    def split(self, observations: Batch) -> dict[str, Batch]:
        """Observation vectors (..., size) in parts, still scaled, as numpy or torch gave them.

        "header" is (..., header_width), and each kind of row is (..., count, width).
        """
        *batch, size = observations.shape or (0,)
        if size != self.size:
            raise InputError(f"an observation here has {self.size} numbers, not {size}")
        parts = {"header": observations[..., self._spans[0]]}
        for kind, span in zip(self.rows, self._spans[1:], strict=True):
            parts[kind.name] = observations[..., span].reshape(*batch, kind.count, kind.width)
        return parts

    def join(self, scores: Mapping[str, Batch]) -> Batch:
        """Logits (..., action_count), from (..., count, verbs) for each kind that has verbs."""
        like = next(iter(scores.values()))
        batch, first = tuple(like.shape[:-2]), 0
        zeros = getattr(like, "new_zeros", None) or partial(np.zeros, dtype=like.dtype)
        logits: Any = zeros((*batch, self.action_count))
        for kind in (kind for kind in self.rows if kind.verbs):
            shape, count = (*batch, kind.count, len(kind.verbs)), kind.count * len(kind.verbs)
            if kind.name not in scores or scores[kind.name].shape != shape:
                raise InputError(f'the scores of "{kind.name}" rows should have the shape {shape}')
            by_verb = scores[kind.name].swapaxes(-1, -2)
            logits[..., first : first + count] = by_verb.reshape(*batch, count)
            first += count
        return cast(Batch, logits)

    def decision(self, features: Features) -> str:
        return self.decisions[int(features.header["decision"].argmax())]

    def signature(self) -> dict[str, list[str]]:
        """The names that a policy's weights depend on. The numbers of rows are not among them."""
        names = {"decisions": list(self.decisions), "header": _names(self.header)}
        for kind in self.rows:
            names[f"{kind.name}.fields"] = _names(kind.fields)
            names[f"{kind.name}.verbs"] = [verb.name for verb in kind.verbs]
        return names

    def _features(self, values: Vector) -> Features:
        rows = {
            name: np.ndarray(count, dtype, values, start)
            for name, count, dtype, start in self._views
        }
        return Features(values, np.ndarray((), self._dtypes[0], values), rows)


def _common_header(decisions: Sequence[str]) -> tuple[Field, ...]:
    seats = "for each seat, starting with the observer's and padded to eight"
    return (
        Field("decision", f"One-hot: {', '.join(decisions)}.", width=len(decisions)),
        Field("turn", "Turns completed.", 50),
        Field("seated", f"1 if someone plays there, {seats}.", width=MAX_PLAYERS),
        Field("mover", f"1 if it is to move, or was at the end, {seats}.", width=MAX_PLAYERS),
        Field("scores", f"The score, {seats}.", 20, MAX_PLAYERS),
    )


def _scales(fields: Sequence[Field]) -> Vector:
    return np.array([f.scale for f in fields for _ in range(f.width)], np.float32)


@cache  # Compiled code recognises a type that it has seen by its identity first.
def _dtype(fields: tuple[Field, ...]) -> np.dtype[np.void]:
    return np.dtype([(f.name, np.float32, () if f.width == 1 else (f.width,)) for f in fields])


def _names(fields: Sequence[Field]) -> list[str]:
    return [f.name if f.width == 1 else f"{f.name}[{f.width}]" for f in fields]
