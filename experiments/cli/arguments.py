"""The arguments that commands share, and how they are read."""

import json
import tomllib
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer

from teeter.envs.core.registry import GAMES
from teeter.envs.errors import InputError, canonical

SEEDS: dict[str, Any] = {"min": 0, "max": 2**32 - 1, "help": "Seeds the games and the agents."}
GameName = Annotated[
    str, typer.Argument(help=f"One of {', '.join(GAMES)}; with -v0 and so on, that version of it.")
]
Agents = Annotated[
    list[str],
    typer.Argument(
        help="random, careful, trained, search[:BUDGET], lookahead[:BUDGET], style:NAME, a run "
        "folder, a weights file or module:Class. Fewer agents than seats are repeated in order."
    ),
]
Options = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="NAME=VALUE", help="An option of the game. Repeat it."),
]
Seed = Annotated[int, typer.Option(**SEEDS)]
Networks = Annotated[
    list[str] | None,
    typer.Option(
        metavar="MODULE:CLASS", help="A network of your own that weights need. Repeat it."
    ),
]
Workers = Annotated[int | None, typer.Option(help="Processes that play. One a core by default.")]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Play on this Dask scheduler's workers.")
]
Json = Annotated[bool, typer.Option("--json", help="Print the result alone, as JSON.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")]


def check_one_place(workers: int | None, cluster: str | None) -> None:
    if workers is not None and cluster is not None:
        raise InputError("give --workers or --cluster, not both: a cluster has its own workers")


def parse_options(pairs: Sequence[str] | None) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for pair in pairs or ():
        name, equals, text = pair.partition("=")
        if not equals:
            raise InputError(f'--option takes name=value, not "{pair}"')
        if canonical(name) in options:
            raise InputError(f'option "{canonical(name)}" is given twice')
        options[canonical(name)] = _value(text.strip())
    return options


def _value(text: str) -> object:
    """A list, table or number in JSON or TOML, or else the text itself."""
    readers: list[Callable[[str], object]] = [json.loads, lambda v: tomllib.loads(f"v={v}")["v"]]
    for read in readers:
        try:
            return read(text)
        except (ValueError, RecursionError):
            continue
    return text
