"""A scene in which groups of blocks move as one body each, which `quick` drags in."""

import mujoco
import numpy as np

from teeter.envs.arrays import Bools, Floats, Ints
from teeter.envs.geometry import rotations
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics.bodies import Bodies, carried, weigh
from teeter.envs.physics.quick import QuickWait
from teeter.envs.physics.scene import Scene, World

# m. A block that is this far above all those of other bodies touches none until something falls.
_ALOFT = 0.0055
# The group of a block that moves by itself.
FREE = -1


class GroupedScene(Scene):
    """`start`, `pose` and `velocity` are of bodies: the free blocks, and then the groups.

    A group has its blocks' mass and inertia, and touches the rest with their own faces.
    """

    def __init__(self, structure: Structure, world: World, groups: Ints, filming: bool) -> None:
        """`groups` has each block's group, counting from 0, or `FREE`."""
        free = groups == FREE
        self._body = np.where(free, free.cumsum() - 1, free.sum() + groups)
        self._free, self._whole = free, structure
        bodies = _as_bodies(structure, self._body, free)
        self._own = _in_frames(structure.pose, bodies.pose, self._body)
        super().__init__(bodies, world, None, filming, compiled=True)
        self.origin = structure

    @property
    def structure(self) -> Structure:
        self.engine.check()
        return self._whole.at(carried(self._own, self._body, self.pose))

    def filmed(self) -> tuple[Structure, list[float], Floats]:
        _, times, frames = super().filmed()
        poses = [carried(self._own, self._body, frame) for frame in frames]
        return self._whole, times, np.array(poses)

    def slow_down(self) -> None:
        """Step until the bodies are slow, or something has fallen."""
        next(QuickWait(self).slow_moments(), None)

    def split(self) -> Scene:
        """A scene of loose blocks that goes on from here."""
        now, pose, velocity = self.structure, self.pose[self._body], self.velocity[self._body]
        spin = (rotations.matrices(pose[:, 3:]) @ velocity[:, 3:, None])[..., 0]
        scene = Scene(now, self.world, None, self.filming, self.compiled)
        scene.start = scene.origin = self._whole
        scene.lean = self.lean
        scene.velocity[:, :3] = velocity[:, :3] + rotations.cross(spin, now.position - pose[:, :3])
        scene.velocity[:, 3:] = (spin[:, None] @ now.rotation)[:, 0]
        return scene

    def _make_bodies(self) -> Bodies:
        blocks, body, start = self._whole, self._body, self.start
        inertia = weigh(start.size, start.pose, start.mass, start.cylinder)[0]
        of_blocks = weigh(blocks.size, blocks.pose, blocks.mass, blocks.cylinder)[1]
        # A group's contacts are as soft as its blocks' were, and make up for those inside it.
        low, high = np.full(len(start), np.inf), np.zeros(len(start))
        np.minimum.at(low, body, blocks.position[:, 2])
        np.maximum.at(high, body, blocks.position[:, 2])
        levels = 1 + np.round((high - low) / blocks.size.min())
        softness = levels * np.bincount(body) / np.bincount(body, 1 / of_blocks)
        others = np.where(body[:, None] != body, blocks.top, 0).max(axis=1)
        outer = np.flatnonzero(self._free | (blocks.bottom < others + _ALOFT))
        outer = outer[body[outer].argsort(kind="stable")]
        solids = blocks.size[outer] / 2, blocks.cylinder[outer].astype(np.intp)
        return Bodies(inertia, softness, *solids, body[outer], self._own[outer], False)


def _as_bodies(blocks: Structure, body: Ints, free: Bools) -> Structure:
    """The free blocks, and then for each group the box that has its mass, centre and inertia."""
    loose = blocks.where(free)
    shares = (body == np.arange(len(loose), body.max() + 1)[:, None]) * blocks.mass
    mass = shares.sum(axis=1)
    shares /= mass[:, None]
    centres = shares @ blocks.position
    arms = blocks.position - centres[:, None]
    own = _spreads(blocks)
    spread = (shares @ own.reshape(-1, 9)).reshape(-1, 3, 3) + (shares[..., None] * arms).mT @ arms
    squares, axes = np.linalg.eigh(spread)
    pose = np.hstack([centres, np.empty((len(mass), 4))])
    for row, matrix in zip(pose, axes * np.linalg.det(axes)[:, None, None], strict=True):
        mujoco.mju_mat2Quat(row[3:], matrix.ravel())
    ids = blocks.ids[-1] + 1 + np.arange(len(mass))
    return loose.plus(Structure(ids, np.sqrt(12 * squares), pose, mass, np.zeros(len(mass), bool)))


def _spreads(blocks: Structure) -> Floats:
    """The second moments of each block's wood about its centre, in the table's axes."""
    squares = blocks.size**2 / np.where(blocks.cylinder[:, None], [16, 16, 12], 12)
    moments: Floats = (blocks.rotation * squares[:, None]) @ blocks.rotation.mT
    return moments


def _in_frames(pose: Floats, bodies: Floats, body: Ints) -> Floats:
    """Each block's pose in the frame of its body."""
    frames = bodies[body]
    arms = (pose[:, None, :3] - frames[:, None, :3]) @ rotations.matrices(frames[:, 3:])
    return np.hstack([arms[:, 0], rotations.compose(rotations.inverse(frames[:, 3:]), pose[:, 3:])])
