"""The flags and arguments that commands share, and how they are read."""

import glob
import json
import os
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from teeter.agents.loading import agent_name, is_a_name, split_prefix
from teeter.envs.core.registry import GAMES, find_id, load_spec
from teeter.envs.errors import InputError, canonical

SEEDS: dict[str, Any] = {"min": 0, "max": 2**32 - 1, "help": "Seeds the games and the agents."}
PLOT_SUFFIXES, PLOT_HELP = (".png", ".svg", ".pdf"), "FILE.png, FILE.svg or FILE.pdf."
GROUPS_HELP = 'A group is a label and its runs, as in "small=runs/a,runs/b" or "big=runs/big_*".'
GameName = Annotated[str, typer.Argument(help=f"One of {', '.join(GAMES)}, or module:SPEC.")]
# Giving it loads the game, and the game's files then open.
Spec = Annotated[
    str | None,
    typer.Option(
        metavar="MODULE:SPEC",
        help="The game of your own that the files are of.",
        callback=lambda name: name and load_spec(find_id(name)) and name,
    ),
]
AgentNames = Annotated[
    list[str],
    typer.Argument(
        help="random, careful, trained, search[:BUDGET], style:NAME, sample:AGENT, a run folder, "
        "a weights file or module:Class. Fewer agents than seats are repeated in order."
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

Member = TypeVar("Member", bound=Path | str)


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


def read_groups(
    words: Sequence[str], matches: Callable[[str], list[Member]]
) -> tuple[dict[str, list[Member]], list[Path]]:
    """The members of each label, and the runs that have none. A label may be given again."""
    labelled: dict[str, list[Member]] = {}
    bare = []
    for word in words:
        if "=" not in word or os.path.exists(word):
            bare.append(Path(word))
        else:
            label, runs = _group(word, matches)
            labelled.setdefault(label, []).extend(runs)
    return {label: _each_once(runs) for label, runs in labelled.items()}, bare


def _group(word: str, matches: Callable[[str], list[Member]]) -> tuple[str, list[Member]]:
    """Labels and paths may both hold "=", so the label ends at the first that runs follow."""

    def parts(runs: str) -> list[str]:
        return [runs] if paths(split_prefix(runs)[1]) else [p.strip() for p in runs.split(",")]

    splits = [(word[:at].strip(), word[at + 1 :]) for at, sign in enumerate(word) if sign == "="]
    for label, runs in splits:
        if label and all(found := [matches(part) for part in parts(runs)]):
            return label, [member for members in found for member in members]
    label, runs = splits[0]
    if not (label and runs):
        raise InputError(f'a group is a label and its runs, like "LABEL=runs/a_*", not "{word}"')
    missing = next(part for part in parts(runs) if not matches(part))
    raise InputError(f'group "{label}": no run matches "{missing}"')


def paths(pattern: str) -> list[Path]:
    """A shell does not expand a pattern that follows a label, so that is done here."""
    path = os.path.expanduser(pattern)
    return [Path(each) for each in ([path] if os.path.exists(path) else sorted(glob.glob(path)))]


def agents(pattern: str) -> list[Path | str]:
    """Some runs, the same after "sample:" or "search:N:", or else one agent's name."""
    prefix, rest = split_prefix(pattern)
    if found := paths(pattern):
        return list(found)
    if found := paths(rest):
        return [f"{prefix}{agent_name(path)}" for path in found]
    return [agent_name(pattern)] if is_a_name(pattern) else []


def _each_once(runs: Sequence[Member]) -> list[Member]:
    """A run that counted twice would narrow its group's interval."""
    return list({run.resolve() if isinstance(run, Path) else run: run for run in runs}.values())
