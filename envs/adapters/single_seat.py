"""The Gymnasium adapter: one seat of any game, with the others played for it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from numpy.typing import NDArray

from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.adapters.lockstep import Agent, Play, alone, ask
from teeter.envs.adapters.opening import Opening
from teeter.envs.core.match import checked_seed
from teeter.envs.errors import InputError
from teeter.envs.spaces.actions import GIVE_UP, Action
from teeter.envs.spaces.layout import Observation

# A reset gives up after this many games that end before the seat's first move.
MAX_DEALS = 1000
# A seat that was drawn is drawn again after this many, since a late one may seldom get to move.
DEALS_A_SEAT = 5
# From a position, it gives up sooner: once this many games in a row only repeat earlier moves.
MAX_REPEATS = 30


# It makes an opponent from a seed, so that a seeded reset repeats a game.
OpponentFactory = Callable[[TeeterEnv, int], Agent]
Reset = tuple[Observation, dict[str, Any]]
Transition = tuple[Observation, float, bool, bool, dict[str, Any]]


class Opponents(NamedTuple):
    factories: Sequence[OpponentFactory]
    # Whether they were given as a list, from which each reset draws one.
    draws: bool


class SingleSeatEnv(gymnasium.Env[Observation, Action]):
    """Make one with `teeter.single_seat`."""

    def __init__(
        self,
        env: TeeterEnv,
        resolve: Callable[[Any], OpponentFactory],
        opponent: Any,
        seat: int | None = None,
    ) -> None:
        """`resolve` reads whatever a user may give as an agent."""
        players = env.options.players
        if seat is not None and not (_is_integer(seat) and 0 <= seat < players):
            raise InputError(f"seat is None or 0 to {players - 1}, not {seat!r}")
        self.aec = env
        self.layout, self.options, self.outcomes = env.layout, env.options, env.outcomes
        self.describe, self.picture, self.to_mjcf = env.describe, env.picture, env.to_mjcf
        self.position, self.state = env.position, env.state
        self.text, self.parse = env.text, env.parse
        self.metadata, self.render_mode = dict(env.metadata), env.render_mode
        self.observation_space = env.observation_space("player_0")
        self.action_space = env.action_space("player_0")
        self._resolve, self._fixed_seat, self.seat = resolve, seat, 0
        self._others: dict[int, Agent] = {}
        self._drawn: dict[str, int] = {}
        self._unpaid = 0.0
        self.has_begun = False
        # The result of the next `reset` or `step`, if a vector environment has already played it.
        self.ready: Any = None
        self.set_opponent(opponent)

    def set_opponent(self, opponent: Any) -> None:
        """From the next reset on, play against this agent, or one drawn from this list."""
        is_list = isinstance(opponent, list | tuple)
        if is_list and not opponent:
            raise InputError("a list of opponents needs at least one")
        factories = [self._resolve(each) for each in (opponent if is_list else [opponent])]
        self.opponents = Opponents(factories, is_list)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Reset:
        ready, self.ready = self.ready, None
        return ready or alone(self.resetting(seed, options))

    def step(self, action: Action) -> Transition:
        ready, self.ready = self.ready, None
        return ready or alone(self.stepping(action))

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions, where sb3-contrib looks for them."""
        return self.aec.match.action_mask(self.seat).astype(bool)

    def render(self) -> Any:
        return self.aec.render()

    def close(self) -> None:
        self.aec.close()

    def resetting(self, seed: int | None, options: dict[str, Any] | None) -> Play[Reset]:
        opening = Opening.of(self.aec.game, options)
        super().reset(seed=None if seed is None else checked_seed(seed))
        env, rng, players = self.aec, self.np_random, self.options.players
        factories, draws = self.opponents
        self._drawn = {"opponent": int(rng.integers(len(factories)))} if draws else {}
        make = factories[self._drawn.get("opponent", 0)]
        played, repeats = set[str](), 0
        for deal in range(MAX_DEALS):
            if deal % DEALS_A_SEAT == 0:
                fixed = self._fixed_seat
                if fixed is None and opening.start:
                    fixed = opening.start.mover
                self.seat = int(rng.integers(players) if fixed is None else fixed)
            others = (seat for seat in range(players) if seat != self.seat)
            self._others = {seat: make(env, int(rng.integers(2**31))) for seat in others}
            env.begin(opening, int(rng.integers(2**53)))
            self._unpaid, self.has_begun = 0.0, True
            moves = str((yield from self._play_others()))
            if not env.match.is_over:
                return env.match.observe(self.seat), self._info()
            repeats = repeats + 1 if opening.start and moves in played else 0
            if repeats == MAX_REPEATS:
                break
            played.add(moves)
        raise InputError(f"{deal + 1} games in a row ended before player_{self.seat} could move")

    def stepping(self, action: Action) -> Play[Transition]:
        """An action that would be refused raises at once, before any game of a vector has moved."""
        if self.aec.match.is_over:
            raise RuntimeError("the game is over: call reset()")
        self.aec.match.check_action(action)
        return self._stepping(action)

    def _stepping(self, action: Action) -> Play[Transition]:
        match = self.aec.match
        self._advance(action)
        yield from self._play_others()
        reward, self._unpaid = self._unpaid, 0.0
        observation = match.observe(self.seat)
        return observation, reward, match.is_terminated, match.is_truncated, self._info()

    def _advance(self, action: Action) -> None:
        self.aec.step(action)  # Through the environment, which shows it and which agents may keep.
        self._unpaid += self.aec.match.rewards[self.seat]

    def _play_others(self) -> Play[list[int]]:
        match, actions = self.aec.match, []
        while not match.is_over and (mover := match.mover) != self.seat:
            action = yield from ask(self._others[mover], match.observe(mover))
            # Any other forfeit would pay the learner for a bug.
            if not (match.is_legal(action) or np.array_equal(action, GIVE_UP)):
                raise InputError(
                    f"the opponent in player_{mover} chose the illegal action {action!r:.40}"
                )
            self._advance(action)
            actions.append(action)
        return actions

    def _info(self) -> dict[str, Any]:
        player = self.aec.possible_agents[self.seat]
        who = self.seat if self.options.info == "numeric" else player
        return {**self.aec.infos[player], "player": who, **self._drawn}


def _is_integer(value: object) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)
