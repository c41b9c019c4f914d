"""The folder that a training run writes."""

import json
import platform
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

from filelock import FileLock, Timeout

from teeter.agents.networks.architecture import Architecture
from teeter.agents.weights import (
    CHECKPOINTS,
    POLICY_FILE,
    checkpoint,
    checkpoint_steps,
    write_policy,
)
from teeter.configs.loading import MAY_CHANGE, as_toml, differences, read_resolved
from teeter.configs.training import TrainingConfig
from teeter.envs.errors import InputError
from teeter.envs.files import write_whole
from teeter.experiments.training.state import RunState, read_state, write_state

# Of run.json. The other files have their own.
FORMAT_VERSION = 1
_PACKAGES = ("teeter", "mujoco", "numba", "numpy", "torch", "stable-baselines3", "sb3-contrib")


class RunFolder:
    """Nothing is written until it is `locked`."""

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
            raise InputError(f"{path} is a file; name a new or empty folder with", "out")
        if self.config.exists() and self._checkpoints.exists():
            raise InputError(
                f"{path} holds another run; choose a new folder, or go on with", "resume"
            )
        if path.exists() and any(not entry.name.startswith(".") for entry in path.iterdir()):
            raise InputError(f"{path} holds other files; name a new or empty folder with", "out")

    def check_used(self) -> None:
        if not self.config.is_file():
            raise InputError(f"{self.path} holds no run to resume")
        read_resolved(self.config)  # An emptied file would pass for a config that changes nothing.

    def last_state(
        self,
        config: TrainingConfig,
        learner: Architecture,
        networks: Mapping[str, Sequence[Architecture]],
    ) -> RunState | None:
        """Where a run with this config got to. One that was killed early has saved nothing."""
        if not self._state.exists():
            if any(checkpoint_steps(self.path)):
                raise InputError(f"{self.path} cannot be resumed: it has no {self._state.name}")
            return None
        state, stored = read_state(self._state, learner, networks)
        if changed := differences(stored, config):
            free = ", ".join(MAY_CHANGE)
            raise InputError(f"{self.path} was trained with {changed[0]}; only {free} may change")
        return state

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out. Only what is read in here can be relied on."""
        lock = FileLock(self.path / ".lock", timeout=0)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise InputError(f"{self.path} is in use by a run that is still training") from None
        except OSError as error:
            raise InputError(f"{self.path}: cannot write there: {error.strerror}") from None
        try:
            yield
        finally:
            lock.release()

    def begin(self, config: TrainingConfig) -> None:
        for left_by_a_kill in self.path.rglob(".*.partial.safetensors"):
            left_by_a_kill.unlink()
        write_whole(self.config, as_toml(config).encode())
        self._checkpoints.mkdir(exist_ok=True)
        if not (about := self.path / "run.json").exists():
            write_whole(about, _about().encode())

    def save(self, state: RunState, config: TrainingConfig) -> None:
        """The state goes first, so that a run which is killed midway can write the rest again."""
        write_state(self._state, state, config)
        self.save_weights(state, config)

    def save_weights(self, state: RunState, config: TrainingConfig) -> None:
        self._checkpoints.mkdir(exist_ok=True)
        for path in (checkpoint(self.path, state.steps), self.policy):
            write_policy(path, state.policy, config.game_at(), state.steps)


def _about() -> str:
    versions = {package: metadata.version(package) for package in _PACKAGES}
    versions = {"python": platform.python_version(), **versions}
    return json.dumps({"format_version": FORMAT_VERSION, "versions": versions}, indent=2)
