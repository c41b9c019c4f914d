"""Motions for people to watch. Nothing here feeds back into a game."""

from collections.abc import Collection, Sequence

import numpy as np

from teeter.envs.core.arrays import Floats
from teeter.envs.core.block import BlockId
from teeter.envs.core.structure import Structure
from teeter.envs.physics import rest
from teeter.envs.physics.scene import Scene
from teeter.envs.core.picture import Motion, actors

# s. How long a collapse is followed once the game has stopped simulating it.
COLLAPSE = 1.6
# m/s. The pace of a hand whose motion was not simulated.
GLIDE_SPEED = 0.15


def simulated(scene: Scene, held: Collection[BlockId]) -> Motion:
    times, poses = scene.filmed()
    return Motion(actors=actors(scene.start, poses), times=times, held=sorted(held))


def play_out(scene: Scene) -> None:
    """Go on filming a collapse. The game must have taken what it needs from the scene."""
    rest.run(scene, COLLAPSE)


def glide(standing: Structure, moving: Structure, offsets: Sequence[Floats]) -> Motion:
    """Fill in a motion that touches nothing: `moving` passes through these offsets from itself."""
    whole = standing.plus(moving)
    poses = np.repeat(whole.pose[None], len(offsets), axis=0)
    poses[:, whole.among(set(moving.ids.tolist())), :3] += np.array(offsets)[:, None]
    legs = np.linalg.norm(np.diff(offsets, axis=0), axis=1)
    times = np.append(0, np.cumsum(legs) / GLIDE_SPEED)
    return Motion(actors=actors(whole, poses), times=times.tolist(), held=moving.ids.tolist())
