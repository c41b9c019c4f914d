"""All that a run needs in order to go on, and its file.

No generator's state is among it, because every seed follows from the config's and the counters.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import Field

from teeter.agents.networks.architecture import Architecture
from teeter.agents.policy import Policy
from teeter.agents.weights import StoredNetwork, Versioned, read_arrays, write_arrays
from teeter.configs.loading import restore
from teeter.configs.training import TrainingConfig
from teeter.envs.arrays import Arrays
from teeter.envs.core import upgrade
from teeter.envs.errors import about
from teeter.envs.files import Record
from teeter.experiments.training.league import League, Member

FORMAT_VERSION = 2
MAX_MEGABYTES = 8192


@dataclass(frozen=True)
class RunState:
    policy: Policy
    optimiser: Arrays
    league: League
    # Whether the warm start, if there is one, is done.
    begun: bool = False
    steps: int = 0
    updates: int = 0
    dropped: int = 0
    # What the algorithm keeps from one update to the next, such as a replay buffer.
    memory: Arrays = field(default_factory=dict)


class _Member(Record):
    name: str
    is_past_self: bool
    rating: float = Field(ge=-1e5, le=1e5)
    beaten: float = Field(ge=0, le=1)
    network: StoredNetwork | None = None

    @staticmethod
    def of(member: Member) -> "_Member":
        values = dict(vars(member))
        policy = values.pop("policy")
        return _Member(**values, network=StoredNetwork.of(policy) if policy else None)


class _Metadata(Versioned):
    config: dict[str, Any]
    begun: bool
    steps: int = Field(ge=0)
    updates: int = Field(ge=0)
    dropped: int = Field(0, ge=0)
    rating: float = Field(ge=-1e5, le=1e5)
    members: list[_Member]


def write_state(path: Path, state: RunState, config: TrainingConfig) -> None:
    members = state.league.members
    groups = {"weights": state.policy.weights, "optimiser": state.optimiser, "memory": state.memory}
    groups |= {f"member{n}": m.policy.weights for n, m in enumerate(members) if m.policy}
    metadata = _Metadata(
        format_version=FORMAT_VERSION,
        config=config.model_dump(mode="json"),
        begun=state.begun,
        steps=state.steps,
        updates=state.updates,
        dropped=state.dropped,
        rating=state.league.rating,
        members=[_Member.of(member) for member in members],
    )
    arrays = {f"{name}/{key}": a for name, group in groups.items() for key, a in group.items()}
    write_arrays(path, arrays, metadata)


def read_state(
    path: Path, learner: Architecture, networks: Mapping[str, Sequence[Architecture]]
) -> tuple[RunState, TrainingConfig]:
    """The state, and the config that it was reached with.

    `networks` has, for each opponent's name, those that its weights may need.
    """
    arrays, stored = read_arrays(
        path, "training state", _Metadata, FORMAT_VERSION, MAX_MEGABYTES, upgrade.run_state
    )

    def group(name: str) -> Arrays:
        return {k.partition("/")[2]: a for k, a in arrays.items() if k.startswith(f"{name}/")}

    def member(entry: _Member, weights: Arrays) -> Member:
        policy = None
        if entry.is_past_self:
            policy = Policy(learner, weights, greedy=False)
        elif entry.network:
            policy = Policy(entry.network.architecture(networks[entry.name]), weights)
        return Member(entry.name, policy, entry.is_past_self, entry.rating, entry.beaten)

    with about(path):
        members = tuple(
            member(entry, group(f"member{n}")) for n, entry in enumerate(stored.members)
        )
        config = restore(stored.config)
    policy, league = Policy(learner, group("weights")), League(members, stored.rating)
    counters = stored.begun, stored.steps, stored.updates, stored.dropped
    return RunState(policy, group("optimiser"), league, *counters, group("memory")), config
