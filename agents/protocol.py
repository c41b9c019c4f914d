"""What an agent is.

A user's agent is made with an environment, and is given observations. Teeter's own are players,
which are given the match. Each kind can stand in for the other.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.adapters.lockstep import Agent as Agent
from teeter.envs.adapters.lockstep import BatchedAgent, Play, ask
from teeter.envs.adapters.seated import SeatedEnv
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.errors import InputError, about
from teeter.envs.spaces.layout import Observation
from teeter.envs.spaces.levels import ObservationType
from teeter.envs.user_code import Blame

# Makes an agent for one game and seat, from the environment and a seed.
AgentFactory = Callable[[TeeterEnv, int], Agent]
# What a user may give for an agent: a name, a path or a run, a class, an object, or a module.
AgentLike = str | os.PathLike[str] | type[Agent] | Agent | Callable[..., object]


class Player(ABC):
    # If it is asked in words: its "decisions" so far, and the "retries" and "forfeits" in those.
    replies: Mapping[str, int] = {}

    @abstractmethod
    def decide(self, match: Match) -> Play[int]:
        """The mover's action. The match is left as it is."""

    def probabilities(self, match: Match) -> dict[int, float] | None:
        """How likely it is to choose each action, if it can say."""
        return None


@dataclass(frozen=True)
class ObservingPlayer(Player):
    """An agent that gets its own level of observation, whatever the others at the table get."""

    agent: Agent
    obs_type: ObservationType

    def decide(self, match: Match) -> Play[int]:
        return ask(self.agent, match.observe(match.mover, self.obs_type))

    def probabilities(self, match: Match) -> dict[int, float] | None:
        say = getattr(self.agent, "probabilities", None)
        return say(match.observe(match.mover, self.obs_type)) if say else None


class PlayerFactory(ABC):
    """Makes one of Teeter's own players. It is an `AgentFactory` too."""

    @abstractmethod
    def player(self, game: Game, seed: int) -> Player: ...

    def __call__(self, env: TeeterEnv, seed: int) -> Agent:
        player = self.player(env.game, seed)
        if isinstance(player, ObservingPlayer) and player.obs_type == env.game.obs_type:
            return player.agent  # It can act on any observation, and does not keep the environment.
        return PlayerInEnv(player, env)


class PlayerInEnv(BatchedAgent):
    """A player as an agent. It needs more than the observation, so it looks at the match."""

    def __init__(self, player: Player, env: TeeterEnv) -> None:
        self.player, self.env = player, env

    def decide(self, observation: Observation) -> Play[int]:
        return self.player.decide(self.match_at(observation))

    def is_present(self, observation: Observation) -> bool:
        match = self.env.in_view
        now = match.vector(match.mover, match.game.obs_type)
        return np.array_equal(observation["observation"], now)

    def match_at(self, observation: Observation) -> Match:
        """The match that this shows, with only the actions that its mask opens."""
        match = self.env.in_view
        if not self.is_present(observation):
            raise InputError(
                "this agent looks at its environment, so it can only act on what the mover sees "
                "there now; for another game or a copy, load it with that environment"
            )
        legal, opened = match.legal_actions(), np.flatnonzero(observation["action_mask"])
        if not (allowed := np.intersect1d(legal, opened).tolist()):
            raise InputError(f"the observation's mask opens none of the legal actions, {legal}")
        if allowed != legal:
            match = match.clone()
            match.offer_only(allowed)
        return match


def is_privileged(agent: object) -> bool:
    return getattr(agent, "privileged", False) is True


@dataclass(frozen=True)
class UsersClass:
    """It is made as `Class(env, seed)`. Unless it is privileged, that is not the real game."""

    kind: AgentFactory

    def __call__(self, env: TeeterEnv, seed: int) -> Agent:
        if is_privileged(self.kind):
            return self.kind(env, seed)
        env.lead(own := SeatedEnv(env, seed))
        return self.kind(own, seed)


@dataclass(frozen=True)
class _UsersPlayer(ObservingPlayer):
    """A user's agent as a player. It may keep its environment, so that follows the match."""

    env: TeeterEnv
    culprit: str

    def decide(self, match: Match) -> Play[int]:
        self.env.follow(match)
        observation = match.observe(match.mover)
        if isinstance(self.agent, BatchedAgent):
            return (yield from self.agent.decide(observation))
        with Blame(self.culprit):
            return self.agent.act(observation)


def make_player(factory: AgentFactory, culprit: str, match: Match, seed: int) -> Player:
    """A player for one seat of this match. What a user's code raises is blamed on the `culprit`."""
    with about(culprit), Blame(culprit, unless=(InputError,)):
        if isinstance(factory, PlayerFactory):
            return factory.player(match.game, seed)
        env = TeeterEnv(match.game)
        env.follow(match)
        return _UsersPlayer(factory(env, seed), match.game.obs_type, env, culprit)
