"""The folder that a training run writes."""

import json
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

from filelock import FileLock, Timeout

from teeter.agents.weights import CHECKPOINTS, POLICY_FILE, write_weights
from teeter.configs.training import MAY_CHANGE, TrainingConfig, as_toml, differences
from teeter.envs.aec import TeeterEnv
from teeter.envs.core.errors import InputError
from teeter.envs.core.files import write_whole
from teeter.experiments.training.state import RunState, read_state, write_state

FORMAT_VERSION = 1
_PACKAGES = ("teeter", "mujoco", "numba", "numpy", "torch", "stable-baselines3", "sb3-contrib")


class RunFolder:
    """Nothing is written until it is `claimed`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.events = path / "tensorboard"
        self.policy = path / POLICY_FILE
        self.config = path / "config.toml"
        self._checkpoints = path / CHECKPOINTS
        self._state = path / "state.safetensors"

    def check_unused(self) -> None:
        path = self.path
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file; --out takes a new or empty folder")
        if self.config.exists() and self._checkpoints.exists():
            raise InputError(f"{path} holds another run; give --resume, or a new folder")
        if path.exists() and any(not entry.name.startswith(".") for entry in path.iterdir()):
            raise InputError(f"{path} holds other files; --out takes a new or empty folder")

    def check_used(self) -> None:
        if not self.config.is_file():
            raise InputError(f"{self.path} holds no run to resume")

    def last_state(self, config: TrainingConfig) -> RunState | None:
        """Where a run with this config got to. One that was killed early has saved nothing."""
        if not self._state.exists():
            if any(int(p.stem) for p in self._checkpoints.glob("[0-9]" * 12 + ".safetensors")):
                raise InputError(f"{self.path} cannot be resumed: it has no {self._state.name}")
            return None
        state, stored = read_state(self._state)
        if changed := differences(TrainingConfig.parse(stored, str(self._state), "key"), config):
            free = " and ".join(MAY_CHANGE)
            raise InputError(f"{self.path} was trained with {changed[0]}; only {free} may change")
        return state

    @contextmanager
    def claimed(self, config: TrainingConfig, resume: bool) -> Iterator[None]:
        """Keep other runs out, and write the config."""
        lock = FileLock(self.path / ".lock", timeout=0)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise InputError(f"{self.path} is in use by a run that is still training") from None
        except OSError as error:
            raise InputError(f"{self.path}: cannot write there: {error.strerror}") from None
        try:
            if not resume:
                self.check_unused()  # Another run may have come and gone since the first look.
            for left_by_a_kill in self.path.rglob(".*.partial.safetensors"):
                left_by_a_kill.unlink()
            write_whole(self.config, as_toml(config).encode())
            self._checkpoints.mkdir(exist_ok=True)
            if not (about := self.path / "run.json").exists():
                write_whole(about, _about().encode())
            yield
        finally:
            lock.release()

    def save(self, state: RunState, config: TrainingConfig, env: TeeterEnv) -> None:
        """The state goes first, so that a run which is killed midway can write the rest again."""
        write_state(self._state, state, config.model_dump(mode="json"))
        for path in (self._checkpoints / f"{state.steps:012}.safetensors", self.policy):
            write_weights(path, state.weights, env, state.steps)


def _about() -> str:
    versions = {package: metadata.version(package) for package in _PACKAGES}
    versions = {"python": platform.python_version(), **versions}
    return json.dumps({"format_version": FORMAT_VERSION, "versions": versions}, indent=2)
