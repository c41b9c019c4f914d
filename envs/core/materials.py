"""The friction and the density with which one game is dealt."""

from collections.abc import Mapping
from dataclasses import is_dataclass, replace
from typing import Any

import numpy as np

from teeter.envs.core.options import GameOptions
from teeter.envs.geometry.block import WOOD_FRICTION, Block, volume
from teeter.envs.geometry.structure import Structure
from teeter.envs.spaces.layout import Hidden

# What `env.state()` adds for each of these options, if it is given.
FIELDS = (
    Hidden("friction", "The coefficient of friction in this game."),
    Hidden("density", "The density of the wooden pieces in this game, in kg/m3.", scale=1000),
)


def dealt(options: GameOptions, seed: int) -> GameOptions:
    """The options, with a number drawn from each range.

    The draws have a stream of their own, so a seed's other chance is the same with any materials.
    """
    if not is_drawn(options):
        return options
    values = of(options)
    shares = np.random.default_rng([seed, 4]).random(len(values)).tolist()
    for (name, value), share in zip(values.items(), shares, strict=True):
        if isinstance(value, tuple):
            values[name] = value[0] + share * (value[1] - value[0])
    return options.model_copy(update=values)


def of(options: GameOptions) -> dict[str, Any]:
    return {field.name: getattr(options, field.name) for field in FIELDS}


def is_drawn(options: GameOptions) -> bool:
    return any(isinstance(value, tuple) for value in of(options).values())


def given(options: GameOptions) -> list[Hidden]:
    return [field for field in FIELDS if getattr(options, field.name) is not None]


def friction(options: GameOptions) -> float:
    """For options that have been `dealt`, as are those that rules and apparatus get."""
    assert not isinstance(options.friction, tuple)
    return options.friction or WOOD_FRICTION


def spelt_out(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Stored options, with the friction that None stands for, so that they can be compared."""
    return {**stored, "friction": stored["friction"] or WOOD_FRICTION}


def wooden(block: Block, options: GameOptions) -> Block:
    """The block with the density that was dealt. With none, it keeps its mass."""
    assert not isinstance(options.density, tuple)
    if options.density is None:
        return block
    mass = volume(block.size, block.shape) * options.density
    return Block(block.size, block.position, block.quaternion, mass, block.shape)


def reweigh(holder: object, was: float, now: float) -> None:
    """Give another density to the wooden blocks of each structure that a state or a table holds."""
    for name, value in vars(holder).items():
        if isinstance(value, Structure):
            volumes = value.size.prod(axis=1) * np.where(value.cylinder, np.pi / 4, 1)
            is_wooden = np.isclose(value.mass, volumes * was, rtol=1e-9, atol=0)
            setattr(
                holder, name, replace(value, mass=np.where(is_wooden, volumes * now, value.mass))
            )
        elif is_dataclass(value):
            reweigh(value, was, now)
