"""Reading groups of runs, given as LABEL=RUNS."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path

from teeter.envs.errors import InputError


def read_groups(words: Sequence[str]) -> tuple[dict[str, list[Path]], list[Path]]:
    """The runs of each label, and the runs that have none. A label may be given again."""
    labelled: dict[str, list[Path]] = {}
    bare = []
    for word in words:
        if "=" not in word or os.path.exists(word):
            bare.append(Path(word))
        else:
            label, runs = _group(word)
            labelled.setdefault(label, []).extend(runs)
    return {label: _each_once(runs) for label, runs in labelled.items()}, bare


def _group(word: str) -> tuple[str, list[Path]]:
    """Labels and paths may both hold "=", so the label ends at the first that runs follow."""
    splits = [(word[:at].strip(), word[at + 1 :]) for at, sign in enumerate(word) if sign == "="]
    for label, runs in splits:
        if label and all(found := [_matches(part) for part in _parts(runs)]):
            return label, [path for paths in found for path in paths]
    label, runs = splits[0]
    if not (label and runs):
        raise InputError(f'a group is a label and its runs, like "LABEL=runs/a_*", not "{word}"')
    missing = next(part for part in _parts(runs) if not _matches(part))
    raise InputError(f'group "{label}": no run matches "{missing}"')


def _parts(runs: str) -> list[str]:
    return [runs] if _matches(runs) else [part.strip() for part in runs.split(",")]


def _matches(pattern: str) -> list[Path]:
    """A shell does not expand a pattern that follows a label, so that is done here."""
    path = os.path.expanduser(pattern)
    return [Path(each) for each in ([path] if os.path.exists(path) else sorted(glob.glob(path)))]


def _each_once(runs: Sequence[Path]) -> list[Path]:
    """A run that counted twice would narrow its group's interval."""
    return list({run.resolve(): run for run in runs}.values())
