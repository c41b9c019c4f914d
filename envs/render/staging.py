"""From views and motions to things with a pose and a colour, for any kind of picture."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.render.palette import PLAYERS, wood
from teeter.envs.render.views import Actor, Colour, Motion, View

# m, or the same in a quaternion. A motion is cut once nothing has this far left to go.
_UNSEEN = 1e-3


class Thing(NamedTuple):
    actor: Actor
    pose: Floats
    colour: Colour


def standing(actors: Sequence[Actor], view: View) -> list[Thing]:
    return [
        Thing(actor, _unit(np.array(actor.poses[-1])), _colour(actor, view)) for actor in actors
    ]


def moving(motion: Motion, time: float, view: View, mover: int) -> list[Thing]:
    """A moment of a motion, with what the mover handles in their colour."""
    return [
        Thing(
            actor,
            _pose(actor, motion.times, time),
            PLAYERS[mover] if actor.id in motion.held else _colour(actor, view),
        )
        for actor in motion.actors
    ]


def as_it_ended(view: View, motions: Sequence[Motion]) -> View:
    """A game stops at the first fallen block, but its last motion shows where all came to lie."""
    if not (view.result and motions):
        return view
    colours = view.colours | dict.fromkeys(motions[-1].held, PLAYERS[view.mover])
    return view.model_copy(update={"actors": left_behind(motions[-1], view), "colours": colours})


def left_behind(motion: Motion, after: View) -> list[Actor]:
    """A motion's actors, less what the hand took off the table in it."""
    present = {actor.id for actor in after.actors}
    if motion.held and present.isdisjoint(motion.held):
        return [actor for actor in motion.actors if actor.id in present]
    return motion.actors


def duration(motion: Motion) -> float:
    """When the last movement that anyone could see is over."""
    tracks = np.array([actor.poses for actor in motion.actors if len(actor.poses) > 1])
    if not len(tracks):
        return 0.0
    to_go = np.abs(tracks - tracks[:, -1:]) * [1, 1, 1, 0.1, 0.1, 0.1, 0.1]
    unfinished = np.flatnonzero(to_go.max(axis=(0, 2)) > _UNSEEN)
    return motion.times[unfinished[-1] + 1] if len(unfinished) else 0.0


def _colour(actor: Actor, view: View) -> Colour:
    return actor.colour or view.colours.get(actor.id) or wood(actor.id)


def _pose(actor: Actor, times: Sequence[float], time: float) -> Floats:
    if len(actor.poses) == 1:
        return _unit(np.array(actor.poses[0]))
    frame = float(np.interp(time, times, np.arange(len(times))))
    first, second = np.array(actor.poses[int(frame)]), np.array(actor.poses[math.ceil(frame)])
    if first[3:] @ second[3:] < 0:
        second[3:] *= -1
    return _unit(first + (second - first) * (frame % 1))


def _unit(pose: Floats) -> Floats:
    pose[3:] /= max(1e-9, float(np.linalg.norm(pose[3:])))
    return pose
