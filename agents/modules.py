"""A torch module that a user has made and trained, as a policy and as a weights file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from teeter.agents.networks.architecture import Architecture
from teeter.agents.networks.building import arrays_of, check_outputs, check_storable
from teeter.agents.networks.inference import Network, predict
from teeter.agents.networks.torch_calls import AsItIs, TorchNetwork, torch_seed
from teeter.agents.policy import Policy
from teeter.agents.weights import check_size, write_policy
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.errors import InputError
from teeter.envs.files import check_output
from teeter.envs.spaces.layout import Layout


@dataclass(frozen=True, eq=False)
class ModulePolicy(Policy):
    """It plays the module itself, which may go on learning. `weights` are those that it had."""

    module: Any = field(kw_only=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return _policy, (self.architecture, self.module)

    def _made_for(self, layout: Layout) -> Network:
        return TorchNetwork(AsItIs(self.module), type(self.module).__name__)


def policy_of(module: object, game: Game) -> ModulePolicy:
    network, architecture = AsItIs(module), Architecture.of(type(module)).seeing(game.obs_type)
    check_outputs(network, architecture.name, game)
    check_storable(network.module, architecture.name)
    return _policy(architecture, module)


def _policy(architecture: Architecture, module: Any) -> ModulePolicy:
    return ModulePolicy(architecture, arrays_of(module), module=module)


def save(module: object, game: Game, path: Path) -> None:
    """Write the weights, unless they could not be opened as the same player."""
    check_output(path, overwrite=True, suffixes=[".safetensors"])
    live = policy_of(module, game)
    stored, first = Policy(live.architecture, live.weights), Match(game, 0).observe(0)
    check_size(stored)
    if any(np.isnan(array).any() for array in stored.weights.values()):
        raise InputError(f"the network {stored.architecture} has weights that are NaN")
    outputs = []
    for policy in (live, stored):
        network = policy.network(game)
        with torch_seed(0):
            log_probs, values = predict(network, [first])
        outputs.append(np.append(np.exp(log_probs), values))
    if not np.allclose(outputs[0], outputs[1], rtol=0.01, atol=0.001):
        raise InputError(
            f"the network {stored.architecture} plays otherwise when it is made as Net(layout) "
            "and given these weights, which is how the file will be opened"
        )
    write_policy(path, stored, game, steps=0)
