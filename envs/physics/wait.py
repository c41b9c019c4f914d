"""The wait after a command: stepping until a proof holds, something falls, or the time is up."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from teeter.envs.arrays import Bools, Floats
from teeter.envs.compiled import kernel
from teeter.envs.geometry.falling import ON_TABLE
from teeter.envs.physics import rest
from teeter.envs.physics.bodies import LEVER, fastest
from teeter.envs.physics.laws import COARSE, FINE
from teeter.envs.physics.proof import SETTLED, prove_rest
from teeter.envs.physics.scene import Rest, Scene, furthest, lean_and_drop

# A proof is tried once every block has been slower than this (m/s) at this many looks in a row.
SLOW, CALM = 0.01, 2
# s. The least time between a proof that fails and the next. It grows as the wait goes on.
RETRY = 0.05
# s. With no proof, a scene is at rest once nothing has moved in this long.
STILL_TIME = 1.5
# s. The first swing, which is the widest, is over by then.
FIRST_SWING = 0.2
# What still sways when the rulebook's wait is over would be handed on in mid-swing. It is steadied
# first: for this long (s), it keeps this share of its speed at each look.
STEADYING_TIME, STEADYING = 1.0, 0.95
# s. How much longer it is given to come to rest or to buckle. It is steadied
# again at the end of that.
OVERTIME = 10.0
# m. A block that has dropped this far is falling, and the rest needs no fine steps.
DROPPED = 0.01
# s. Between looks at whether something has fallen in a rehearsal.
GLANCE = 0.1
# s. How much longer than the wait a rehearsal may follow what is slowly giving way.
LONGEST_FALL = 60.0


class Wait:
    """The wait after a command. Unless the world plays on, it ends at the first fallen block.

    Where it does play on, a block that has dropped past the top of what stands on the table is out
    of play. It goes on moving, but nothing waits for it. All the steps here are fine ones.
    """

    _first_retry = RETRY

    def __init__(self, scene: Scene) -> None:
        self._scene, self._began = scene, scene.time
        # Once a fall is under way: the blocks in play, and how low each may drop.
        self._in_play: Bools | None = None
        self._floor = np.zeros(0)

    def slow_moments(self, calm: int = 0) -> Iterator[None]:
        """Step the scene, and yield whenever its blocks are slow, as they were at `calm` looks."""
        scene = self._scene
        steps = rest.watch(scene, scene.world.wait + OVERTIME, STILL_TIME, self._advance)
        for _ in chain([None], steps):
            if scene.stops():
                return
            if scene.world.plays_on and self._in_play is None:
                self._look_for_a_fall()
            calm = calm + 1 if self._speed() < SLOW else 0
            if calm >= CALM:
                yield
                calm = 1

    def until_rest(self, doubted: bool) -> Rest:
        scene = self._scene
        due = scene.time + self._first_retry * doubted
        # A scene that was split from a grouped one has been slow already.
        for _ in self.slow_moments(calm=0 if doubted or scene.time else CALM):
            if scene.time >= due:
                due = scene.time + max(RETRY, (scene.time - self._began) / 2)
                if found := self._prove(doubted):
                    return found
                doubted = True
        if not scene.fallen() and self._rehearse() and scene.world.plays_on:
            return type(self)(scene).until_rest(doubted=True)
        return scene.as_it_is()

    def _rehearse(self) -> bool:
        """With no proof, play the wait that the next player would find, from a standstill.

        If something falls in it, that is this turn's doing. Otherwise it is undone. What buckles
        slowly is still on its way when the wait is over, so it is followed until it turns back.
        """
        scene, began = self._scene, self._scene.time
        before, frames, start = scene.engine.save(), len(scene.times), scene.pose.copy()
        scene.velocity[:] = 0
        widest, leaving = SETTLED, False
        while scene.time < began + scene.world.wait + LONGEST_FALL * leaving:
            self._rehearse_a_moment(scene.time - began)
            if scene.fallen():
                return True
            gone = furthest(start, scene.pose, 2 * LEVER)
            widest, leaving = max(widest, gone), gone > widest
        scene.engine.restore(before)
        del scene.times[frames:], scene.keyframes[frames:]
        scene.step(FINE)  # For the contacts' forces.
        return False

    def _advance(self, scene: Scene) -> None:
        overtime = scene.time - self._began - scene.world.wait
        if 0 < overtime < STEADYING_TIME or overtime > OVERTIME - STEADYING_TIME:
            scene.velocity *= STEADYING
        self._step(scene.time - self._began)

    def _step(self, waited: float) -> None:
        """Go on to the next look."""
        scene, is_whole = self._scene, self._in_play is None
        if waited > scene.world.wait + STEADYING_TIME or (is_whole and waited < FIRST_SWING):
            scene.step(FINE, round(COARSE / FINE))
        else:
            rest.run(scene, COARSE if is_whole else FINE)

    def _rehearse_a_moment(self, waited: float) -> None:
        rest.run(self._scene, GLANCE)

    def _look_for_a_fall(self) -> None:
        scene, start = self._scene, self._scene.start
        if lean_and_drop(start.pose, scene.pose)[1] > DROPPED:
            standing = start.lowest < ON_TABLE
            self._floor = np.where(standing, 0.0, start.top[standing].min(initial=np.inf))
            self._in_play = np.ones(len(start), bool)

    def _speed(self) -> float:
        scene = self._scene
        if self._in_play is None:
            return scene.speed()
        return _fastest_in_play(scene.pose, scene.velocity, self._floor, self._in_play)

    def _prove(self, doubted: bool) -> Rest | None:
        scene, in_play = self._scene, self._in_play
        now = scene.structure
        if in_play is None:
            return prove_rest(now, scene.world, scene.velocity, scene.grip, doubted)
        moving = scene.velocity[in_play]
        found = prove_rest(now.where(in_play), scene.world, moving, doubted=doubted)
        if found is None:
            return None
        geoms = np.append(0, np.flatnonzero(in_play) + 1)
        found.contacts[:, :2] = geoms[found.contacts[:, :2].astype(np.intp)]
        return found._replace(structure=now.plus(found.structure))


@kernel
def _fastest_in_play(pose: Floats, velocity: Floats, floor: Floats, in_play: Bools) -> float:
    """Blocks that have dropped to their floor are first taken out of play."""
    speed = 0.0
    for row in range(len(pose)):
        in_play[row] &= pose[row, 2] > floor[row]
        if in_play[row]:
            speed = max(speed, fastest(velocity[row : row + 1]))
    return speed
