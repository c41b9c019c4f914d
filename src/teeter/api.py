"""Turns names into games and agents."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import gymnasium
import pettingzoo

from teeter.agents.loading import Name, recipe
from teeter.envs.aec import TeeterEnv
from teeter.envs.core.block import Block
from teeter.envs.registry import GAMES, game_id
from teeter.envs.single_seat import SingleSeatEnv
from teeter.envs.view.display import RENDER_FPS, RENDER_MODES


def make(game: str, **options: Any) -> TeeterEnv:
    """A game as a PettingZoo AEC environment. Its page in the docs lists the options."""
    return TeeterEnv(game, **options)


def single_seat(
    game: str, opponent: Name = "careful", seat: int | None = None, **options: Any
) -> SingleSeatEnv:
    """One seat of a game as a Gymnasium environment, with `opponent` in all the others.

    With no `seat`, one is drawn at each reset. An illegal action forfeits the game unless
    `illegal="raise"` is given, because Gymnasium's own tools ignore masks.
    """
    env = make(game, **{"illegal": "forfeit", **options})
    return SingleSeatEnv(env, partial(recipe(opponent, env), env), seat)


def stands(blocks: Iterable[Block], physics: str = "fast", friction: float = 0.4) -> bool:
    """Whether no block of this structure falls, by the games' own physics."""
    from teeter.envs.physics.stands import stands as simulate

    return simulate(blocks, physics, friction)


def register() -> None:
    # `gymnasium.make` looks here for the render modes.
    vars(single_seat)["metadata"] = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}
    for game in GAMES:
        pettingzoo.register("aec", game_id(game), "teeter:make", kwargs={"game": game})
        gymnasium.register(game_id(game), "teeter:single_seat", kwargs={"game": game})
