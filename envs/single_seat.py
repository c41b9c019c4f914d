"""The Gymnasium adapter: one seat of any game, with the others played for it."""

from collections.abc import Callable
from typing import Any, Protocol

import gymnasium
import numpy as np
from numpy.typing import NDArray

from teeter.envs.aec import Observation, TeeterEnv, checked_seed
from teeter.envs.core.errors import InputError

# A reset gives up after this many games that end before the seat's first move.
MAX_DEALS = 1000
# A seat that was drawn is drawn again after this many, since a late one may seldom get to move.
DEALS_A_SEAT = 5


class Opponent(Protocol):
    def act(self, observation: Observation) -> int: ...


class SingleSeatEnv(gymnasium.Env[Observation, int]):
    """Make one with `teeter.single_seat`."""

    def __init__(
        self, env: TeeterEnv, recruit: Callable[[int], Opponent], seat: int | None = None
    ) -> None:
        """`recruit` makes an opponent from a seed, so that a seeded reset repeats a game."""
        players = env.options.players
        if seat is not None and not (_is_integer(seat) and 0 <= seat < players):
            raise InputError(f"seat is None or 0 to {players - 1}, not {seat!r}")
        self.aec = env
        self.layout, self.options = env.layout, env.options
        self.metadata, self.render_mode = dict(env.metadata), env.render_mode
        self.observation_space = env.observation_space("player_0")
        self.action_space = env.action_space("player_0")  # type: ignore[assignment]
        self.player = "player_0"
        self._recruit, self._seat = recruit, seat
        self._opponents: dict[str, Opponent] = {}
        self._owed = 0.0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=None if seed is None else checked_seed(seed))
        env, chance = self.aec, self.np_random
        for deal in range(MAX_DEALS):
            if deal % DEALS_A_SEAT == 0:
                seat = chance.integers(env.options.players) if self._seat is None else self._seat
                self.player = env.possible_agents[seat]
            self._opponents = {
                other: self._recruit(int(chance.integers(2**31)))
                for other in env.possible_agents
                if other != self.player
            }
            env.reset(int(chance.integers(2**53)), options)
            self._owed = 0.0
            self._play_others()
            if not self._over():
                return env.observe(self.player), self._info()
        raise InputError(f"{MAX_DEALS} games in a row ended before {self.player} could move")

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        env, player = self.aec, self.player
        if self._over():
            raise RuntimeError("the game is over: call reset()")
        self._advance(action)
        self._play_others()
        reward, self._owed = self._owed, 0.0
        ends = env.terminations[player], env.truncations[player]
        return env.observe(player), reward, *ends, self._info()

    def action_masks(self) -> NDArray[np.bool_]:
        mask: NDArray[np.bool_] = self.aec.action_mask(self.player).astype(bool)
        return mask

    def describe(self, action: int) -> str:
        return self.aec.describe(action)

    def render(self) -> Any:
        return self.aec.render()

    def close(self) -> None:
        self.aec.close()

    def _over(self) -> bool:
        return self.aec.game.progress.ending is not None

    def _advance(self, action: int) -> None:
        self.aec.step(action)
        self._owed += self.aec.rewards[self.player]

    def _play_others(self) -> None:
        while not self._over() and (mover := self.aec.agent_selection) != self.player:
            action = self._opponents[mover].act(self.aec.observe(mover))
            if not self.aec.is_legal(action):  # A forfeit would pay the learner for a bug.
                raise InputError(f"the opponent in {mover} chose the illegal action {action!r:.40}")
            self._advance(action)

    def _info(self) -> dict[str, Any]:
        return {**self.aec.infos[self.player], "player": self.player}


def _is_integer(value: object) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)
