"""Agents that need another level of observation than their environment gives."""

from dataclasses import dataclass

import numpy as np

from teeter.agents.protocol import Agent, AgentFactory
from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.errors import InputError
from teeter.envs.spaces.layout import Observation
from teeter.envs.spaces.sight import FEATURES, Sight


class Eyes:
    """From the mover's observation in an environment to the same at an agent's own level."""

    def __init__(self, env: TeeterEnv, sight: Sight) -> None:
        # At the same level there is nothing to look up, so the environment is not kept.
        self._env, self._sight = None if sight == env.game.sight else env, sight
        self.layout = env.game.seen_with(sight).layout

    def __call__(self, observation: Observation) -> Observation:
        if self._env is None:
            if (shape := self.layout.picture) and np.shape(observation.get("pixels", ())) != shape:
                raise InputError(f"this agent needs {self._sight}, and was not given those")
            return observation
        match, level = self._env.match, self._env.game.sight
        if not np.array_equal(observation["observation"], match.vector(match.mover, level)):
            raise InputError(
                f"this agent needs {self._sight}, and its environment gives {level}, so it can "
                "only act on what the mover sees in that environment now"
            )
        return match.observe(match.mover, self._sight)


@dataclass(frozen=True)
class ReadingFeatures:
    """Makes a script, which reads the hints whatever the other players are shown."""

    script: AgentFactory

    def __call__(self, env: TeeterEnv, seed: int) -> Agent:
        script = self.script(TeeterEnv(env.game.seen_with(FEATURES)), seed)
        return _Looking(script, Eyes(env, FEATURES))


@dataclass(frozen=True)
class _Looking:
    agent: Agent
    eyes: Eyes

    def act(self, observation: Observation) -> int:
        return self.agent.act(self.eyes(observation))
