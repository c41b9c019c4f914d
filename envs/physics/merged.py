"""A scene in which the blocks high above the hand move as one body, which `fast` drags in."""

import mujoco
import numpy as np

from teeter.envs.arrays import Bools, Floats
from teeter.envs.geometry import rotations
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.falling import fallen
from teeter.envs.geometry.structure import Structure, Supports
from teeter.envs.physics.engine import mass_spread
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

    @property
    def structure(self) -> Structure:
        return self._whole.at(self._spread(super().structure.pose))

    def fallen(self) -> frozenset[BlockId]:
        return frozenset(self._whole.ids[fallen(self._whole, self.structure)].tolist())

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
        scene.start, scene.velocity[:] = self._whole, moving
        return scene

    def find_contacts(self, margin: float, horizon: float) -> int:
        skirt, bodies = _carried(self._skirt, self.pose[-1]), len(self.pose)
        pose = np.concatenate([self.pose[:-1], skirt])
        velocity = np.concatenate([self.velocity[:-1], self.velocity[-1:].repeat(len(skirt), 0)])
        turns = rotations.matrices(pose[:, 3:]).reshape(-1, 9)
        count = self.engine.collide(pose, turns, velocity, self._solids, margin, horizon)
        found = self.engine.found[:count]
        outer = found[found[:, 0] < bodies]
        outer[:, 1] = np.minimum(outer[:, 1], bodies)
        found[: len(outer)] = outer
        return len(outer)

    def _spread(self, bodies: Floats) -> Floats:
        pose = np.empty((len(self._whole), 7))
        pose[~self._merged], pose[self._merged] = bodies[:-1], _carried(self._group, bodies[-1])
        return pose


def _carried(blocks: Structure, body: Floats) -> Floats:
    """The poses of blocks that are fixed in a body's own frame."""
    return blocks.turned(body[3:], np.zeros(3)).shifted(body[:3]).pose


def _as_one(group: Structure, name: BlockId) -> Structure:
    """The box that has the group's mass, centre and inertia."""
    mass = group.mass.sum()
    centre = group.mass @ group.position / mass
    arm = group.position - centre
    own = (group.rotation * mass_spread(group)[:, None]) @ group.rotation.mT
    spread = np.einsum("n,nij->ij", group.mass, own + arm[:, :, None] * arm[:, None]) / mass
    squares, axes = np.linalg.eigh(spread)
    turn = np.zeros(4)
    mujoco.mju_mat2Quat(turn, (axes * np.linalg.det(axes)).ravel())
    pose, size = np.append(centre, turn)[None], np.sqrt(12 * squares)[None]
    return Structure(np.array([name]), size, pose, np.array([mass]), np.array([False]))
