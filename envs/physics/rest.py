"""Stepping a scene until it is at rest, or until something has fallen."""

from collections.abc import Callable, Iterator

from teeter.envs.physics.bodies import LEVER
from teeter.envs.physics.laws import COARSE, FINE, LAWS, LONG, LULL
from teeter.envs.physics.scene import Scene, furthest

# m/s. A stack that is about to tip already moves faster than this.
REST_SPEED = 3e-4
# s. How long every block must have been slower than that: three looks, or one long step.
CALM_TIME = 2.5 * COARSE
# A scene that only jitters is at rest too: nothing has moved this far (m) in this long (s).
JITTER, JITTER_TIME = 5e-5, 0.25
# m/s. Above this, blocks strike each other, which only fine steps get right.
IMPACT_SPEED = 0.15


def advance(scene: Scene, shortest: float = FINE) -> None:
    """A `stride` with the longest step that the mode has."""
    stride(scene, scene.world.mode.longest_step, shortest)


def stride(scene: Scene, longest: float, shortest: float = FINE) -> None:
    """Take the longest step in which no block can pass a contact unseen.

    One long step from rest shows a slow tip as well as three looks do, and it also finishes
    the harmless rocking of loose blocks that would keep short steps waiting.
    """
    speed = scene.speed()
    if (shortest if speed > IMPACT_SPEED and longest > FINE else longest) == FINE:
        run(scene, COARSE)
        return
    for dt in (LULL, LONG):
        seen = LAWS[dt].margin
        if dt <= longest and speed * dt < seen and scene.try_step(dt, within=seen + speed * dt):
            return
    scene.step(COARSE)


def watch(
    scene: Scene,
    duration: float,
    still_time: float = JITTER_TIME,
    step: Callable[[Scene], None] = advance,
) -> Iterator[None]:
    """Step the scene, and yield after each step so that the caller can look at it.

    It ends after `duration`, or once nothing has moved by `JITTER` for `still_time`.
    """
    end, mark, mark_time = scene.time + duration, scene.pose.copy(), scene.time
    while scene.time < min(end, mark_time + still_time):
        step(scene)
        if furthest(mark, scene.pose, 2 * LEVER) > JITTER:
            mark, mark_time = scene.pose.copy(), scene.time
        yield


def settle(scene: Scene, duration: float | None = None) -> None:
    """Run to rest, or to the end of the wait. Unless the world plays on, stop at a fall."""
    last_moved = scene.time
    for _ in watch(scene, scene.world.wait if duration is None else duration):
        if scene.speed() >= REST_SPEED:
            last_moved = scene.time
        if scene.time > last_moved + CALM_TIME or scene.stops():
            return


def run(scene: Scene, duration: float) -> None:
    """Take fine steps for this long, whatever happens."""
    if scene.compiled:
        for _ in range(round(duration / COARSE)):
            scene.step(FINE, round(COARSE / FINE))
    else:
        for _ in range(round(duration / FINE)):
            scene.step(FINE)
