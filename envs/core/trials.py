"""Trying actions in worlds that the mover cannot tell from the real one."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from teeter.envs.arrays import Bools, Floats, Ints, Pixels, Vector
from teeter.envs.core.match import Match, checked_seed
from teeter.envs.errors import InputError
from teeter.envs.spaces.actions import Action
from teeter.envs.spaces.layout import Observation

# Of the arrays that one call gives. Beside them, it holds only two copies of the game at a time.
MAX_MEGABYTES = 1024


@dataclass(frozen=True)
class Trials:
    """What each action led to in each world. Every array begins (actions, worlds)."""

    fallen: Ints
    terminated: Bools
    truncated: Bools
    rewards: Floats  # For each seat.
    # The seat that is then to move, or was at the end, and what it sees.
    mover: Ints
    observation: Vector
    action_mask: NDArray[np.int8]
    pixels: Pixels | None = None

    def observations(self) -> list[Observation]:
        """Those of all the trials, action by action, as an agent's `predict` takes them."""
        arrays: Observation = {"observation": self.observation, "action_mask": self.action_mask}
        arrays |= {} if self.pixels is None else {"pixels": self.pixels}
        places = np.ndindex(self.mover.shape)
        return [{name: array[at] for name, array in arrays.items()} for at in places]


def imagined(match: Match, count: int, rng: np.random.Generator) -> Iterable[Match]:
    """Worlds that hold only what the mover can know."""
    return (match.imagine(int(rng.integers(2**53)), match.mover) for _ in range(count))


def try_actions(match: Match, actions: Iterable[Action], worlds: int, seed: int) -> Trials:
    """All the actions meet the same worlds, so that luck does not tell them apart."""
    tried, rng = _checked(match, actions), np.random.default_rng(checked_seed(seed))
    if isinstance(worlds, bool) or not isinstance(worlds, Integral) or worlds < 1:
        raise InputError(f"worlds is a whole number from 1 up, not {worlds!r:.60}")
    now = {name: np.asarray(value) for name, value in _seen(match).items()}
    megabytes = len(tried) * int(worlds) * sum(value.nbytes for value in now.values()) >> 20
    if megabytes >= MAX_MEGABYTES:
        raise InputError(
            f"{len(tried)} actions in {worlds} worlds would give {megabytes:,} MB of results, and "
            f"the limit is {MAX_MEGABYTES:,} MB; try fewer in one call"
        )
    arrays = {name: np.empty((len(tried), worlds, *v.shape), v.dtype) for name, v in now.items()}
    for column, world in enumerate(imagined(match, worlds, rng)):
        for row, action in enumerate(tried):
            trial = world.clone()
            trial.apply_action(action)
            for name, value in _seen(trial).items():
                arrays[name][row, column] = value
    return Trials(**arrays)


def _seen(match: Match) -> dict[str, object]:
    return {
        "fallen": match.fallen,
        "terminated": match.is_terminated,
        "truncated": match.is_truncated,
        "rewards": match.rewards,
        "mover": match.mover,
        **match.observe(match.mover),
    }


def _checked(match: Match, actions: Iterable[Action]) -> list[Action]:
    if match.is_over:
        raise RuntimeError("the game is over, so there is no action to try")
    try:
        tried = list([actions] if isinstance(actions, dict) else actions)
    except TypeError:
        raise InputError(f"actions is a list of actions, not {actions!r:.60}") from None
    for action in tried:
        match.check_action(action, may_forfeit=False)
    return tried
