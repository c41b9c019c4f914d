"""A teacher's games, as examples for a warm start."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from teeter.agents.networks.inference import pictures
from teeter.envs.arrays import Ints, Pixels, Vector
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.spaces.actions import parts
from teeter.experiments.evaluation.playing import Fixture, decisions


@dataclass(frozen=True)
class Examples:
    observations: Vector
    masks: NDArray[np.int8]
    actions: Ints
    pixels: tuple[Pixels, ...] = ()  # One array, if the observations have pictures.


def demonstrate(game: Game, fixtures: Sequence[Fixture]) -> Examples:
    seen, actions = [], []
    for seed, seating in fixtures:
        match = Match(game, seed)
        for action in decisions(match, seating):
            seen.append(match.observe(match.mover))
            actions.append(parts(action, game.is_continuous)[0])
            match.apply_action(action)
    observations, masks = (
        np.array([o[key] for o in seen]) for key in ("observation", "action_mask")
    )
    return Examples(observations, masks, np.array(actions), pictures(seen))
