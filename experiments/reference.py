"""The docs' tables of options, actions and observation fields, written from the code.

`python -m teeter.experiments.reference docs` rewrites them in place.
"""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from teeter.configs.training import SECTIONS, TrainingConfig
from teeter.envs.core import materials
from teeter.envs.core.game import Game
from teeter.envs.core.registry import GAMES
from teeter.envs.settings import Settings
from teeter.envs.spaces.layout import Field, Hidden, Hint, Layout

START, END = "<!-- reference -->", "<!-- /reference -->"
_BOUNDS = {"ge": "from", "gt": "above", "le": "to", "lt": "below"}
# A default that takes more characters than this is left to the page's prose.
_LONGEST_DEFAULT = 40


def pages(folder: Path) -> dict[Path, str]:
    """Each page that has generated tables, as it should read."""
    parts = {f"{game}.md": _game(Game(game)) for game in GAMES}
    parts["training.md"] = _config()
    written = {}
    for name, part in parts.items():
        if not (folder / name).exists():  # A new game may have no page yet.
            continue
        before, _, rest = (folder / name).read_text("utf-8").partition(START)
        written[folder / name] = f"{before}{START}\n\n{part}\n\n{END}{rest.partition(END)[2]}"
    return written


def _game(game: Game) -> str:
    layout = game.layout
    sections = [
        "## Options",
        _settings("Option", game.spec.options, game.spec.defaults),
        "## Actions",
        f"With the default options there are {layout.action_count}. Each is a verb on a row.",
        _actions(layout),
        "## Observation",
        f"With the default options it has {layout.size} numbers: the header, then each kind of "
        "row. A number times its scale is the value in SI units. Fields that are marked as hints "
        'are left out with `observation="poses"` or `"pixels"`.',
        "### Header",
        _fields(layout.header),
    ]
    for number, rows in enumerate(layout.rows):
        twin = next((r.name for r in layout.rows[:number] if r.fields == rows.fields), None)
        fields = f"The same fields as a `{twin}` row." if twin else _fields(rows.fields)
        sections += [f"### `{rows.name}` rows ({rows.count})", fields]
    about = "`env.state()` is `player_0`'s observation, and then these arrays."
    return "\n\n".join([*sections, "## State", about, _hidden(layout.hidden)])


def _hidden(own: Sequence[Hidden]) -> str:
    rows = []
    for each in (*own, *materials.FIELDS):
        about = each.about + " It is there only if that option is given." * (each not in own)
        shape = " x ".join(map(str, each.shape)) or "1"
        rows.append([f"`{each.name}`", shape, _scale(each.scale), about])
    return _table(["Array", "Numbers", "Scale", "Meaning"], rows)


def _scale(scale: float | tuple[float, ...]) -> str:
    return ", ".join(f"{each:g}" for each in (scale if isinstance(scale, tuple) else [scale]))


def _config() -> str:
    parts = ["### At the top", _settings("Key", TrainingConfig, {})]
    for name, kind in SECTIONS.items():
        parts += [f"### `[{name}]`", str(kind.__doc__), _settings("Key", kind, {})]
    return "\n\n".join(parts)


def _settings(title: str, kind: type[Settings], defaults: Mapping[str, object]) -> str:
    rows = [
        [f"`{name}`", _default(field, defaults.get(name)), _allowed(field), field.description or ""]
        for name, field in kind.model_fields.items()
        if field.annotation not in SECTIONS.values()
    ]
    return _table([title, "Default", "Allowed", "Meaning"], rows)


def _default(field: FieldInfo, of_version: object) -> str:
    if field.is_required():
        return ""
    value = to_jsonable_python(
        field.get_default(call_default_factory=True) if of_version is None else of_version
    )
    text = json.dumps(value) if isinstance(value, str | list | dict) else repr(value)
    return f"`{text}`" if len(text) <= _LONGEST_DEFAULT else "as above"


def _allowed(field: FieldInfo) -> str:
    if get_origin(field.annotation) is Literal:
        return ", ".join(f"`{choice}`" for choice in get_args(field.annotation))
    return " ".join(
        f"{word} {getattr(bound, name):,}"
        for name, word in _BOUNDS.items()
        for bound in field.metadata
        if hasattr(bound, name)
    )


def _actions(layout: Layout) -> str:
    table = []
    for rows in layout.rows:
        for verb in rows.verbs:
            first, last = layout.action(verb.name), layout.action(verb.name, rows.count - 1)
            span = str(first) if first == last else f"{first} to {last}"
            table.append([span, f"`{verb.name}`", f"`{rows.name}`", verb.about])
    idle = [str(layout.action("idle")), "`idle`", "", "Open only to a player who is not to move."]
    return _table(["Actions", "Verb", "Rows", "Meaning"], [*table, idle])


def _fields(fields: Iterable[Field]) -> str:
    rows = []
    for each in fields:
        name = f"`{each.name}`" + " (hint)" * isinstance(each, Hint)
        rows.append([name, str(each.width), _scale(each.scale), each.about])
    return _table(["Field", "Numbers", "Scale", "Meaning"], rows)


def _table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [columns, ["---"] * len(columns), *rows]
    cells = [[" ".join(cell.split()).replace("|", r"\|") for cell in line] for line in lines]
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


if __name__ == "__main__":
    for page, text in pages(Path(sys.argv[1])).items():
        page.write_text(text, "utf-8")
