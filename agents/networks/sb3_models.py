"""A model that was trained with Stable-Baselines3 or sb3-contrib, as a maker of agents."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import torch
from gymnasium import spaces
from scipy.special import softmax

from teeter.agents.networks.inference import listed
from teeter.agents.networks.torch_calls import torch_threads
from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.arrays import Floats
from teeter.envs.core.game import Game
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
        self._env, self._deal, self._turn = env, 0, 0.0

    def act(self, observation: Observation) -> int:
        seat = self._follow(observation) if hasattr(self._policy, "lstm_actor") else 0
        ratings, self._memories[seat] = self._rated(observation, self._memories.get(seat))
        return int(ratings.argmax())

    def predict(self, observations: Sequence[Observation]) -> tuple[Floats, Floats]:
        """The probabilities (n, actions), and the values (n,) for whoever is to move.

        A recurrent model judges each with a blank memory. A model of action values is sure of its
        best action, and one with no critic gives NaN for the values.
        """
        given, policy = listed(observations), self._policy
        probabilities = np.zeros((len(given), self._env.layout.action_count))
        values = np.full(len(given), np.nan)
        for row, observation in enumerate(given):
            ratings, _ = self._rated(observation, None)
            if hasattr(policy, "predict_values"):
                with torch.no_grad(), torch_threads(1):
                    value = policy.predict_values(self._batch(observation), *self._blank())
                probabilities[row], values[row] = softmax(ratings), value.item()
            else:
                probabilities[row, ratings.argmax()] = 1
                values[row] = np.nan if hasattr(policy, "action_net") else ratings.max()
        return probabilities, values

    def _batch(self, observation: Observation) -> Any:
        space, seen = self._policy.observation_space, cast(Any, observation["observation"])
        if self.model.flattened is not None:
            seen = spaces.flatten(self.model.flattened, observation)
        elif isinstance(space, spaces.Dict):
            seen = {key: observation[key] for key in space}
        if self._normaliser is not None:
            seen = self._normaliser.normalize_obs(seen)
        return self._policy.obs_to_tensor(seen)[0]

    def _blank(self) -> tuple[Any, ...]:
        """A recurrent policy's memory at the start of a game, and that no game restarts."""
        if not hasattr(policy := self._policy, "lstm_actor"):
            return ()
        blank = torch.zeros(policy.lstm_hidden_state_shape, device=policy.device)
        return (blank, blank), blank.new_zeros(1)

    def _rated(self, observation: Observation, memory: Any) -> tuple[Floats, Any]:
        """Each action's rating, which is -inf if it is illegal, and what is then remembered."""
        policy, batch = self._policy, self._batch(observation)
        policy.set_training_mode(False)
        with torch.no_grad(), torch_threads(1):
            if hasattr(policy, "q_net"):  # DQN.
                ratings = policy.q_net(batch)
            elif hasattr(policy, "quantile_net"):  # QRDQN.
                ratings = policy.quantile_net(batch).mean(dim=1)
            elif start := self._blank():  # RecurrentPPO.
                choices, memory = policy.get_distribution(batch, memory or start[0], start[1])
                ratings = choices.distribution.logits
            elif hasattr(policy, "get_distribution"):
                ratings = policy.get_distribution(batch).distribution.logits
            else:  # ARS.
                ratings = policy.action_net(
                    policy.extract_features(batch, policy.features_extractor)
                )
        return np.where(observation["action_mask"], ratings[0].cpu().numpy(), -np.inf), memory

    def _follow(self, observation: Observation) -> int:
        """The mover's seat. A reset, or an earlier turn than the last, means a new game."""
        turn = float(self._env.layout.read(observation["observation"]).header["turn"])
        if self._env.deal != self._deal or turn < self._turn:
            self._memories.clear()
        self._deal, self._turn = self._env.deal, turn
        return self._env.in_view.mover if self._deal else 0
