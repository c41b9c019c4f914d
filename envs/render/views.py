"""Views and motions: all that a video, a replay or a window needs in order to show a game."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from teeter.envs.arrays import Floats
from teeter.envs.files import Record
from teeter.envs.geometry.structure import Structure

Metres = Annotated[float, Field(ge=-1e4, le=1e4)]
Edge = Annotated[float, Field(gt=0, le=100)]
Share = Annotated[float, Field(ge=0, le=1)]
Colour = tuple[Share, Share, Share]
Pose = tuple[Metres, Metres, Metres, Metres, Metres, Metres, Metres]

# Poses are kept to a hundredth of a millimetre, which keeps replays small.
DECIMALS = 5
# An actor whose pose changes by less than this in a motion is stored once.
STILL = 2e-4


class Actor(Record):
    """A thing to draw, with one pose if it is still, or one for each keyframe of its motion."""

    id: int
    shape: Literal["box", "cylinder", "sphere"]
    size: tuple[Edge, Edge, Edge]
    poses: list[Pose] = Field(min_length=1)
    # Without one, the view's colour for this id, or else a shade of wood.
    colour: Colour | None = None


class Motion(Record):
    """What happened on the table during one command."""

    actors: list[Actor]
    # Seconds from the start, one for each keyframe.
    times: list[Annotated[float, Field(ge=0, le=120)]] = Field(min_length=1)
    # The blocks that the mover handles. They are drawn in the mover's colour.
    held: list[int] = []

    @model_validator(mode="after")
    def _has_a_pose_for_each_keyframe(self) -> Self:
        if self.times != sorted(self.times):
            raise ValueError("a motion's times must rise")
        if any(len(actor.poses) not in (1, len(self.times)) for actor in self.actors):
            raise ValueError("an actor needs one pose, or one for each keyframe")
        return self


class View(Record):
    """A game at a decision, or at its end."""

    actors: list[Actor]
    # Things that are drawn during motions too, and that the physics does not know.
    scenery: list[Actor] = []
    colours: dict[int, Colour] = {}
    mover: int = Field(ge=0, le=7)
    turn: int = Field(ge=0)
    scores: list[float] = Field(min_length=1, max_length=8)
    # Whatever else a spectator should know, by label: the card, the phase.
    caption: dict[str, str] = {}
    # The table in characters, for a terminal.
    diagram: str = ""
    # How the game ended, once it has.
    result: str = ""


def actors(structure: Structure, keyframes: Floats | None = None) -> list[Actor]:
    """The blocks as they stand, or moving through poses of shape (keyframes, blocks, 7)."""
    frames = structure.pose[None] if keyframes is None else keyframes
    moves = np.ptp(frames, axis=0).max(axis=1) > STILL
    poses = frames.round(DECIMALS)
    return [
        Actor(
            id=block,
            shape="cylinder" if structure.cylinder[row] else "box",
            size=structure.size[row].round(DECIMALS).tolist(),
            poses=(poses[:, row] if moves[row] else poses[-1:, row]).tolist(),
        )
        for row, block in enumerate(structure.ids.tolist())
    ]
