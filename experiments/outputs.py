"""Files that a command is asked to write: checking their names, and tournaments as CSV."""

import csv
import io
import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from teeter.envs.core.arrays import Floats
from teeter.envs.core.errors import InputError
from teeter.envs.core.files import write_whole
from teeter.experiments.matches import VERDICTS

PLOTS = (".png", ".svg", ".pdf")


def check_output(path: Path, overwrite: bool, suffixes: Collection[str]) -> None:
    """Refuse, before any work, a file that could not be written or should not be replaced."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name should end in {' or '.join(suffixes)}")
    if path.is_dir():
        raise InputError(f"{path} is a folder")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists; choose another name, or give --overwrite")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"cannot write in {folder}")


def short_names(names: Sequence[str]) -> list[str]:
    """Each path's last part, and a checkpoint's step, unless two would then read the same."""
    paths = [Path(name) for name in names]
    checkpoints = [path for path in paths if re.fullmatch(r"[0-9]{12}\.safetensors", path.name)]
    several = len({path.parent for path in checkpoints}) > 1
    short = [
        f"{path.parent.parent.name} " * several + f"step {int(path.stem):,}"
        if path in checkpoints
        else path.name
        for path in paths
    ]
    return [s if s and short.count(s) == 1 else name for s, name in zip(short, names, strict=True)]


def point_shares(result: Mapping[str, Any]) -> Floats:
    """The share of the points that each row took off each column, with a half for a draw."""
    points = np.array(result["wins"]) + np.array(result["draws"]) / 2
    return np.where(np.eye(len(points)), np.nan, points / result["games_a_pair"])


def write_csv(path: Path, result: Mapping[str, Any]) -> None:
    if "ratings" in result:
        head = ["agent", "rating", "low", "high", *(entry["name"] for entry in result["ratings"])]
        rows = [
            [entry["name"], entry["rating"], *entry["interval"], *shares]
            for entry, shares in zip(result["ratings"], point_shares(result).tolist(), strict=True)
        ]
    else:
        head = ["agent", "games", *VERDICTS, "win_rate", "low", "high", "mean_score"]
        rows = [
            [
                *(agent["name"], agent["games"], *(agent[kind]["count"] for kind in VERDICTS)),
                *(agent["wins"]["rate"], *agent["wins"]["interval"], agent["mean_score"]),
            ]
            for agent in result["agents"]
        ]
    text = io.StringIO()
    csv.writer(text).writerows([map(_cell, row) for row in (head, *rows)])
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, text.getvalue().encode(errors="replace"))


def _cell(value: str | float) -> str | float:
    """Spreadsheets run text that starts like a formula, unless a quote comes first."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return "" if np.isnan(value) else round(value, 4)
