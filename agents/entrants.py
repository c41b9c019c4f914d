"""Agents with names that tell them apart."""

import os
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from teeter.agents.loading import agent_factory
from teeter.agents.names import agent_name
from teeter.agents.networks.architecture import Architecture
from teeter.agents.protocol import AgentFactory, AgentLike
from teeter.agents.saved import SavedPolicy
from teeter.envs.core.game import Game


class Entrant(NamedTuple):
    name: str
    factory: AgentFactory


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
            self._entrants[name] = Entrant(name, factory)
        return self._entrants[name]
