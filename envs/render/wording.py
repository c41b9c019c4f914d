"""An observation in words: its header as a list, its rows as tables, and its spots as a grid.

Nothing here is given a game's state, so the words cannot tell more than the observation does.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from teeter.envs.arrays import Floats, Records
from teeter.envs.spaces.layout import Features, Field, Layout

Point = tuple[float, float]
# The units of the fields that games share. Others are written as they are, in SI units.
_LENGTHS = ("position", "extent", "offset", "distance", "load_offset", "margin", "balance")
_UNITS = dict.fromkeys(_LENGTHS, "mm") | {"load": "g", "mass": "g", "heading": "degrees"}
# The text opens with these, and a grid stands for the others.
_OPENING, _GRID = ("decision", "turn", "seated", "mover"), ("position", "offset", "distance")
_KEY = """Lengths are in millimetres. The table is at z = 0, and z is up. Angles are in degrees, \
anticlockwise from +x as seen from above. "Along" a block and "forward" are the way of its \
heading, and "across" and "left" are a quarter turn anticlockwise from that. A column that is \
mostly the same is given under its table. A fact or a column that is missing is 0."""


@dataclass(frozen=True)
class Wording:
    """How a game's observations read. One that leaves all of this out gets plain tables."""

    # What is asked, from the observation and the name of the decision.
    ask: Callable[[Features, str], str] = lambda seen, decision: f'The decision is "{decision}".'
    key: str = "A number with no unit is in SI units."  # The pieces' sizes, and the directions.
    lengths: Collection[str] = ()  # Its own fields that are in metres.
    # What follows from the rest of the text, as "KIND" or "KIND.FIELD". The header is a kind.
    implied: Collection[str] = ()
    # From the options: the names of a kind's rows, or of a wide field's parts. () means the seats.
    names: Callable[[Any], Mapping[str, Sequence[object]]] = lambda options: {}
    # The kinds of row whose table the game writes itself, and explains in its key.
    tables: Mapping[str, Callable[[Records], list[str]]] = field(default_factory=dict)
    # The coordinates of the spots of a grid.
    offsets: Callable[[Features], Floats] = lambda seen: seen["spot"]["offset"]


class Writer:
    def __init__(self, wording: Wording, layout: Layout, options: Any, seen: Features) -> None:
        self._wording, self._seen = wording, seen
        self._units = _UNITS | dict.fromkeys(wording.lengths, "mm")
        others = [f"seat +{step}" for step in range(1, options.players)]
        seats = ["you", "opponent"] if len(others) == 1 else ["you", *others]
        self._names = {k: v or seats for k, v in {"scores": (), **wording.names(options)}.items()}
        kinds = {"header": tuple(each for each in layout.header if each.name not in _OPENING)}
        self._fields = {
            kind: [each for each in fields if f"{kind}.{each.name}" not in wording.implied]
            for kind, fields in (kinds | {r.name: r.own_fields for r in layout.rows}).items()
            if fields and kind not in wording.implied
        }

    def key(self) -> Iterator[str]:
        """How to read the rest. A one-hot field is written by name, so it needs no line."""
        yield from (_KEY, self._wording.key)
        for kind, fields in self._fields.items():
            if not fields or kind in self._wording.tables:
                continue
            yield "The facts:" if kind == "header" else f"The columns for a {kind}:"
            for each in (f for f in fields if "one-hot" not in f.about.lower()):
                yield f"- {self._title(each)}: {each.about.replace('Cosine and sine of t', 'T')}"

    def facts(self) -> str:
        values = ((each, self._seen.header[each.name]) for each in self._fields["header"])
        return "; ".join(f"{self._title(f)}: {self._cell(f, v)}" for f, v in values if v.any())

    def table(self, kind: str, names: Mapping[int, str] | None = None) -> list[str]:
        """The rows that are in use, or else these rows under these names."""
        if kind in self._wording.tables:
            return self._wording.tables[kind](self._seen[kind])
        rows, called = self._seen[kind], self._names.get(kind) or range(len(self._seen[kind]))
        shown = rows["present"].nonzero()[0].tolist()
        if "position" in (rows.dtype.names or ()):
            shown.sort(key=lambda row: -rows["position"][row].flat[-1])  # The highest first.
        names = names or {row: str(called[row]) for row in shown}
        columns, notes = {kind: list(names.values())}, []
        for each, cells in self._columns(kind, list(names)):
            [(usual, count)] = Counter(cells).most_common(1)
            if each.name == "position" or len(cells) < 6 or 4 * count < 3 * len(cells):
                columns[self._title(each)] = cells
                continue
            odd = [f"{n} has {c}" for n, c in zip(columns[kind], cells, strict=True) if c != usual]
            but = f", but {kind} {', '.join(odd)}" * bool(odd)
            notes.append(f"{self._title(each)}: {usual} for all{but}")
        lines = map("|".join, [tuple(columns), *zip(*columns.values(), strict=True)])
        return [*lines, *notes] if names and kind in self._fields else []

    def grid(self, points: Mapping[int, Point]) -> Iterator[str]:
        """These spots, at these coordinates, with a map of each field that differs among them."""
        along, across = (sorted(set(axis)) for axis in zip(*points.values(), strict=True))
        yield from (f"along (mm): {numbers(along)}", f"across (mm): {numbers(across)}")
        maps = {}
        for each, cells in self._columns("spot", list(points), _GRID):
            if len(set(cells)) > 1:
                maps[self._title(each)] = cells
            else:
                yield f"{self._title(each)}: {cells[0]} for all"
        if len(points) < len(along) * len(across):
            yield "A spot that is marked x is closed."
            maps = maps or {"open": ["o"] * len(points)}
        if maps:
            yield "A map has a line for each along, and a value for each across."
        for title, cells in maps.items():
            yield f"{title}:"
            at = dict(zip(points.values(), cells, strict=True))
            yield from (f"{a:zg}: {' '.join(at.get((a, b), 'x') for b in across)}" for a in along)

    def _columns(
        self, kind: str, rows: list[int], but: Collection[str] = ()
    ) -> Iterator[tuple[Field, list[str]]]:
        for each in self._fields.get(kind, ()):
            if (values := self._seen[kind][each.name][rows]).any() and each.name not in but:
                yield each, [self._cell(each, value) for value in values]

    def _title(self, each: Field) -> str:
        return f"{each.name} ({unit})" if (unit := self._units.get(each.name)) else each.name

    def _cell(self, each: Field, value: Any) -> str:
        parts, unit = np.ravel(value), self._units.get(each.name)
        if unit == "degrees":
            return numbers(np.degrees([np.arctan2(*parts[::-1])] if each.width == 2 else parts), 0)
        if each.width == 1 or each.name not in self._names:
            return numbers(parts * 1000, int(unit == "mm")) if unit else numbers(parts, 3)
        named = zip(self._names[each.name], parts, strict=False)
        if each.scale == 1:  # They are flags.
            return " and ".join(str(name) for name, part in named if part)
        return ", ".join(f"{name} = {numbers([part], 2)}" for name, part in named)


def numbers(values: Any, digits: int = 1) -> str:
    return ",".join(f"{round(float(value), digits):zg}" for value in values)
