"""The weights that a run ended with, wherever the caller and the run have gone since."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from teeter.agents.networks.architecture import Architecture

# In a run folder: the newest weights, and the folder of earlier ones.
POLICY_FILE, CHECKPOINTS = "policy.safetensors", "checkpoints"


def checkpoint(folder: Path, steps: int) -> Path:
    return folder / CHECKPOINTS / f"{steps:012}.safetensors"


def checkpoint_steps(folder: Path) -> list[int]:
    """The steps at which a run folder has checkpoints."""
    return [int(file.stem) for file in (folder / CHECKPOINTS).glob("[0-9]" * 12 + ".safetensors")]


@dataclass(frozen=True)
class SavedPolicy(os.PathLike[str]):
    """A run folder after some steps, together with the network that its weights need."""

    path: Path  # It is absolute.
    given_path: Path = field(repr=False, compare=False)
    architecture: Architecture
    steps: int

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def folder(self) -> Path:
        """The path as it was given, while that still leads to the run."""
        return self.given_path if self.given_path.absolute() == self.path else self.path

    @property
    def source(self) -> Path:
        """The folder or, once a resumed run has gone further, the checkpoint of these steps."""
        is_newest = self.steps >= max(checkpoint_steps(self.path), default=0)
        return self.folder if is_newest else checkpoint(self.folder, self.steps)
