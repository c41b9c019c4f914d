"""`teeter.batch`: many games as arrays, each waiting for its mover."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from teeter.envs.adapters.opening import DealSeeds, Opening, understood
from teeter.envs.arrays import Floats, Pixels, Vector
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.core.positions import position
from teeter.envs.core.progress import Result
from teeter.envs.errors import InputError
from teeter.envs.settings import Settings
from teeter.envs.spaces.actions import Action, choice_and_shares
from teeter.experiments.execution.runner import checked_workers

if TYPE_CHECKING:
    from teeter.experiments.execution.pool import Subprocesses

MAX_COUNT = 16_384


class _Count(Settings):
    count: int = Field(ge=1, le=MAX_COUNT)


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


def batch(game: str, count: int, workers: int | None = 1, **options: Any) -> "Batch":
    """Many games, each waiting for its mover, that are stepped together.

    Args:
        game: As for `teeter.make`.
        count: How many games, up to 16,384.
        workers: Processes that hold the games. One means this process, and None one for each core.
            The results do not depend on it.
        **options: As for `teeter.make`.

    Raises:
        ValueError: As for `teeter.make`, or `count` or `workers` is out of range.
    """
    count = _Count.parse({"count": count}, "batch", "argument").count
    return Batch(Game(game, options), count, min(checked_workers(workers), count))


class Batch:
    """Make one with `teeter.batch`. Close it, or use it in a `with` block, to end its workers."""

    def __init__(self, game: Game, count: int, workers: int) -> None:
        self.count, self.workers, self._game = count, workers, game
        self.layout, self.options = game.layout, game.options
        shares = np.array_split(np.arange(count), workers)
        self._shards = [_Shard(game, rows.tolist()) for rows in shares]
        self._subprocesses: Subprocesses | None = None
        self._seeds = DealSeeds()
        # Those of the last step, or None while no games are in progress.
        self._masks: NDArray[np.int8] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def reset(self, seed: int | None = None, options: Mapping[str, object] | None = None) -> Step:
        """Deal every game anew. With no seed, one is drawn from the last that was given.

        `options` are as for an environment's `reset`. Its "position" may also be a list, with a
        position or None for each game.
        """
        openings = self._openings(understood(self._game, options))
        if any(each.start and each.start.seed >= 2**63 for each in openings):
            raise InputError("a batch cannot hold a position whose seed is 2**63 or more")
        return self._step("reset", (self._seeds.next(seed), openings))

    def step(self, actions: ArrayLike | Mapping[str, ArrayLike]) -> Step:
        """Make each mover's choice, and deal anew the games that end.

        With continuous placing, `actions` may be {"choice": (count,), "adjust": (count, 3)}.

        Raises:
            ValueError: There is not one integer for each game, or an action is illegal. No game
                has changed then.
            RuntimeError: No games are in progress, a worker died, or MuJoCo cannot simulate a step.
                The games are lost then, and `reset` starts new ones.
        """
        masks = self._in_progress()
        choices, shares = actions, None
        if isinstance(actions, Mapping):
            choices, shares = choice_and_shares(actions, self._game.is_continuous, (self.count,))
        chosen = self._as_array(choices)
        if self.options.illegal == "raise":
            _check_legal(chosen, masks)
        if shares is None:
            return self._step("step", chosen.tolist())
        each = zip(chosen.tolist(), shares.tolist(), strict=True)
        return self._step("step", [{"choice": choice, "adjust": adjust} for choice, adjust in each])

    def position(self, row: int) -> dict[str, Any]:
        """One game at its present decision as JSON data, from which a `reset` can start."""
        self._in_progress()
        if not (isinstance(row, int | np.integer) and 0 <= row < self.count):
            raise InputError(f"row is a whole number from 0 to {self.count - 1}, not {row!r:.40}")
        return next(filter(None, self._call("position", int(row))))

    def state(self) -> Vector:
        """Each game's `env.state()`, as (count, layout.state_size)."""
        self._in_progress()
        return np.concatenate(self._call("states", None))

    def close(self) -> None:
        """Drop the games and end the workers. A `reset` starts them again."""
        self._masks = None
        if self._subprocesses is not None:
            self._subprocesses.close()
            self._subprocesses = None

    def _in_progress(self) -> NDArray[np.int8]:
        if self._masks is None:
            raise RuntimeError("no games are in progress: call reset() first")
        return self._masks

    def _openings(self, options: Mapping[str, object]) -> list[Opening]:
        if not isinstance(positions := options.get("position"), list | tuple):
            return [Opening.of(self._game, options)] * self.count
        if len(positions) != self.count:
            raise InputError(f"there are {self.count} games, but {len(positions)} positions")
        return [Opening.of(self._game, {**options, "position": each}) for each in positions]

    def _step(self, method: str, argument: object) -> Step:
        steps: list[Step] = self._call(method, argument)
        step = Step.joined(steps) if len(steps) > 1 else steps[0]
        self._masks = step.action_mask.copy()  # The caller may write to the step's.
        return step

    def _call(self, method: str, argument: object) -> list[Any]:
        try:
            if self.workers == 1:
                return [getattr(self._shards[0], method)(argument)]
            from teeter.experiments.execution.pool import Subprocesses

            self._subprocesses = self._subprocesses or Subprocesses(self._shards)
            return self._subprocesses.call(method, argument)
        except BaseException:  # Also Ctrl-C: some games have moved and others have not.
            self.close()
            raise

    def _as_array(self, actions: Any) -> NDArray[np.integer[Any]]:
        wanted = f"step takes an integer for each game, in the shape {(self.count,)}"
        try:
            chosen = np.asarray(actions)
        except (TypeError, ValueError, RuntimeError) as error:  # Ragged, or a tensor on a GPU.
            raise InputError(f"{wanted}, and cannot read these: {error!s:.200}") from None
        if chosen.shape != (self.count,) or chosen.dtype.kind not in "iu":
            raise InputError(f"{wanted}, not {chosen.dtype} in the shape {chosen.shape}")
        return chosen


class _Shard:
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
                finished[row] = _finished(match)
                self._matches[row] = Match(self._game, self._seed(row))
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
            terminated=np.array([match.is_terminated for match in played]),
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


def _check_legal(actions: NDArray[np.integer[Any]], masks: NDArray[np.int8]) -> None:
    exists = (actions >= 0) & (actions < masks.shape[1])
    legal = exists & (masks[np.arange(len(actions)), np.where(exists, actions, 0)] == 1)
    if not legal.all():
        row = int(legal.argmin())
        raise InputError(
            f"illegal action {actions[row]} in game {row}; "
            f"its legal actions are {np.flatnonzero(masks[row]).tolist()}"
        )
