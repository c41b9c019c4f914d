"""The carry: the hand lifts a block and takes it away, with loose riders on top."""

import itertools
import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.compiled import kernel
from teeter.envs.geometry import rotations
from teeter.envs.geometry.block import JENGA_SIZE, BlockId
from teeter.envs.geometry.clearance import UP
from teeter.envs.geometry.falling import fallen
from teeter.envs.geometry.points import cross, minus, plus, point, times
from teeter.envs.geometry.structure import Structure
from teeter.envs.physics import film, rest
from teeter.envs.physics.hand import SPEED, Hand
from teeter.envs.physics.laws import COARSE, FINE, LONG
from teeter.envs.physics.mujoco_table import MujocoTable
from teeter.envs.physics.scene import Scene
from teeter.envs.physics.table import Report
from teeter.envs.render.views import actors

# Radians. The wrist never tilts further than this.
MAX_TILT = math.radians(14)
# m. One block width, and the 10 mm by which a corner dips at that tilt.
LIFT = JENGA_SIZE[1] + 0.01
# Radians. The spread of the tilt about each level axis under a newton. It grows with the root of
# the weight, and is set so that ten riders arrive about six times in ten.
TILT = math.radians(4.6)
# N and N m. The block slips from a grip that is loaded past either for this long (s).
GRIP_FORCE, GRIP_TORQUE, GRIP_TIME = 6.0, 0.1, 0.1
# s. The lift, and the shortest journey. Both are slow enough for tilt, not haste, to decide.
LIFT_TIME, TRAVEL_TIME = 0.8, 1.6
# m/s2. Under weaker gravity than this the hand slows down, as falling does.
_EARTH = 9.81
# A minimum-jerk motion peaks at this many times its mean speed.
_PEAK = 1.875
# m/s. While no rider shifts on the hand faster than this, long steps are taken.
_STEADY = 0.002
# m. A load goes by itself only if it passes this far beside, or over, everything else. It may
# start that little bit inside the box around its support.
_BERTH = np.array([0.004, 0.004, -0.0005])
# s. Between looks at the route ahead, and at whether something has fallen.
_GLANCE = 0.08
_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))


@dataclass(frozen=True)
class Route:
    """The hand's shift from where it starts, and its tilt as a quaternion, every `FINE` seconds."""

    shift: Floats
    tilt: Floats

    @staticmethod
    def draw(journey: Floats, weight: float, gravity: float, rng: np.random.Generator) -> "Route":
        """Up and then away. The wrist wanders through two chance tilts, and ends level."""
        slowness = max(1, math.sqrt(_EARTH / gravity))
        lift_time = LIFT_TIME * slowness
        travel_time = max(TRAVEL_TIME, _PEAK * float(np.linalg.norm(journey)) / SPEED) * slowness
        time = np.arange(math.ceil((lift_time + travel_time) / FINE) + 1)[:, None] * FINE
        lifted, travelled = time / lift_time, (time - lift_time) / travel_time
        tilts = rng.normal(0, TILT * math.sqrt(weight), (2, 3)) * [1, 1, 0]
        tilts /= np.maximum(1, np.linalg.norm(tilts, axis=1, keepdims=True) / MAX_TILT)
        turn = (
            tilts[0] * _ease(lifted)
            + (tilts[1] - tilts[0]) * _ease(2 * travelled)
            - tilts[1] * _ease(2 * travelled - 1)
        )
        half_angle = np.linalg.norm(turn, axis=1, keepdims=True) / 2
        tilt = np.hstack([np.cos(half_angle), turn / 2 * np.sinc(half_angle / math.pi)])
        return Route(UP * LIFT * _ease(lifted) + journey * _ease(travelled), tilt)

    def poses(self, start: Floats) -> Floats:
        return np.hstack([start[:3] + self.shift, rotations.compose(self.tilt, start[3:])])

    def misses(self, party: Structure, pivot: Floats, others: Structure) -> bool:
        """Whether the party, moved as one about the pivot, keeps a berth from all the others."""
        looks = np.append(np.arange(0, len(self.shift), round(_GLANCE / FINE)), -1)
        turned = (_corners(party) - pivot) @ rotations.matrices(self.tilt[looks]).mT[:, None]
        moved = turned + (pivot + self.shift[looks])[:, None, None]
        low, high = moved.min(axis=2), moved.max(axis=2)
        low = np.minimum(low[1:], low[:-1]).reshape(-1, 1, 3) - _BERTH
        high = np.maximum(high[1:], high[:-1]).reshape(-1, 1, 3) + np.abs(_BERTH)
        theirs = _corners(others)
        return not ((low < theirs.max(axis=1)) & (high > theirs.min(axis=1))).all(axis=2).any()


class CarryTable(MujocoTable):
    def carry_out(
        self, block: BlockId, load: Collection[BlockId], direction: Floats, distance: float
    ) -> tuple[Report, frozenset[BlockId]]:
        """Lift a block, on which `load` stands, and take it away. Says which riders arrived.

        `Report.stuck` means that the grip gave way. Where the load can touch nothing else, a mode
        that isolates simulates it by itself, and then what it leaves behind.
        """
        before, gravity = self.structure, self.world.gravity
        party, others = before.only({block, *load}), before.without({block, *load})
        route = Route.draw(direction * distance, party.mass.sum() * gravity, gravity, self.rng)
        alone = (
            self.world.mode.isolates
            and all(self.supports[rider] <= {block, *load} for rider in load)
            and route.misses(party, before.position[before.row(block)], others)
        )
        if alone and not load:
            self.glide(party, [np.zeros(3), UP * LIFT, route.shift[-1]])
            return self._leave(others, distance), frozenset()
        filming, compiled = self.motions is not None, self.world.mode.compiled
        with Scene(party if alone else before, self.world, None, filming, compiled) as scene:
            scene.exempt = {block, *load}
            down, slipped = _follow(scene, block, route, alone)
            riders: frozenset[BlockId] = frozenset()
            if not down and not slipped:
                rest.settle(scene)
                riders, down = _arrivals(scene, route.shift[-1])
            self.structure = before.plus(scene.structure)
            self._film(scene, block)
            if down or slipped:
                self._film_collapse(scene, block, slipped)
                self.fallen |= down | scene.exempt if slipped else down
                return Report(down, stuck=slipped), frozenset()
        return self._leave(self.structure.without(riders), distance), riders - {block}

    def _leave(self, standing: Structure, distance: float) -> Report:
        """What is left must stand without what was taken."""
        self.structure, self.supports, self.resistance = standing, {}, {}
        down = self.settle().fallen if len(standing) else frozenset()
        return Report(down, distance)

    def _film(self, scene: Scene, block: BlockId) -> None:
        if self.motions is not None:
            motion = film.simulated(scene, [block])
            aside = self.structure.without(set(scene.start.ids.tolist()))
            everything = motion.actors + (actors(aside) if len(aside) else [])
            self.motions.append(motion.model_copy(update={"actors": everything}))

    def _film_collapse(self, scene: Scene, block: BlockId, slipped: bool) -> None:
        """Play the fall out among all the blocks, with the hand stopped."""
        if self.motions is not None:
            with self.stage() as whole:
                whole.velocity[self.structure.among(set(scene.start.ids.tolist()))] = scene.velocity
                if not slipped:
                    Hand(whole, block).stop()
                film.play_out(whole)
                self.motions.append(film.simulated(whole, [block]))


def _follow(
    scene: Scene, block: BlockId, route: Route, alone: bool
) -> tuple[frozenset[BlockId], bool]:
    """Take the hand along its route. Stops early with what fell, or if the block slipped."""
    start, hand = scene.start, Hand(scene, block)
    poses, last = route.poses(hand.pose), len(route.shift) - 1
    on_hand = start.position - hand.pose[:3]
    # Riders tilt with the hand, so until it is level again only a drop counts against them.
    lowest = (on_hand if alone else start.position)[:, 2] - start.size.min(axis=1) / 2
    tick, strained, glanced, shifting = 0, 0.0, 0.0, 0.0
    while tick < last:
        if alone and shifting > rest.IMPACT_SPEED:
            dt = FINE
        else:
            steady = alone and shifting < _STEADY and (last - tick) * FINE > LONG
            dt = scene.world.mode.step(LONG if steady else COARSE)
        tick = min(last, tick + round(dt / FINE))
        hand.move_to(poses[tick], dt)
        load = hand.load.tolist()
        force, torque = math.hypot(*load[:3]), math.hypot(*load[3:])
        strained = strained + dt if force > GRIP_FORCE or torque > GRIP_TORQUE else 0.0
        if strained >= GRIP_TIME:
            return frozenset(), True
        if alone:
            shifting = _shift_on_hand(on_hand, scene.pose, hand.pose, route.tilt[tick]) / dt
        if scene.time >= glanced + _GLANCE:
            glanced = scene.time
            dropped = start.ids[(on_hand if alone else scene.pose)[:, 2] < lowest].tolist()
            if down := frozenset(dropped).union(() if alone else scene.fallen()):
                return down, False
    hand.stop()
    return frozenset(), False


@kernel
def _shift_on_hand(on_hand: Floats, pose: Floats, hand: Floats, tilt: Floats) -> float:
    """Update the blocks' places in the frame of the hand. Gives the largest change."""
    axis, most = point(tilt[1:]), 0.0
    for row in range(len(pose)):
        arm = minus(point(pose[row]), point(hand))
        swing = times(cross(arm, axis), 2.0)
        place = plus(arm, plus(times(swing, tilt[0]), cross(swing, axis)))
        for k in range(3):
            most, on_hand[row, k] = max(most, abs(place[k] - on_hand[row, k])), place[k]
    return most


def _arrivals(scene: Scene, shift: Floats) -> tuple[frozenset[BlockId], frozenset[BlockId]]:
    """The blocks that came along with the hand, and those that fell on it or off it."""
    start, now = scene.start, scene.structure
    carried = start.shifted(shift)
    came = np.linalg.norm(now.position - carried.position, axis=1) < LIFT
    down = np.where(came, fallen(carried, now), fallen(start, now))
    return frozenset(start.ids[came].tolist()), frozenset(start.ids[down].tolist())


def _ease(share: Floats) -> Floats:
    """The minimum-jerk way from 0 to 1."""
    share = np.clip(share, 0, 1)
    return share**3 * (10 - 15 * share + 6 * share**2)


def _corners(blocks: Structure) -> Floats:
    corners: Floats = (_CORNERS * blocks.size[:, None]) @ blocks.rotation.mT
    return corners + blocks.position[:, None]
