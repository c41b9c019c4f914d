"""Turns names into environments."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from numbers import Integral
from typing import Any

import gymnasium
import pettingzoo

from teeter.agents.loading import resolve_agent, unwrapped
from teeter.agents.networks.architecture import Architecture, Networks, named_networks
from teeter.agents.protocol import AgentFactory, AgentLike
from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.adapters.parallel import ParallelTeeterEnv
from teeter.envs.adapters.single_seat import SingleSeatEnv
from teeter.envs.adapters.text_seat import Asking, TextSeatEnv
from teeter.envs.adapters.vector import VectorSeatEnv
from teeter.envs.core import upgrade
from teeter.envs.core.game import Game
from teeter.envs.core.registry import SPECS, find_id
from teeter.envs.errors import InputError
from teeter.envs.files import checked_path
from teeter.envs.geometry.block import Block
from teeter.envs.render.display import RENDER_FPS, RENDER_MODES

_VECTOR_SETTINGS = ("copy", "observation_mode", "autoreset_mode")


def make(game: str, *, render_mode: str | None = None, **options: Any) -> TeeterEnv:
    """A game as a PettingZoo AEC environment.

    Args:
        game: Its name, such as "jenga", its id, such as "teeter/jenga-v1", or "module:SPEC" for a
            game of your own.
        render_mode: "rgb_array", "ansi" or "human".
        **options: The game's page in the docs lists them.

    Raises:
        ValueError: There is no such game or option, or a value is out of range.
    """
    return TeeterEnv(Game(game, options), render_mode)


def parallel(game: str, **arguments: Any) -> ParallelTeeterEnv:
    """What `pettingzoo.make("parallel", ...)` calls. It takes the arguments of `make`."""
    return ParallelTeeterEnv(make(game, **arguments))


def single_seat(
    game: str,
    opponent: AgentLike | Sequence[AgentLike] = "careful",
    seat: int | None = None,
    *,
    network: Networks = None,
    **options: Any,
) -> SingleSeatEnv:
    """One seat of a game as a Gymnasium environment.

    Args:
        game: As for `make`.
        opponent: The agent in all the other seats, or a list from which each reset draws one.
        seat: From 0. With none, one is drawn at each reset.
        network: The class, or a list of the classes, that opponents' weights need.
        **options: As for `make`, but an illegal action forfeits the game unless `illegal="raise"`
            is given, because Gymnasium's own tools ignore masks.

    Raises:
        ValueError: As for `make`, or there is no such seat or agent.
    """
    env = make(game, **{"illegal": "forfeit", **options})
    resolve = partial(_opponent, env.game, named_networks(network))
    return SingleSeatEnv(env, resolve, opponent, seat)


def text_seat(
    game: str,
    opponent: AgentLike | Sequence[AgentLike] = "careful",
    pictures: bool = False,
    retries: int = 2,
    **arguments: Any,
) -> TextSeatEnv:
    """One seat as a Gymnasium environment whose observations are prompts, and actions replies.

    With `pictures`, an observation is a dictionary of the "text" and a labelled "picture". A reply
    that cannot be read is asked for again, `retries` times, and then forfeits the game. The other
    arguments are those of `single_seat`.
    """
    asking = Asking.parse({"pictures": pictures, "retries": retries}, "text_seat", "argument")
    return TextSeatEnv(single_seat(game, opponent, **{"illegal": "raise", **arguments}), asking)


def _opponent(game: Game, networks: Sequence[Architecture], agent: AgentLike) -> AgentFactory:
    return resolve_agent(agent, game, networks).factory


def vector_seat(game: str, num_envs: int = 1, **arguments: Any) -> VectorSeatEnv:
    """What `gymnasium.make_vec` calls. It takes the arguments of `single_seat`, of `gymnasium.make`
    and of `SyncVectorEnv`."""
    if not isinstance(num_envs, Integral) or num_envs < 1:
        raise InputError(f"num_envs is a whole number from 1 up, not {num_envs!r}")
    settings = {name: arguments.pop(name) for name in _VECTOR_SETTINGS if name in arguments}
    make_one = partial(gymnasium.make, str(find_id(game)), **arguments)
    return VectorSeatEnv([make_one] * num_envs, **settings)


def stands(blocks: Iterable[Block], physics: str = "quick", friction: float = 0.4) -> bool:
    """Whether no block of this structure falls in ten seconds, by the games' own physics.

    Raises:
        ValueError: Blocks overlap, there are too many, or an argument is out of range.
    """
    from teeter.envs.physics.stands import stands as simulate

    upgrade.refuse_options({"physics": physics})
    return simulate(blocks, physics, friction)


def save_weights(network: Any, env: Any, path: str | os.PathLike[str]) -> None:
    """Write a torch module as a weights file, in place of any that is there.

    Args:
        network: An object of a class that is made as `Net(layout)`, and gives logits and values.
        env: The environment that it learned in, whose game and options the file names.
        path: It ends in ".safetensors". Opening it needs `network=Net`.

    Raises:
        ValueError: The module does not fit the game, or could not be made again from its weights.
    """
    from teeter.agents.modules import save

    save(network, unwrapped(env).game, checked_path(path, "path"))


def register() -> None:
    """Tell PettingZoo and Gymnasium of every game."""
    # `gymnasium.make` looks here for the render modes.
    vars(single_seat)["metadata"] = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}
    for game in map(str, SPECS):
        pettingzoo.register("aec", game, "teeter:make", kwargs={"game": game})
        pettingzoo.register("parallel", game, "teeter.api:parallel", kwargs={"game": game})
        gymnasium.register(
            game,
            "teeter:single_seat",
            vector_entry_point="teeter.api:vector_seat",
            kwargs={"game": game},
        )
