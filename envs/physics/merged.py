"""A scene in which the blocks high above the hand move as one body, which `fast` drags in.

The `-v0` games depend on its very rounding. `quick` has `grouped` instead.
"""

import mujoco
import numpy as np

from teeter.envs.arrays import Bools, Floats
from teeter.envs.geometry import rotations
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.structure import Structure, Supports
from teeter.envs.physics.bodies import Bodies
from teeter.envs.physics.collision import find_contacts
from teeter.envs.physics.mujoco_engine import MujocoEngine
from teeter.envs.physics.scene import Scene, World

# m. Blocks this far above the dragged one's top are merged: in Jenga, from three levels above it.
CLEARANCE = 0.022
# Merging fewer blocks than this saves less than it costs.
FEWEST = 6


def mergeable(structure: Structure, supports: Supports, held: BlockId) -> Bools | None:
    """The blocks high above the held one, if they are many and all part of one piece."""
    high = structure.bottom > structure.top[structure.row(held)] + CLEARANCE
    blocks = set(structure.ids[high].tolist())
    if len(blocks) < FEWEST:
        return None
    joined, grown = set[BlockId](), {int(structure.ids[structure.top.argmax()])}
    while grown:
        joined |= grown
        below = {lower for block in grown for lower in supports[block]}
        above = {block for block in blocks if supports[block] & grown}
        grown = (below | above) & blocks - joined
    return structure.among(joined) if len(joined) >= FEWEST else None


class MergedScene(Scene):
    """`start`, `pose` and `velocity` are of bodies: the free blocks, and then the merged ones.

    The merged body has its blocks' mass and inertia, and touches the rest with their own faces.
    """

    def __init__(self, structure: Structure, world: World, merged: Bools, filming: bool) -> None:
        self._whole, self._merged = structure, merged
        group, free = structure.where(merged), structure.where(~merged)
        body = _as_one(group, int(structure.ids[-1]) + 1)
        back = rotations.inverse(body.pose[0, 3:])
        self._group = group.shifted(-body.position[0]).turned(back, np.zeros(3))
        # Only the lowest of them can touch a free block before something has fallen.
        self._skirt = self._group.where(group.bottom < free.top.max() + CLEARANCE / 4)
        self._solids = (
            np.concatenate([free.size, self._skirt.size]) / 2,
            np.concatenate([free.cylinder, self._skirt.cylinder]).astype(np.intp),
        )
        super().__init__(free.plus(body), world, filming=filming)
        self.origin = structure
        assert isinstance(self.engine, MujocoEngine)
        self.engine.collide = self._collide

    @property
    def structure(self) -> Structure:
        return self._whole.at(self._spread(super().structure.pose))

    def filmed(self) -> tuple[Structure, list[float], Floats]:
        _, times, frames = super().filmed()
        return self._whole, times, np.array([self._spread(frame) for frame in frames])

    def split(self) -> Scene:
        """A scene of loose blocks that goes on from here."""
        now, moving = self.structure, np.zeros((len(self._whole), 6))
        moving[~self._merged] = self.velocity[:-1]
        spin = rotations.matrices(self.pose[-1:, 3:])[0] @ self.velocity[-1, 3:]
        arm = now.position[self._merged] - self.pose[-1, :3]
        moving[self._merged, :3] = self.velocity[-1, :3] + rotations.cross(spin, arm)
        moving[self._merged, 3:] = spin @ now.rotation[self._merged]
        scene = Scene(now, self.world, filming=self.filming)
        scene.start = scene.origin = self._whole
        scene.velocity[:] = moving
        return scene

    def _make_bodies(self) -> Bodies:
        """The merged body is no `HEAVY` block, so it hardens none of those under it."""
        return super()._make_bodies()._replace(softness=1 / self.start.mass)

    def _collide(
        self,
        pose: Floats,
        _: Floats,
        velocity: Floats,
        margin: float,
        horizon: float,
        found: Floats,
    ) -> int:
        skirt = _carried(self._skirt, pose[-1])
        body = np.arange(len(pose) - 1 + len(skirt)).clip(max=len(pose) - 1)
        bodies, pose = len(pose), np.concatenate([pose[:-1], skirt])
        turns = rotations.matrices(pose[:, 3:]).reshape(-1, 9)
        moving = pose, turns, velocity[body]
        count = find_contacts(*moving, *self._solids, body, margin, horizon, found)
        found[: max(count, 0), 1].clip(max=bodies, out=found[: max(count, 0), 1])
        return count

    def _spread(self, bodies: Floats) -> Floats:
        pose = np.empty((len(self._whole), 7))
        pose[~self._merged], pose[self._merged] = bodies[:-1], _carried(self._group, bodies[-1])
        return pose


def _carried(blocks: Structure, body: Floats) -> Floats:
    """The poses of blocks that are fixed in a body's own frame."""
    return blocks.turned(body[3:], np.zeros(3)).shifted(body[:3]).pose


def spreads(blocks: Structure) -> Floats:
    """The second moments of each block's wood about its centre, in the table's axes."""
    squares = blocks.size**2 / np.where(blocks.cylinder[:, None], [16, 16, 12], 12)
    moments: Floats = (blocks.rotation * squares[:, None]) @ blocks.rotation.mT
    return moments


def _as_one(group: Structure, name: BlockId) -> Structure:
    """The box that has the group's mass, centre and inertia."""
    mass = group.mass.sum()
    centre = group.mass @ group.position / mass
    arm = group.position - centre
    own = spreads(group)
    spread = np.einsum("n,nij->ij", group.mass, own + arm[:, :, None] * arm[:, None]) / mass
    squares, axes = np.linalg.eigh(spread)
    turn = np.zeros(4)
    mujoco.mju_mat2Quat(turn, (axes * np.linalg.det(axes)).ravel())
    pose, size = np.append(centre, turn)[None], np.sqrt(12 * squares)[None]
    return Structure(np.array([name]), size, pose, np.array([mass]), np.array([False]))
