"""Agents' names, shortened for tables and pictures."""

import re
from collections.abc import Sequence
from pathlib import Path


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
