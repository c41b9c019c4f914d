"""Actions as users give them: a choice and, with continuous placing, an adjustment to it."""

import operator
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from teeter.envs.arrays import Floats
from teeter.envs.errors import InputError
from teeter.envs.geometry.block import Adjust

Action = int | Mapping[str, Any]
# The action of a player whose replies could not be read. It forfeits, whatever the options say.
GIVE_UP = -1000
_FORM = '{"choice": an integer, "adjust": three numbers from -1 to 1}'


class AdjustableChoice(spaces.Dict):
    """The action space of continuous placing. `sample` also takes an observation's plain mask."""

    def sample(self, mask: Any = None, probability: Any = None) -> dict[str, Any]:
        if isinstance(mask, np.ndarray):
            mask = {"choice": mask, "adjust": None}
        return super().sample(mask, probability)


def action_space(count: int, continuous: bool) -> spaces.Space[Any]:
    choice = spaces.Discrete(count)
    if not continuous:
        return choice
    return AdjustableChoice({"choice": choice, "adjust": spaces.Box(-1, 1, (3,), np.float32)})


def parts(action: object, continuous: bool) -> tuple[int | None, Adjust | None]:
    """The choice, or None if it is not an integer, and the adjustment, or None if it is 0."""
    adjust = None
    if type(action) is not int and isinstance(action, Mapping):
        action, shares = choice_and_shares(action, continuous, ())
        along, across, turn = shares.tolist()
        adjust = Adjust(along, across, turn) if shares.any() else None
    try:
        return operator.index(action), adjust  # type: ignore[arg-type]
    except TypeError:
        return None, adjust


def choice_and_shares(
    action: Mapping[str, Any], continuous: bool, batch: tuple[int, ...]
) -> tuple[Any, Floats]:
    """The two parts of an action, or of a batch of them. The second is checked."""
    if not continuous:
        raise InputError('an action is an integer; a dictionary needs placing="continuous"')
    if action.keys() != {"choice", "adjust"}:
        raise InputError(f"an action is {_FORM}, but this one has the keys {list(action)!r:.80}")
    try:
        shares = np.asarray(action["adjust"])
    except (TypeError, ValueError, RuntimeError):  # Ragged, or a tensor on a GPU.
        shares = np.array(None)
    if shares.shape != (*batch, 3) or shares.dtype.kind not in "iuf":
        each = f" for each game, in the shape {(*batch, 3)}" if batch else ""
        shown = " ".join(repr(action["adjust"]).split())
        raise InputError(f"adjust is three numbers{each}, not {shown:.60}")
    in_range = (np.abs(shares.astype(float)) <= 1).all(axis=-1)
    if not in_range.all():
        row = int(in_range.argmin())
        shown = f"{shares[row].tolist()} in game {row}" if batch else f"{shares.tolist()}"
        raise InputError(f"adjust is three numbers from -1 to 1, not {shown}")
    return action["choice"], shares.astype(float)
