"""Agents with names that tell them apart."""

import os
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from teeter.agents.loading import agent_factory, weights_of
from teeter.agents.names import agent_name
from teeter.agents.networks.architecture import Architecture, Networks, named_networks
from teeter.agents.origins import Origin
from teeter.agents.protocol import AgentFactory, AgentLike
from teeter.agents.saved import SavedPolicy
from teeter.envs.core.game import Game
from teeter.envs.errors import InputError


class Entrant(NamedTuple):
    name: str
    factory: AgentFactory
    origin: Origin | None = None  # If it plays weights of Teeter's.


def as_list(agents: AgentLike | Sequence[AgentLike]) -> list[AgentLike]:
    listed = list(agents) if isinstance(agents, list | tuple) else [agents]
    if not listed:
        raise InputError("give at least one agent")
    return listed  # type: ignore[return-value]


def resolve_all(agents: Sequence[AgentLike], game: Game, network: Networks = None) -> list[Entrant]:
    roster = Roster(named_networks(network))
    return [roster.entrant(agent, game) for agent in agents]


class Roster:
    """The agents of one evaluation or run. Each is read once, so a growing run is one policy."""

    def __init__(self, networks: Sequence[Architecture] = ()) -> None:
        self.networks = networks
        self._given: dict[str, AgentLike] = {}
        self._entrants: dict[str, Entrant] = {}

    def register(self, agent: AgentLike) -> str:
        """The agent's name. Another class or object that has the same gets a number after it."""
        first = agent_name(agent)
        if isinstance(agent, SavedPolicy):  # It says more than its path does.
            self._given[first] = agent
        if isinstance(agent, str | os.PathLike):
            self._given.setdefault(first, agent)
            return first
        names = (f"{first} {number}" if number > 1 else first for number in count(1))
        return next(name for name in names if self._given.setdefault(name, agent) is agent)

    def networks_for(self, name: str) -> Sequence[Architecture]:
        """Those that the weights of the agent with this name may need."""
        given = self._given.get(name)
        return [given.architecture] if isinstance(given, SavedPolicy) else self.networks

    def entrant(self, agent: AgentLike, game: Game) -> Entrant:
        """For an agent, or for the name that it was registered under."""
        name = self.register(agent)
        if name not in self._entrants:
            factory = agent_factory(self._given[name], game, self.networks)
            path = weights_of(self._given[name], game)
            self._entrants[name] = Entrant(name, factory, Origin.of(path) if path else None)
        return self._entrants[name]
