"""`teeter.batch`."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from teeter.envs.adapters.batch import Shard, Step
from teeter.envs.core.game import Game
from teeter.envs.core.match import checked_seed
from teeter.envs.errors import InputError
from teeter.envs.settings import Settings
from teeter.experiments.execution.runner import checked_workers

if TYPE_CHECKING:
    from teeter.experiments.execution.residents import Residents

MAX_COUNT = 16_384


class _Arguments(Settings):
    count: int = Field(ge=1, le=MAX_COUNT)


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
    count = _Arguments.parse({"count": count}, "batch", "argument").count
    return Batch(Game(game, options), count, min(checked_workers(workers), count))


class Batch:
    """Make one with `teeter.batch`. Close it, or use it in a `with` block, to end its workers."""

    def __init__(self, game: Game, count: int, workers: int) -> None:
        self.count, self.workers = count, workers
        self.layout, self.options = game.layout, game.options
        shares = np.array_split(np.arange(count), workers)
        self._shards = [Shard(game, rows.tolist()) for rows in shares]
        self._residents: Residents | None = None
        self._seeds = np.random.default_rng()
        # Those of the last step, or None while no games are in progress.
        self._masks: NDArray[np.int8] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def reset(self, seed: int | None = None) -> Step:
        """Deal every game anew. With no seed, one is drawn from the last that was given."""
        if seed is None:
            seed = int(self._seeds.integers(2**53))
        else:
            self._seeds = np.random.default_rng([checked_seed(seed), 1])
        return self._call("reset", int(seed))

    def step(self, actions: ArrayLike) -> Step:
        """Make each mover's choice, and deal anew the games that end.

        Raises:
            ValueError: There is not one integer for each game, or an action is illegal. No game
                has changed then.
            RuntimeError: No games are in progress, a worker died, or MuJoCo cannot simulate a step.
                The games are lost then, and `reset` starts new ones.
        """
        if self._masks is None:
            raise RuntimeError("no games are in progress: call reset() first")
        chosen = self._as_array(actions)
        if self.options.illegal == "raise":
            _check_legal(chosen, self._masks)
        return self._call("step", chosen.tolist())

    def close(self) -> None:
        """Drop the games and end the workers. A `reset` starts them again."""
        self._masks = None
        if self._residents is not None:
            self._residents.close()
            self._residents = None

    def _call(self, method: str, argument: object) -> Step:
        try:
            step: Step
            if self.workers == 1:
                step = getattr(self._shards[0], method)(argument)
            else:
                step = Step.joined(self._started().call(method, argument))
        except BaseException:  # Also Ctrl-C: some games have moved and others have not.
            self.close()
            raise
        self._masks = step.action_mask.copy()  # The caller may write to the step's.
        return step

    def _started(self) -> "Residents":
        from teeter.experiments.execution.residents import Residents

        if self._residents is None:
            self._residents = Residents(self._shards)
        return self._residents

    def _as_array(self, actions: ArrayLike) -> NDArray[np.integer[Any]]:
        wanted = f"step takes an integer for each game, in the shape {(self.count,)}"
        try:
            chosen = np.asarray(actions)
        except (TypeError, ValueError, RuntimeError) as error:  # Ragged, or a tensor on a GPU.
            raise InputError(f"{wanted}, and cannot read these: {error!s:.200}") from None
        if chosen.shape != (self.count,) or chosen.dtype.kind not in "iu":
            raise InputError(f"{wanted}, not {chosen.dtype} in the shape {chosen.shape}")
        return chosen


def _check_legal(actions: NDArray[np.integer[Any]], masks: NDArray[np.int8]) -> None:
    exists = (actions >= 0) & (actions < masks.shape[1])
    legal = exists & (masks[np.arange(len(actions)), np.where(exists, actions, 0)] == 1)
    if not legal.all():
        row = int(legal.argmin())
        raise InputError(
            f"illegal action {actions[row]} in game {row}; "
            f"its legal actions are {np.flatnonzero(masks[row]).tolist()}"
        )
