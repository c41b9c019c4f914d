"""A network's weights, as a maker of agents."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from teeter.agents.networks.architecture import Architecture, MisfitError
from teeter.agents.networks.inference import Network, NetworkAgent, listed
from teeter.agents.protocol import Agent, ObservingPlayer, Player, PlayerFactory, PlayerInEnv
from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.arrays import Arrays, Floats
from teeter.envs.core.game import Game
from teeter.envs.errors import InputError
from teeter.envs.spaces.layout import Layout, Observation
from teeter.envs.spaces.levels import FEATURES


@dataclass(frozen=True, eq=False)
class Policy(PlayerFactory):
    """It goes to workers as plain arrays. Torch is loaded only to play a network that needs it."""

    architecture: Architecture
    weights: Arrays
    # Whether it plays its likeliest action, or draws one as it did in training.
    greedy: bool = True
    _networks: dict[Layout, Network] = field(default_factory=dict, init=False, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Policy, (self.architecture, self.weights, self.greedy)

    def network(self, game: Game) -> Network:
        """The network with these weights, for its own level of observation. Agents share it."""
        layout = game.seen_with(self.architecture.obs_type).layout
        if layout not in self._networks:
            self._networks[layout] = self._made_for(layout)
        return self._networks[layout]

    def player(self, game: Game, seed: int) -> Player:
        rng = None if self.greedy else np.random.default_rng(seed)
        own = game.seen_with(self.architecture.obs_type)
        return ObservingPlayer(NetworkAgent(self.network(own), own.layout, rng), own.obs_type)

    def __call__(self, env: TeeterEnv, seed: int) -> Agent:
        if self.architecture.obs_type == env.game.obs_type:
            return super().__call__(env, seed)
        return PolicyInEnv(self.player(env.game, seed), env, self)

    def _made_for(self, layout: Layout) -> Network:
        architecture, weights = self.architecture, self.weights
        # A user's network may keep -inf in a buffer, as a mask of its own.
        if not (architecture.user_class or all(np.isfinite(a).all() for a in weights.values())):
            raise MisfitError("damaged weights: they hold values that are not numbers")
        if architecture.name == "rows":
            from teeter.agents.networks.compiled_rows import CompiledRows

            with suppress(KeyError):
                return CompiledRows(layout, architecture.width, weights)
        from teeter.agents.networks.building import build
        from teeter.agents.networks.torch_calls import TorchNetwork

        return TorchNetwork(build(architecture, layout, weights))


class PolicyInEnv(PlayerInEnv):
    """A player that has a network, whose level of observation may not be the environment's."""

    def __init__(self, player: Player, env: TeeterEnv, policy: Policy) -> None:
        super().__init__(player, env)
        self.policy = policy

    def predict(self, observations: Sequence[Observation]) -> tuple[Floats, Floats]:
        """The probabilities (n, actions), and the values (n,) for whoever is to move."""
        own = self.env.game.seen_with(self.policy.architecture.obs_type)
        agent = NetworkAgent(self.policy.network(own), own.layout)
        return agent.predict([self._at_its_level(each) for each in listed(observations)])

    def _at_its_level(self, seen: Observation) -> Observation:
        """What is missing from an observation can be found only for the present one."""
        game, wanted = self.env.game, self.policy.architecture.obs_type
        if wanted == game.obs_type:
            return seen
        if wanted.observation == "poses":
            vector = np.asarray(seen["observation"])
            if vector.shape == (game.all_features.size,) and game.obs_type == FEATURES:
                vector = vector.take(game.all_features.unhinted)
            return {"observation": vector, "action_mask": seen["action_mask"]}
        if not self.is_present(seen):
            raise InputError(
                f"this network observes {wanted} and its environment gives {game.obs_type}, so it "
                f'can judge only the present position; use observation="{wanted.observation}"'
            )
        match = self.env.in_view
        return match.observe(match.mover, wanted) | {"action_mask": seen["action_mask"]}
