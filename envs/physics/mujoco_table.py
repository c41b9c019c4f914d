"""The real table. Between commands it is plain data, so its copies are small and exact."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from teeter.envs.arrays import Floats, Ints, Records
from teeter.envs.compiled import kernel
from teeter.envs.geometry.block import Block, BlockId
from teeter.envs.geometry.clearance import UP, passage
from teeter.envs.geometry.landing import Miss, land
from teeter.envs.geometry.nudging import NUDGE
from teeter.envs.geometry.points import Point
from teeter.envs.geometry.structure import EMPTY, Structure, Supports
from teeter.envs.physics import film, proof, rest
from teeter.envs.physics.bearing import supports_and_resistance
from teeter.envs.physics.grouped import GroupedScene
from teeter.envs.physics.hand import Hand
from teeter.envs.physics.laws import COARSE, DRAG, FINE
from teeter.envs.physics.mujoco_engine import Rig
from teeter.envs.physics.scene import Rest, Scene, World, fallen_between
from teeter.envs.physics.table import Report
from teeter.envs.render.views import Motion

# s. A nudge gathers speed this slowly, so that what rides on the block stays with it.
NUDGE_RAMP = 0.5
# A pull goes on by this much (m), this often, until the block is out from under its load.
FURTHER, FURTHER_PULLS = 0.02, 4
# m. A block that would cut a neighbour by less than this slides past without disturbing it.
GRAZE = 1e-4
# m. A block that is further above or below one that slides is not in its way.
_NEAR_IN_HEIGHT = 0.005
# m. How far above its place a video shows a block coming down or going up.
APPROACH = 0.05
# Radians. In `quick`, a motion of the hand that leans a block this far, and yet topples nothing,
# is a close call. It is made again with every block loose and in fine steps, and that one counts.
CLOSE_CALL = 0.0175


class MujocoTable:
    """A `Table`, with MuJoCo deciding. A game may subclass it for more.

    A command opens a scene with `stage`, moves things in it, and ends with `conclude`.
    """

    def __init__(self, world: World, hand_error: float, rng: np.random.Generator) -> None:
        self.world = world
        self.hand_error = hand_error
        self.rng = rng
        self.fixed_miss: tuple[float, ...] | None = None
        self.structure = EMPTY
        self.supports: Supports = {}
        self.resistance: Mapping[BlockId, float] = {}
        self.fallen: frozenset[BlockId] = frozenset()
        self.motions: list[Motion] | None = None
        self._pulled = EMPTY  # The block in hand, where it came clear.
        self._landed = EMPTY  # Where a video saw blocks land that the game did not wait for.
        self._last_handled: Collection[BlockId] = ()

    def build(self, blocks: Mapping[BlockId, Block]) -> Report:
        """Start with these blocks, eased into place as careful hands would."""
        self.structure = Structure.of(blocks)
        bedded = proof.bed_in(self.structure, self.world)
        return self._keep(bedded) if bedded else self.settle()

    def replace_blocks(self, blocks: Rest) -> None:
        """Have these in place of the table's blocks, and keep no trace of those."""
        self.structure, self._pulled, self._landed = blocks.structure, EMPTY, EMPTY
        self._keep(blocks)

    def change_friction(self, friction: float) -> None:
        self.world, self.resistance = replace(self.world, friction=friction), {}

    def miss(self) -> Miss:
        return Miss.of(self.hand_error, self.fixed_miss or self.rng.normal(size=3).tolist())

    def set_down(self, aims: Mapping[BlockId, Block], keep_clear: Sequence[Block] = ()) -> None:
        walls = Structure.of(dict(enumerate(keep_clear))) if keep_clear else EMPTY
        self.release(land(Structure.of(aims), self.structure, walls, self.miss()), UP * APPROACH)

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
            shift, pose = direction * distance, self.structure.pose.copy()
            if self.motions is not None:
                self.glide(self.structure.only([block]), [np.zeros(3), shift])
            pose[self.structure.row(block), :3] += shift
            self.structure = self.structure.at(pose)
            return Report(travelled=distance)
        return self._by_hand(partial(self._drag, block, direction, distance, gently))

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
        return self._by_hand(partial(self._nudge, block, direction))

    def clear_away(self, blocks: Collection[BlockId]) -> Report:
        self.glide(self.structure.plus(self._landed).only(blocks), [np.zeros(3), UP * APPROACH])
        self.structure, self._landed = self.structure.without(blocks), EMPTY
        return self.settle()

    def settle(self, handled: Collection[BlockId] = ()) -> Report:
        """Let the table come to rest as it stands."""
        before = self.structure
        if proved := self.world.mode.prove_rest(before, self.world):
            if self.motions is not None:
                self.motions.append(film.settled(before, proved.structure, handled))
            return self._keep(proved)
        if tipped := self._certain_fall():
            if self.motions is not None:
                with self.stage() as scene:
                    film.play_out(scene)
                    self.motions.append(film.simulated(scene, handled))
            return self._keep(tipped)
        with self.stage(compiled=self.world.mode.compiled) as scene:
            return self.conclude(scene, handled, doubted=True)

    def stage(self, rig: Rig | None = None, compiled: bool = False) -> Scene:
        """A scene of the table as it stands."""
        return Scene(self.structure, self.world, rig, self.motions is not None, compiled)

    def conclude(
        self, scene: Scene, handled: Collection[BlockId] = (), doubted: bool = False
    ) -> Report:
        """Wait for rest, and keep the result. A video colours the `handled` blocks."""
        report = self._keep(self._wait_for_rest(scene, doubted), scene.exempt)
        if self.motions is not None:
            if report.fallen and not self.world.plays_on:
                film.play_out(scene)
            elif report.fallen:
                rest.settle(scene, film.COLLAPSE)
                self._landed = scene.structure.only(report.fallen)
            self.motions.append(film.simulated(scene, handled))
        return report

    def _certain_fall(self) -> Rest | None:
        return self.world.mode.prove_fall(self.structure, self.world)

    def _wait_for_rest(self, scene: Scene, doubted: bool = False) -> Rest:
        return scene.as_it_is() if scene.stops() else scene.world.mode.wait_for_rest(scene, doubted)

    def _keep(self, end: Rest, exempt: Collection[BlockId] = ()) -> Report:
        """Keep what the contact forces say too, since a scene does not outlast its command."""
        fallen = fallen_between(self.structure, end.structure).difference(exempt)
        self.fallen |= fallen
        self.structure = end.structure
        touching = end.contacts, end.forces, self.world.friction
        self.supports, self.resistance = supports_and_resistance(end.structure.ids, *touching)
        return Report(fallen)

    def _by_hand(self, motion: Callable[[], tuple[Report, float]]) -> Report:
        """Make a motion, which also says how far it leant any block."""
        before, filmed = (self.structure, self.supports), len(self.motions or ())
        report, lean = motion()
        if report.fallen or lean < CLOSE_CALL or self.world.mode.longest_step == FINE:
            return report
        self.structure, self.supports = before
        if self.motions is not None:
            del self.motions[filmed:]
        world, self.world = self.world, replace(self.world, mode=self.world.mode.finely())
        try:
            return motion()[0]
        finally:
            self.world = world

    def _drag(
        self, block: BlockId, direction: Floats, distance: float, gently: bool
    ) -> tuple[Report, float]:
        mode = self.world.mode
        if not mode.groups or (groups := self.groups(block)) is None:
            with self.stage(compiled=mode.compiled) as scene:
                travelled, stuck = Hand(scene, block).drag(direction, distance, gently)
                return Report(self.conclude(scene, [block]).fallen, travelled, stuck), scene.lean
        with GroupedScene(self.structure, self.world, groups, self.motions is not None) as rough:
            travelled, stuck = Hand(rough, block).drag(direction, distance, gently)
            rough.slow_down()
            if self.motions is not None:
                self.motions.append(film.simulated(rough, [block]))
            with rough.split() as scene:
                Hand(scene, block).loosen()
                return Report(self.conclude(scene, [block]).fallen, travelled, stuck), scene.lean

    def _nudge(self, block: BlockId, direction: Floats) -> tuple[Report, float]:
        with self.stage(compiled=self.world.mode.compiled) as scene:
            hand = Hand(scene, block)
            dt = COARSE if scene.compiled else DRAG  # It is a quarter as fast as a drag.
            travelled, stuck = hand.drag(direction, NUDGE, gently=True, ramp=NUDGE_RAMP, dt=dt)
            hand.let_go()
            return Report(self.conclude(scene, [block]).fallen, travelled, stuck), scene.lean

    def groups(self, held: BlockId) -> Ints | None:
        """Each block's group while `quick` drags this one. Only a game can know of any."""
        return None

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
        x, y, z = direction.tolist()
        return _way_is_clear(self.structure.solids, self.structure.row(block), (x, y, z), distance)


@kernel
def _way_is_clear(solids: Records, row: int, way: Point, distance: float) -> bool:
    piece = solids[row]
    for other, block in enumerate(solids):
        apart = abs(block.position[2] - piece.position[2]) - block.half[2] - piece.half[2]
        if other != row and apart < _NEAR_IN_HEIGHT:
            enter, leave = passage(piece, block, way, GRAZE)
            if enter < distance and leave > 0:
                return False
    return True
