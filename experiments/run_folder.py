"""The folder that a training run writes."""

import json
import platform
from importlib import metadata
from pathlib import Path

from teeter.agents.weights import POLICY_FILE, write_weights
from teeter.configs.training import TrainingConfig, as_toml
from teeter.envs.aec import TeeterEnv
from teeter.envs.core.arrays import Vector
from teeter.envs.core.errors import InputError
from teeter.envs.core.files import write_whole

FORMAT_VERSION = 1
_PACKAGES = ("teeter", "mujoco", "numba", "numpy", "torch", "stable-baselines3", "sb3-contrib")


class RunFolder:
    def __init__(self, path: Path, config: TrainingConfig) -> None:
        """Claim a new or empty folder."""
        self.path = path
        self.events = path / "tensorboard"
        self.policy = path / POLICY_FILE
        self._checkpoints = path / "checkpoints"
        try:
            if path.exists() and not path.is_dir():
                raise InputError(f"{path} is a file; --out takes a new or empty folder")
            if path.exists() and any(not entry.name.startswith(".") for entry in path.iterdir()):
                held = "another run" if self._checkpoints.exists() else "other files"
                raise InputError(f"{path} holds {held}; --out takes a new or empty folder")
            self._checkpoints.mkdir(parents=True)  # Of two runs that race for it, one fails here.
        except OSError as error:
            raise InputError(f"{path}: cannot make the run folder: {error.strerror}") from None
        versions = {package: metadata.version(package) for package in _PACKAGES}
        about = {
            "format_version": FORMAT_VERSION,
            "versions": {"python": platform.python_version(), **versions},
        }
        write_whole(path / "run.json", json.dumps(about, indent=2).encode())
        write_whole(path / "config.toml", as_toml(config).encode())

    def save(self, weights: dict[str, Vector], env: TeeterEnv, steps: int) -> None:
        for path in (self._checkpoints / f"{steps:012}.safetensors", self.policy):
            write_weights(path, weights, env, steps)
