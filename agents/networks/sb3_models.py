"""A model that was trained with Stable-Baselines3 or sb3-contrib, as a maker of agents."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import torch
from gymnasium import spaces

from teeter.agents.networks.torch_calls import torch_threads
from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.errors import InputError
from teeter.envs.spaces.layout import Observation


@dataclass(frozen=True)
class Sb3Model:
    """Only what plays. The model's environments and buffers need not reach a worker."""

    policy: Any
    # The `VecNormalize` through which the model has been observing, if any.
    normaliser: Any
    # The game's space, if the model observes the whole of it as one vector.
    flattened: spaces.Dict | None = None

    @staticmethod
    def of(model: Any, game: Game) -> "Sb3Model":
        name, wanted = type(model).__name__, model.observation_space
        if model.action_space != spaces.Discrete(count := game.layout.action_count):
            raise InputError(
                f"this {name} was made for another game or other options: its actions are "
                f"{model.action_space!s:.60}, and the game has {count} to choose from"
            )
        given = TeeterEnv(game).observation_space("player_0")
        if wanted.shape == (spaces.flatdim(given),):  # As `FlattenObservation` gives it.
            return Sb3Model(model.policy, model.get_vec_normalize_env(), given)
        parts = wanted.spaces if isinstance(wanted, spaces.Dict) else {"observation": wanted}
        for key, part in parts.items():
            # Stable-Baselines3 moves a picture's channels to the front.
            if key not in given.spaces or sorted(part.shape or ()) != sorted(
                given[key].shape or ()
            ):
                raise InputError(
                    f'this {name} observes "{key}" in the shape {part.shape}, which the game does '
                    "not give; play with the options that it was trained with, and if a wrapper "
                    "changed its observations, do the same in an agent of your own"
                )
        return Sb3Model(model.policy, model.get_vec_normalize_env())

    def __call__(self, env: TeeterEnv, seed: int) -> "Sb3Agent":
        return Sb3Agent(self, env)


class Sb3Agent:
    """Plays the legal action that the model rates highest, even if it never saw a mask."""

    def __init__(self, model: Sb3Model, env: TeeterEnv) -> None:
        self.model, self._policy, self._normaliser = model, model.policy, model.normaliser
        # What a recurrent policy remembers of this game for each seat, and where it has got to.
        self._memories: dict[int, Any] = {}
        self._env, self._match, self._turn = env, cast(Match | None, None), 0.0

    def act(self, observation: Observation) -> int:
        space, seen = self._policy.observation_space, cast(Any, observation["observation"])
        if self.model.flattened is not None:
            seen = spaces.flatten(self.model.flattened, observation)
        elif isinstance(space, spaces.Dict):
            seen = {key: observation[key] for key in space}
        if self._normaliser is not None:
            seen = self._normaliser.normalize_obs(seen)
        self._policy.set_training_mode(False)
        with torch.no_grad(), torch_threads(1):
            batch, _ = self._policy.obs_to_tensor(seen)
            ratings = self._ratings(batch, observation)[0].cpu().numpy()
        legal = np.flatnonzero(observation["action_mask"])
        return int(legal[ratings[legal].argmax()])

    def _ratings(self, batch: Any, observation: Observation) -> Any:
        policy = self._policy
        if hasattr(policy, "q_net"):  # DQN.
            return policy.q_net(batch)
        if hasattr(policy, "quantile_net"):  # QRDQN.
            return policy.quantile_net(batch).mean(dim=1)
        if hasattr(policy, "lstm_actor"):  # RecurrentPPO.
            blank = torch.zeros(policy.lstm_hidden_state_shape, device=policy.device)
            seat = self._follow(observation)
            memory, restarts = self._memories.get(seat, (blank, blank)), blank.new_zeros(1)
            choices, self._memories[seat] = policy.get_distribution(batch, memory, restarts)
            return choices.distribution.logits
        if hasattr(policy, "get_distribution"):
            return policy.get_distribution(batch).distribution.logits
        return policy.action_net(policy.extract_features(batch, policy.features_extractor))  # ARS.

    def _follow(self, observation: Observation) -> int:
        """The mover's seat. A reset, or an earlier turn than the last, means a new game."""
        match = self._env.match if hasattr(self._env, "agent_selection") else None
        turn = float(self._env.layout.read(observation["observation"]).header["turn"])
        if match is not self._match or turn < self._turn:
            self._memories.clear()
        self._match, self._turn = match, turn
        return match.mover if match else 0
