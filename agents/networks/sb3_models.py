"""A model that was trained with Stable-Baselines3 or sb3-contrib, as a maker of agents."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from gymnasium import spaces

from teeter.agents.networks.inference import torch_threads
from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.core.game import Game
from teeter.envs.errors import InputError
from teeter.envs.spaces.layout import Observation


@dataclass(frozen=True)
class Sb3Model:
    """Only what plays. The model's environments and buffers need not reach a worker."""

    policy: Any
    # The `VecNormalize` through which the model has been observing, if any.
    normaliser: Any

    @staticmethod
    def of(model: Any, game: Game) -> "Sb3Model":
        name, wanted = type(model).__name__, model.observation_space
        if model.action_space != spaces.Discrete(count := game.layout.action_count):
            raise InputError(
                f"this {name} was made for another game or other options: its actions are "
                f"{model.action_space!s:.60}, and the game has {count} to choose from"
            )
        given = TeeterEnv(game).observation_space("player_0")
        parts = wanted.spaces if isinstance(wanted, spaces.Dict) else {"observation": wanted}
        for key, part in parts.items():
            # Stable-Baselines3 moves a picture's channels to the front.
            if key not in given.spaces or sorted(part.shape or ()) != sorted(
                given[key].shape or ()
            ):
                raise InputError(
                    f'this {name} observes "{key}" in the shape {part.shape}, which the game does '
                    "not give; play with the options that it was trained with"
                )
        return Sb3Model(model.policy, model.get_vec_normalize_env())

    def __call__(self, env: TeeterEnv, seed: int) -> "Sb3Agent":
        return Sb3Agent(self)


class Sb3Agent:
    """Plays the legal action that the model rates highest, even if it never saw a mask."""

    def __init__(self, model: Sb3Model) -> None:
        self._policy, self._normaliser = model.policy, model.normaliser
        # What a recurrent policy remembers of this game.
        self._memory: Any = None

    def act(self, observation: Observation) -> int:
        space = self._policy.observation_space
        is_whole = isinstance(space, spaces.Dict)
        seen = {key: observation[key] for key in space} if is_whole else observation["observation"]
        if self._normaliser is not None:
            seen = self._normaliser.normalize_obs(seen)
        self._policy.set_training_mode(False)
        with torch.no_grad(), torch_threads(1):
            ratings = self._ratings(self._policy.obs_to_tensor(seen)[0])[0].cpu().numpy()
        legal = np.flatnonzero(observation["action_mask"])
        return int(legal[ratings[legal].argmax()])

    def _ratings(self, batch: Any) -> Any:
        policy = self._policy
        if hasattr(policy, "q_net"):  # DQN.
            return policy.q_net(batch)
        if hasattr(policy, "quantile_net"):  # QRDQN.
            return policy.quantile_net(batch).mean(dim=1)
        if hasattr(policy, "lstm_actor"):  # RecurrentPPO.
            blank = torch.zeros(policy.lstm_hidden_state_shape, device=policy.device)
            memory, restarts = self._memory or (blank, blank), blank.new_zeros(1)
            choices, self._memory = policy.get_distribution(batch, memory, restarts)
            return choices.distribution.logits
        if hasattr(policy, "get_distribution"):
            return policy.get_distribution(batch).distribution.logits
        return policy.action_net(policy.extract_features(batch, policy.features_extractor))  # ARS.
