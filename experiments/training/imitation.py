"""A teacher's games, as examples for a warm start."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from teeter.envs.aec import TeeterEnv
from teeter.envs.core.arrays import Ints, Vector
from teeter.experiments.matches import Matches, decisions, take_step


@dataclass(frozen=True)
class Examples:
    observations: Vector
    masks: NDArray[np.int8]
    actions: Ints


def demonstrate(task: Matches) -> Examples:
    env, seen, actions = TeeterEnv(task.game, **task.options), [], []
    for seed, entrants in task.games:
        for action in decisions(env, [entrant.recipe for entrant in entrants], seed):
            seen.append(env.observe(env.agent_selection))
            actions.append(action)
            take_step(env, entrants[env.game.progress.mover].name, action)
    observations, masks = (
        np.array([o[key] for o in seen]) for key in ("observation", "action_mask")
    )
    return Examples(observations, masks, np.array(actions))
