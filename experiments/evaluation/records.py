"""The records of games and of agents, and the results file that holds them."""

import hashlib
import inspect
import json
import platform
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from teeter.agents.loading import Entrant
from teeter.agents.policy import Policy
from teeter.envs.arrays import Arrays
from teeter.envs.core.progress import Result
from teeter.envs.errors import InputError
from teeter.envs.files import Record, check_output, checksum, write_whole
from teeter.envs.spaces.actions import Action

FORMAT_VERSION = 1
MAX_MEGABYTES = 256
MAX_GAMES, MAX_AGENTS = 10_000_000, 64


@dataclass(frozen=True)
class GameRecord(Result):
    """One finished game. `winners` and `losers` are seats, which count from 0."""

    seed: int
    seats: tuple[str, ...]  # The name of the agent in each.
    # After `env.reset(seed=seed)`, stepping these plays the game again.
    actions: tuple[Action, ...] = field(default=(), repr=False, hash=False)
    # For each seat that was asked in words: its "decisions", "retries" and "forfeits".
    replies: dict[int, dict[str, int]] = field(default_factory=dict, repr=False, hash=False)


class AgentRecord(Record):
    name: str
    privileged: bool
    # A SHA-256, or None for an object, whose state is its own, and for a class with no source file.
    checksum: str | None
    checksum_of: Literal["weights", "source"] | None

    @classmethod
    def of(cls, entrant: Entrant) -> Self:
        # A search and a model of Stable-Baselines3's have a policy, and a script a kind.
        maker: Any = getattr(entrant.factory, "policy", entrant.factory)
        content: Literal["weights", "source"] = "weights"
        if isinstance(maker, Policy):
            digest = _of_weights(maker.weights)
        elif hasattr(maker, "state_dict"):
            digest = _of_weights({k: v.cpu().numpy() for k, v in maker.state_dict().items()})
        else:
            digest, content = _of_source(getattr(maker, "kind", None)), "source"
        return cls(
            name=entrant.name,
            privileged=entrant.privileged,
            checksum=digest,
            checksum_of=content if digest else None,
        )


def _of_weights(weights: Arrays) -> str | None:
    """The same for a module as for its file, whatever else that file says."""
    digest = hashlib.sha256()
    for name, array in sorted(weights.items()):
        digest.update(json.dumps([name, array.dtype.name, array.shape]).encode() + array.tobytes())
    return digest.hexdigest() if weights else None


def _of_source(kind: object) -> str | None:
    """Of a class's name, and of the files that define it and its bases."""
    if not isinstance(kind, type):
        return None
    modules = dict.fromkeys(base.__module__ for base in kind.__mro__)
    own = [name for name in modules if name.partition(".")[0] not in sys.stdlib_module_names]
    try:
        texts = [inspect.getsource(sys.modules[name]) for name in own]
    except (KeyError, OSError, TypeError):  # As in a notebook.
        return None
    return (
        hashlib.sha256(json.dumps([kind.__qualname__, *texts]).encode()).hexdigest()
        if own
        else None
    )


class Plan(Record):
    """With the agents and the seed, it settles who plays whom, and on which deals."""

    kind: Literal["tournament", "round_robin", "gauntlet"]
    # In all for a tournament, and otherwise in each duel.
    games: int = Field(ge=1, le=MAX_GAMES)
    # A gauntlet's games against its search.
    search: int = Field(default=0, ge=0, le=MAX_GAMES)


class _Sealed(Record):
    """The checksum shows up a change that no simulation would, as of a move that made no odds."""

    checksum: str = ""

    def _covered(self) -> str:
        return self.model_dump_json()

    def sealed(self) -> Self:
        return self.model_copy(update={"checksum": checksum(self._covered())})

    @property
    def is_intact(self) -> bool:
        return self.checksum == checksum(self._covered())


class _Adjusted(Record):
    choice: int
    adjust: tuple[float, float, float]


class StoredGame(_Sealed):
    seed: int = Field(ge=0)
    seats: tuple[str, ...]
    outcome: str
    winners: tuple[int, ...]
    losers: tuple[int, ...]
    scores: tuple[float, ...]
    turns: int
    actions: tuple[int | _Adjusted, ...]
    replies: dict[int, dict[Literal["decisions", "retries", "forfeits"], int]] = Field(default={})

    def _covered(self) -> str:
        return self.model_dump_json(exclude=None if self.replies else {"replies"})

    @classmethod
    def of(cls, record: GameRecord) -> Self:
        return cls(**asdict(record)).sealed()

    @property
    def record(self) -> GameRecord:
        return GameRecord(**self.model_dump(exclude={"checksum"}))


class StoredEvaluation(Record):
    game: str
    options: dict[str, Any]
    seed: int = Field(ge=0)
    plan: Plan
    agents: list[AgentRecord] = Field(min_length=1, max_length=MAX_AGENTS)
    summary: dict[str, Any]
    games: list[StoredGame] = Field(min_length=1)

    @model_validator(mode="after")
    def _has_rivals(self) -> Self:
        if self.plan.kind != "tournament" and len(self.agents) < 2:
            raise ValueError("it needs two agents or more")
        return self


class ResultsFile(_Sealed):
    format: Literal["teeter-results"] = "teeter-results"
    format_version: int = Field(default=FORMAT_VERSION, ge=1)
    versions: dict[str, str]
    # More than one after `gauntlet all`. The games are numbered from 0, through all of them.
    evaluations: list[StoredEvaluation] = Field(min_length=1)

    def _covered(self) -> str:
        return self.model_dump_json(exclude={"evaluations": {"__all__": {"games"}}})

    @property
    def games(self) -> list[tuple[StoredEvaluation, StoredGame]]:
        return [(part, game) for part in self.evaluations for game in part.games]


def versions() -> dict[str, str]:
    """What a close call in the physics may depend on."""
    packages = {name: metadata.version(name) for name in ("teeter", "mujoco", "numba", "numpy")}
    return packages | {"machine": f"{platform.system()} {platform.machine()}"}


def write_results(path: Path, evaluations: Sequence[StoredEvaluation]) -> None:
    check_output(path, overwrite=True, suffixes=[".json"])
    stored = ResultsFile(versions=versions(), evaluations=list(evaluations)).sealed()
    text = stored.model_dump_json().encode()
    if len(text) > MAX_MEGABYTES << 20:
        raise InputError(f"{path}: a results file can be at most {MAX_MEGABYTES} MB; play less")
    write_whole(path, text)
