"""A network's weights, as a maker of agents."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from teeter.agents.networks.architecture import Architecture
from teeter.agents.protocol import Agent
from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.arrays import Arrays
from teeter.envs.spaces.layout import Layout

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True, eq=False)
class Policy:
    """It goes to workers as plain arrays, and loads torch only once it is played."""

    architecture: Architecture
    weights: Arrays
    # Whether it plays its likeliest action, or draws one as it did in training.
    greedy: bool = True
    _networks: dict[Layout, "nn.Module"] = field(default_factory=dict, init=False, repr=False)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Policy, (self.architecture, self.weights, self.greedy)

    def network(self, layout: Layout) -> "nn.Module":
        """The network with these weights. All the policy's agents share it."""
        from teeter.agents.networks.building import build

        if layout not in self._networks:
            self._networks[layout] = build(self.architecture, layout, self.weights)
        return self._networks[layout]

    def __call__(self, env: TeeterEnv, seed: int) -> Agent:
        from teeter.agents.networks.inference import NetworkAgent

        rng = None if self.greedy else np.random.default_rng(seed)
        return NetworkAgent(self.network(env.layout), env.layout, rng)


@dataclass(frozen=True)
class SavedPolicy(os.PathLike[str]):
    """The path of some weights, together with the network that they need."""

    path: Path
    architecture: Architecture

    def __fspath__(self) -> str:
        return str(self.path)
