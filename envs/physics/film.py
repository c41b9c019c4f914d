"""Motions for people to watch. Nothing here feeds back into a game."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics import rest
from teeter.envs.physics.grip import NO_GRIP
from teeter.envs.physics.scene import KEYFRAME, Scene
from teeter.envs.render.views import Motion, actors

# s. How long fallen blocks are followed in a game that goes on without them.
COLLAPSE = 1.6
# s. How long the hand keeps its hold after a fall that ends the game.
REACTION = 0.4
# m/s. The pace of a hand whose motion was not simulated.
GLIDE_SPEED = 0.15
# s. How long a structure is shown settling.
SETTLING = 0.08
# s. When a block that is ferried to the top starts, is up, is over its place, and is down.
FERRY_TIMES = [0.0, 0.35, 0.7, 1.0]


def simulated(scene: Scene, held: Collection[BlockId]) -> Motion:
    blocks, times, poses = scene.filmed()
    return Motion(actors=actors(blocks, poses), times=times, held=sorted(held))


def play_out(scene: Scene) -> None:
    """Film a collapse to its end. The game must have taken what it needs from the scene.

    The hand lets go, or it would prop the tower up, or keep its block in the air.
    """
    rest.run(scene, REACTION)
    scene.grip = NO_GRIP
    for _ in rest.watch(scene, scene.world.wait, step=partial(rest.run, duration=KEYFRAME)):
        pass


def ferry(standing: Structure, origin: Structure, landed: Structure, approach: Floats) -> Motion:
    """Fill in a block's way from where it was pulled out, up and over, to where it is let go."""
    poses = np.concatenate([origin.pose, origin.pose, landed.pose, landed.pose])
    poses[2, :3] += approach
    poses[1, 2] = poses[2, 2]
    whole = standing.plus(landed)
    frames = np.repeat(whole.pose[None], len(poses), axis=0)
    frames[:, whole.row(int(landed.ids[0]))] = poses
    return Motion(actors=actors(whole, frames), times=FERRY_TIMES, held=landed.ids.tolist())


def glide(standing: Structure, moving: Structure, offsets: Sequence[Floats]) -> Motion:
    """Fill in a motion that touches nothing: `moving` passes through these offsets from itself."""
    whole = standing.plus(moving)
    poses = np.repeat(whole.pose[None], len(offsets), axis=0)
    poses[:, whole.among(set(moving.ids.tolist())), :3] += np.array(offsets)[:, None]
    legs = np.linalg.norm(np.diff(offsets, axis=0), axis=1)
    times = np.append(0, np.cumsum(legs) / GLIDE_SPEED)
    return Motion(actors=actors(whole, poses), times=times.tolist(), held=moving.ids.tolist())


def settled(before: Structure, after: Structure, held: Collection[BlockId]) -> Motion:
    """Blocks that went straight to a rest which was proved, and not simulated."""
    poses = np.array([before.pose, after.pose])
    return Motion(actors=actors(before, poses), times=[0.0, SETTLING], held=sorted(held))
