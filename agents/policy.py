"""A network's weights, as a maker of agents."""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from teeter.agents.networks.architecture import Architecture, MisfitError
from teeter.agents.networks.inference import Network, NetworkAgent
from teeter.agents.protocol import ObservingPlayer, Player, PlayerFactory
from teeter.envs.arrays import Arrays
from teeter.envs.core.game import Game
from teeter.envs.spaces.layout import Layout


@dataclass(frozen=True, eq=False)
class Policy(PlayerFactory):
    """It goes to workers as plain arrays. Torch is loaded only to play a network that needs it."""

    architecture: Architecture
    weights: Arrays
    # Whether it plays its likeliest action, or draws one as it did in training.
    greedy: bool = True
    _networks: dict[Layout, Network] = field(default_factory=dict, init=False, repr=False)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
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
