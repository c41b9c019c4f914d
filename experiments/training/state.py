"""All that a run needs in order to go on, and its file.

No generator's state is among it, because every seed follows from the config's and the counters.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from teeter.agents.weights import Arrays, Versioned, read_arrays, write_arrays
from teeter.envs.core.picture import Record
from teeter.experiments.training.league import League, Member

FORMAT_VERSION = 1
MAX_MEGABYTES = 8192


@dataclass(frozen=True)
class RunState:
    weights: Arrays
    optimiser: Arrays
    league: League
    # Whether the warm start, if there is one, is done.
    begun: bool = False
    steps: int = 0
    updates: int = 0


class _Member(Record):
    name: str
    is_past_self: bool
    rating: float = Field(ge=-1e5, le=1e5)
    beaten: float = Field(ge=0, le=1)


class _Label(Versioned):
    config: dict[str, Any]
    begun: bool
    steps: int = Field(ge=0)
    updates: int = Field(ge=0)
    rating: float = Field(ge=-1e5, le=1e5)
    members: list[_Member]


def write_state(path: Path, state: RunState, config: dict[str, Any]) -> None:
    members = state.league.members
    groups = {"weights": state.weights, "optimiser": state.optimiser}
    groups |= {f"member{n}": member.weights or {} for n, member in enumerate(members)}
    label = _Label(
        format_version=FORMAT_VERSION,
        config=config,
        begun=state.begun,
        steps=state.steps,
        updates=state.updates,
        rating=state.league.rating,
        members=[_Member.model_validate(m, from_attributes=True) for m in members],
    )
    arrays = {f"{name}/{key}": a for name, group in groups.items() for key, a in group.items()}
    write_arrays(path, arrays, label)


def read_state(path: Path) -> tuple[RunState, dict[str, Any]]:
    """The state, and the config that it was reached with."""
    arrays, label = read_arrays(path, "training state", _Label, FORMAT_VERSION, MAX_MEGABYTES)

    def group(name: str) -> Arrays:
        return {k.partition("/")[2]: a for k, a in arrays.items() if k.startswith(f"{name}/")}

    members = tuple(
        Member(weights=group(f"member{n}") or None, **member.model_dump())
        for n, member in enumerate(label.members)
    )
    league, counters = League(members, label.rating), (label.begun, label.steps, label.updates)
    return RunState(group("weights"), group("optimiser"), league, *counters), label.config
