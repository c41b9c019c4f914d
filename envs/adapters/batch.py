"""Many games as arrays, each waiting for its mover."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teeter.envs.adapters.opening import Opening
from teeter.envs.arrays import Floats, Pixels, Vector
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.core.positions import position
from teeter.envs.core.progress import Result
from teeter.envs.spaces.actions import Action


@dataclass(frozen=True, eq=False)
class FinishedGame(Result):
    """A game of a batch that has just ended. Seats count from 0."""

    seed: int
    # The seat that was to move at the end.
    mover: int
    # What each seat saw last, as (players, layout.size).
    observations: Vector
    # With `observation="pixels"`, the last picture, which is the same for every seat.
    pixels: Pixels | None = None


@dataclass(frozen=True, eq=False)
class Step:
    """What a batch's `reset` and `step` return. Each array has a row for each game.

    Where a game has just ended, the rewards and the two flags are that game's, and the other arrays
    already show the new one.
    """

    observation: Vector  # The mover's.
    action_mask: NDArray[np.int8]
    mover: NDArray[np.int64]
    rewards: Floats  # What the last action paid each player.
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    seed: NDArray[np.int64]  # `teeter.make(...).reset(seed)` deals the same game.
    # The games that have just ended, by their row.
    finished: dict[int, FinishedGame]
    pixels: Pixels | None = None  # With `observation="pixels"`.

    @staticmethod
    def joined(steps: Sequence["Step"]) -> "Step":
        names = (name for name, value in vars(steps[0]).items() if isinstance(value, np.ndarray))
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(step, name) for step in steps]) for name in names
        }
        finished = {row: game for step in steps for row, game in step.finished.items()}
        return Step(**arrays, finished=finished)


class Shard:
    """The games in some rows of a batch, which one process holds.

    A row's deals follow from the seed and its number in the whole batch, so they do not depend on
    how the rows are shared out.
    """

    def __init__(self, game: Game, rows: Iterable[int]) -> None:
        self._game, self._rows = game, list(rows)
        self._dealers: dict[int, np.random.Generator] = {}
        self._matches: dict[int, Match] = {}

    def reset(self, start: tuple[int, Sequence[Opening]]) -> Step:
        """From the seed, and from how each row of the whole batch begins."""
        seed, openings = start
        streams = {row: np.random.SeedSequence(seed, spawn_key=[row]) for row in self._rows}
        self._dealers = {row: np.random.default_rng(stream) for row, stream in streams.items()}
        self._matches = {row: openings[row].match(self._seed(row)) for row in self._rows}
        return self._step_after(list(self._matches.values()), {})

    def step(self, actions: Sequence[Action]) -> Step:
        """`actions` has one for each row of the whole batch, and they have been checked."""
        played, finished = list(self._matches.values()), {}
        for row, match in zip(self._rows, played, strict=True):
            match.apply_action(actions[row])
            if match.is_over:
                finished[row], self._matches[row] = (
                    _finished(match),
                    Match(self._game, self._seed(row)),
                )
        return self._step_after(played, finished)

    def position(self, row: int) -> dict[str, Any] | None:
        """None, if another shard has that row."""
        return position(self._matches[row]) if row in self._matches else None

    def states(self, _: None) -> Vector:
        return np.array([match.global_state() for match in self._matches.values()])

    def _seed(self, row: int) -> int:
        return int(self._dealers[row].integers(2**53))

    def _step_after(self, played: Sequence[Match], finished: dict[int, FinishedGame]) -> Step:
        waiting = self._matches.values()
        seen = [match.observe(match.mover) for match in waiting]
        return Step(
            observation=np.array([each["observation"] for each in seen]),
            action_mask=np.array([each["action_mask"] for each in seen]),
            mover=np.array([match.mover for match in waiting], np.int64),
            rewards=np.array([match.rewards for match in played], float),
            terminated=np.array([match.is_over and not match.is_truncated for match in played]),
            truncated=np.array([match.is_truncated for match in played]),
            seed=np.array([match.seed for match in waiting], np.int64),
            finished=finished,
            pixels=np.array([each["pixels"] for each in seen]) if "pixels" in seen[0] else None,
        )


def _finished(match: Match) -> FinishedGame:
    seen = [match.observe(seat) for seat in range(match.game.players)]
    return FinishedGame(
        **asdict(match.result()),
        seed=match.seed,
        mover=match.mover,
        observations=np.array([each["observation"] for each in seen]),
        pixels=seen[0].get("pixels"),
    )
