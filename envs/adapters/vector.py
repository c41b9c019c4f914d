"""Gymnasium's vector environment for one seat, with the opponents' networks called in batches."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from teeter.envs.adapters.lockstep import Play, together
from teeter.envs.adapters.single_seat import SingleSeatEnv
from teeter.envs.errors import InputError
from teeter.envs.spaces.actions import choice_and_shares


class VectorSeatEnv(SyncVectorEnv):
    """A `SyncVectorEnv` of single seats. Make one with `gymnasium.make_vec`.

    It first plays all the games' moves together. The base class then steps each environment through
    its wrappers, as it always does, and the environment hands over the result that is ready.
    """

    def __init__(
        self, env_fns: Sequence[Callable[[], gymnasium.Env[Any, Any]]], **settings: Any
    ) -> None:
        super().__init__(env_fns, **settings)
        self._made = list(self.envs)
        self._seats = [cast(SingleSeatEnv, env.unwrapped) for env in self.envs]
        # Whether the last step ended each game, by the wrappers' account.
        self._ended = np.zeros(self.num_envs, bool)
        self._share_opponents()

    def set_opponent(self, opponent: Any) -> None:
        """From each game's next reset on, play against this agent, or one drawn from this list."""
        self._seats[0].set_opponent(opponent)
        self._share_opponents()

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        results = super().call(name, *args, **kwargs)
        if name == "set_opponent":
            self._share_opponents()
        return results

    def reset(
        self,
        *,
        seed: int | list[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        plays: dict[int, Play[Any]] = {}
        # Other resets are rare, and go one by one.
        if self._is_as_made and not options and isinstance(seed, int | None):
            for number, seat in enumerate(self._seats):
                plays[number] = seat.resetting(None if seed is None else seed + number, options)
        rows = (options or {}).get("reset_mask", slice(None))
        with self._played_ahead(plays):
            result = super().reset(seed=seed, options=options)
        self._ended[rows] = False
        return result

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        plays: dict[int, Play[Any]] = {}
        if self._seats[0].aec.game.is_continuous and not isinstance(actions, Mapping):
            actions = {"choice": actions, "adjust": np.zeros((self.num_envs, 3))}
        # The base class has its own errors for a missing reset and a wrong number of actions.
        begun = all(seat.has_begun for seat in self._seats)
        if self._is_as_made and begun and (each := self._one_each(actions)):
            resets_at_once = self.autoreset_mode == AutoresetMode.SAME_STEP
            for number, (seat, action) in enumerate(zip(self._seats, each, strict=True)):
                if resets_at_once or not self._ended[number]:
                    plays[number] = seat.stepping(action)
                elif self.autoreset_mode == AutoresetMode.NEXT_STEP:
                    plays[number] = seat.resetting(None, None)
        with self._played_ahead(plays):
            result = super().step(actions)
        self._ended = result[2] | result[3]
        return result

    @property
    def _is_as_made(self) -> bool:
        """A wrapper that was put into `envs` later may change the actions, so it must go first."""
        return self.envs == self._made

    def _one_each(self, actions: Any) -> list[Any]:
        """Each game's action, or none if there are not as many."""
        if isinstance(actions, Mapping):
            games = (self.num_envs,)
            choices, shares = choice_and_shares(
                actions, self._seats[0].aec.game.is_continuous, games
            )
            if np.shape(choices) != games:
                raise InputError(f"choice has the shape {np.shape(choices)}, and not {games}")
            each = zip(choices, shares, strict=True)
            return [{"choice": choice, "adjust": adjust} for choice, adjust in each]
        return list(actions) if np.shape(actions) == (self.num_envs,) else []

    def _share_opponents(self) -> None:
        """Games share a call only of the very same network."""
        for seat in self._seats[1:]:
            seat.opponents = self._seats[0].opponents

    @contextmanager
    def _played_ahead(self, plays: Mapping[int, Play[Any]]) -> Iterator[None]:
        try:
            for number, result in zip(plays, together(plays.values()), strict=True):
                self._seats[number].ready = result
            yield
        finally:
            for seat in self._seats:
                seat.ready = None
