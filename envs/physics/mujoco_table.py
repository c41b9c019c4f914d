"""The real table. Between commands it is plain data, so its copies are small and exact."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.geometry.block import TABLE, Block, BlockId
from teeter.envs.geometry.clearance import UP, sweep
from teeter.envs.geometry.landing import Miss, land
from teeter.envs.geometry.nudging import NUDGE
from teeter.envs.geometry.structure import EMPTY, Structure, Supports
from teeter.envs.physics import film, rest
from teeter.envs.physics.engine import Rig
from teeter.envs.physics.hand import Hand
from teeter.envs.physics.merged import MergedScene, mergeable
from teeter.envs.physics.modes import FAST
from teeter.envs.physics.scene import Scene, World
from teeter.envs.physics.table import Report
from teeter.envs.render.views import Motion

# s. A nudge gathers speed this slowly, so that what rides on the block stays with it.
NUDGE_RAMP = 0.5
# A pull goes on by this much (m), this often, until the block is out from under its load.
FURTHER, FURTHER_PULLS = 0.02, 4
# m. A block that would cut a neighbour by less than this slides past without disturbing it.
GRAZE = 1e-4
# m. How far above its place a video shows a block coming down or going up.
APPROACH = 0.05
# Cosine. A contact whose normal is this near the vertical is one block resting on another.
LEVEL = 0.7


class MujocoTable:
    """A `Table`, with MuJoCo deciding. A game may subclass it for more.

    A command opens a scene with `stage`, moves things in it, and ends with `conclude`.
    """

    def __init__(self, world: World, hand_error: float, rng: np.random.Generator) -> None:
        self.world = world
        self.hand_error = hand_error
        self.rng = rng
        self.structure = EMPTY
        self.supports: Supports = {}
        self.resistance: Mapping[BlockId, float] = {}
        self.falls = 0  # Commands after which something had fallen.
        self.motions: list[Motion] | None = None
        self._pulled = EMPTY  # The block in hand, where it came clear.
        self._last_handled: Collection[BlockId] = ()

    def build(self, blocks: Mapping[BlockId, Block]) -> Report:
        """Start with these blocks, eased into place as careful hands would."""
        self.structure = Structure.of(blocks)
        # Long steps lead to the same rest as fine ones, and sooner.
        with Scene(self.structure, replace(self.world, mode=FAST)) as scene:
            rest.bed_in(scene)
            rest.settle(scene)
            scene.world = self.world
            scene.data.qvel[:] = 0
            motions, self.motions = self.motions, None
            report = self.conclude(scene)
            self.motions = motions
        return report

    def set_down(self, aims: Mapping[BlockId, Block], keep_clear: Sequence[Block] = ()) -> None:
        miss = Miss.draw(self.hand_error, self.rng)
        walls = Structure.of(dict(enumerate(keep_clear)))
        self.release(land(Structure.of(aims), self.structure, walls, miss), UP * APPROACH)

    def release(self, blocks: Structure, came_from: Floats) -> None:
        """Let go of blocks exactly here. A video shows them arriving from that offset."""
        if self.motions is not None and self._pulled.ids.tolist() == blocks.ids.tolist():
            self.motions.append(film.ferry(self.structure, self._pulled, blocks, came_from))
        else:
            self.glide(blocks, [came_from, np.zeros(3)])
        self._pulled = EMPTY
        self.structure = self.structure.plus(blocks)
        self._last_handled = blocks.ids.tolist()

    def wait(self) -> Report:
        return self.settle(self._last_handled)

    def slide(
        self, block: BlockId, direction: Floats, distance: float, gently: bool = True
    ) -> Report:
        self._last_handled = [block]
        if self._slips_freely(block, direction, distance):
            moving = self.structure.only([block])
            self.glide(moving, [np.zeros(3), direction * distance])
            self.structure = self.structure.plus(moving.shifted(direction * distance))
            return Report(travelled=distance)
        merged = mergeable(self.structure, self.supports, block) if self.world.mode.merges else None
        if merged is None:
            with self.stage() as scene:
                travelled, stuck = Hand(scene, block).drag(direction, distance, gently)
                return Report(self.conclude(scene, [block]).fallen, travelled, stuck)
        with MergedScene(self.structure, self.world, merged, self.motions is not None) as rough:
            travelled, stuck = Hand(rough, block).drag(direction, distance, gently)
            if not rough.fallen():
                rest.settle(rough)
            if self.motions is not None:
                self.motions.append(film.simulated(rough, [block]))
            with rough.split() as scene:
                Hand(scene, block).loosen()
                return Report(self.conclude(scene, [block]).fallen, travelled, stuck)

    def pull_out(self, block: BlockId, direction: Floats, distance: float) -> Report:
        report = self.slide(block, direction, distance, gently=False)
        for _ in range(FURTHER_PULLS):  # What it dragged along may still lie on it.
            if not report.fallen and self._bears(block):
                report = self.slide(block, direction, FURTHER, gently=False)
        if report.fallen:
            return report
        self._pulled = self.structure.only([block])
        self.structure = self.structure.without([block])
        return self.settle()

    def nudge(self, block: BlockId, direction: Floats) -> Report:
        with self.stage() as scene:
            hand = Hand(scene, block)
            travelled, stuck = hand.drag(direction, NUDGE, gently=True, ramp=NUDGE_RAMP)
            hand.let_go()
            return Report(self.conclude(scene, [block]).fallen, travelled, stuck)

    def clear_away(self, blocks: Collection[BlockId]) -> Report:
        self.glide(self.structure.only(blocks), [np.zeros(3), UP * APPROACH])
        self.structure = self.structure.without(blocks)
        return self.settle()

    def settle(self, handled: Collection[BlockId] = ()) -> Report:
        """Let the table come to rest as it stands."""
        with self.stage() as scene:
            return self.conclude(scene, handled)

    def stage(self, rig: Rig | None = None) -> Scene:
        """A scene of the table as it stands."""
        return Scene(self.structure, self.world, rig, self.motions is not None)

    def conclude(self, scene: Scene, handled: Collection[BlockId] = ()) -> Report:
        """Wait for rest, and keep the result. A video colours the `handled` blocks."""
        stopped = not self.world.plays_on
        if not (stopped and scene.fallen()):
            rest.settle(scene)
        fallen = scene.fallen()
        self.falls += bool(fallen)
        self.structure = scene.structure
        self._feel(scene)
        if self.motions is not None:
            if fallen and stopped:
                film.play_out(scene)
            self.motions.append(film.simulated(scene, handled))
        return Report(fallen)

    def glide(self, moving: Structure, offsets: Sequence[Floats]) -> None:
        """Show a motion that touches nothing, and so is not simulated."""
        if self.motions is not None and len(moving):
            self.motions.append(film.glide(self.structure, moving, offsets))

    def _bears(self, block: BlockId) -> bool:
        return any(block in below for below in self.supports.values())

    def _slips_freely(self, block: BlockId, direction: Floats, distance: float) -> bool:
        """Whether the dragging may be skipped: the block carries nothing and its way is clear."""
        if not self.world.mode.isolates or self._bears(block):
            return False
        own = self.structure.among([block])
        piece = self.structure.where(own)
        reach = self.structure.half[:, 2] + piece.half[0, 2] + 0.005
        near = np.abs(self.structure.position[:, 2] - piece.position[0, 2]) < reach
        enter, leave = sweep(piece, self.structure.where(near & ~own), direction, GRAZE)
        return not ((enter < distance) & (leave > 0)).any()

    def _feel(self, scene: Scene) -> None:
        """Keep what the contact forces say, since a scene does not outlast its command."""
        ids = [TABLE, *self.structure.ids.tolist()]
        found, force = scene.contacts()
        bearing = (force > 0) & (found[:, :2].max(axis=1) < len(ids))
        geoms, rise = found[bearing, :2].astype(np.intp), found[bearing, 8]
        squeeze = np.bincount(geoms.ravel(), force[bearing].repeat(2), len(ids))
        self.resistance = dict(
            zip(ids[1:], (self.world.friction * squeeze[1:]).tolist(), strict=True)
        )
        below: list[set[BlockId]] = [set() for _ in ids]
        stacked = np.concatenate([geoms[rise > LEVEL], geoms[rise < -LEVEL, ::-1]])
        for pair in set((stacked @ (len(ids), 1)).tolist()):
            lower, upper = divmod(pair, len(ids))
            below[upper].add(ids[lower])
        self.supports = dict(zip(ids[1:], map(frozenset, below[1:]), strict=True))
