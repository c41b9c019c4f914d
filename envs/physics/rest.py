"""Stepping a scene until it is at rest, or until something has fallen."""

from teeter.envs.physics.bodies import LEVER
from teeter.envs.physics.laws import LOOK_AHEAD
from teeter.envs.physics.modes import COARSE, FINE, LONG
from teeter.envs.physics.scene import Scene, furthest

# m/s. A stack that is about to tip already moves faster than this.
REST_SPEED = 3e-4
# How many checks in a row, `COARSE` apart, must find no block above that speed.
CALM_CHECKS = 3
# A scene that only jitters is at rest too: nothing has moved this far (m) in this long (s).
JITTER, JITTER_TIME = 5e-5, 0.25
# In `fast`, a sway that is dying away need not be waited out. Whatever tips gains `REST_SPEED` or
# more in each long step, so it is no tip if it is slower than that after up to this many.
SWAY_STEPS = 4
# A new structure may have gaps this wide (m), and is given this many steps to close them.
BEDDING_GAP, BEDDING_STEPS = 5e-4, 5
# m/s. Above this, blocks strike each other, which only fine steps get right.
IMPACT_SPEED = 0.15


def settle(scene: Scene, duration: float | None = None) -> None:
    """Run to rest, or to the end of the wait. Unless the world plays on, stop at a fall."""
    end = scene.time + (scene.world.wait if duration is None else duration)
    calm_time, long_steps = 0.0, 0
    mark, mark_time = scene.pose.copy(), scene.time
    speed = scene.speed()
    while scene.time < end:
        dt = advance(scene, speed)
        before, speed = speed, scene.speed()
        calm_time = calm_time + dt if speed < REST_SPEED else 0.0
        long_steps = long_steps + 1 if dt == LONG else 0
        dying_away = speed < min(before, REST_SPEED * min(long_steps, SWAY_STEPS))
        if calm_time > (CALM_CHECKS - 0.5) * COARSE or dying_away:
            return
        if furthest(mark, scene.pose, 2 * LEVER) > JITTER:
            mark, mark_time = scene.pose.copy(), scene.time
            if not scene.world.plays_on and scene.fallen():
                return
        elif scene.time - mark_time >= JITTER_TIME:
            return


def bed_in(scene: Scene) -> None:
    """Close the gaps of a new structure without a shock, in long steps that each start at rest."""
    for _ in range(BEDDING_STEPS):
        if not scene.try_step(LONG, within=4 * BEDDING_GAP, further=BEDDING_GAP):
            return
        speed, scene.velocity[:] = scene.speed(), 0
        if speed * LONG < LOOK_AHEAD:
            return


def run(scene: Scene, duration: float) -> None:
    """Take fine steps for this long, whatever happens."""
    if scene.compiled:
        for _ in range(round(duration / COARSE)):
            scene.step(FINE, round(COARSE / FINE))
    else:
        for _ in range(round(duration / FINE)):
            scene.step(FINE)


def advance(scene: Scene, speed: float) -> float:
    """Take the longest step that the mode has and in which no block can pass a contact unseen.

    One long step from rest shows a slow tip as well as three checks do, and it also finishes
    the harmless rocking of loose blocks that would keep short steps waiting.
    """
    dt = scene.world.mode.step(
        FINE if speed > IMPACT_SPEED else LONG if speed * LONG < LOOK_AHEAD else COARSE
    )
    if dt == LONG and scene.try_step(LONG, within=LOOK_AHEAD + speed * LONG):
        return LONG
    if dt == FINE:
        run(scene, COARSE)
    else:
        scene.step(COARSE)
    return COARSE
