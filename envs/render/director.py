"""From views and motions to frames: what to show when and from where, and a camera to draw it."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from teeter.envs.arrays import Pixels
from teeter.envs.render.canvas import Canvas
from teeter.envs.render.caption import BAR, Caption, captioned
from teeter.envs.render.lens import ELEVATION, FIELD_OF_VIEW, Lens, Shot
from teeter.envs.render.painting import Finish
from teeter.envs.render.shapes import Shapes
from teeter.envs.render.staging import Thing, duration, left_behind, moving, standing
from teeter.envs.render.views import Motion, View

# s. How long to dwell on a move in which nothing moves, after a turn, and on the result.
DWELL, TURN_PAUSE, END_PAUSE = 0.3, 0.2, 2.0
# s. The camera follows with this lag.
LAG = 0.35
# m. Room over the blocks for the one that comes down next, and the least radius in view.
HEADROOM, MIN_RADIUS = 0.05, 0.09


class Frame(NamedTuple):
    """All that a `Camera` needs to draw one picture, in any process."""

    shapes: Shapes
    shot: Shot
    caption: Caption


class Director:
    """`speed` is the seconds of play in each second shown. `names` say who sits in each seat."""

    def __init__(
        self, size: tuple[int, int], fps: int, speed: float = 1, names: Sequence[str] = ()
    ) -> None:
        self._aspect, self._fps, self._names = size[0] / size[1], fps, names
        # Seconds of play between frames, and until the next.
        self._tick, self._due = speed / fps, 0.0
        self._shot: Shot | None = None
        self._things: list[Thing] | None = None

    def hold(self, view: View, words: str, seconds: float) -> Iterator[Frame]:
        """At least one frame of the view. The seconds are the viewer's, whatever the speed."""
        self._things = standing(view.actors, view)
        return self._frames(view, words, max(1, round(seconds * self._fps)))

    def step(
        self, before: View, motions: Sequence[Motion], after: View, words: str
    ) -> Iterator[Frame]:
        """One action. What it last showed stays up, so a block in hand or a collapse does too."""
        shown = [(motion, seconds) for motion in motions if (seconds := duration(motion)) > 0]
        # What the action brought to light, such as a card, belongs over its motions.
        same_turn = before.turn == after.turn
        during = before.model_copy(update={"caption": after.caption}) if same_turn else before
        if self._things is None:
            self._things = standing(before.actors, before)
        for motion, seconds in shown:
            for time in self._moments(seconds + 1 / self._fps):
                self._things = moving(motion, min(time, seconds), after, before.mover)
                yield from self._frames(during, words, 1)
            self._things = moving(motion, seconds, after, before.mover)
        if not shown:
            yield from self._frames(during, words, len(self._moments(DWELL)))
        if after.result:
            if shown:
                kept = {actor.id for actor in left_behind(shown[-1][0], after)}
                self._things = [thing for thing in self._things if thing.actor.id in kept]
            yield from self._frames(after, words, round(END_PAUSE * self._fps))
        elif not same_turn:
            self._things, pause = standing(after.actors, after), len(self._moments(TURN_PAUSE))
            yield from self._frames(after.model_copy(update=_heading(before)), words, pause)

    def _moments(self, seconds: float) -> list[float]:
        """Let this much of the play pass, and give the times in it at which a frame is due."""
        count = max(0, math.ceil((seconds - self._due) / self._tick - 1e-6))
        times = [self._due + frame * self._tick for frame in range(count)]
        self._due += count * self._tick - seconds
        return times

    def _frames(self, view: View, words: str, count: int) -> Iterator[Frame]:
        """The things as they are now, while the camera goes on following."""
        shapes = Shapes.of(standing(view.scenery, view) + (self._things or []))
        wanted, caption = self._framing(shapes), Caption.of(view, words, self._names)
        for _ in range(count):
            yield Frame(shapes, self._follow(wanted), caption)

    def _follow(self, wanted: Shot) -> Shot:
        """Ease toward the shot that has everything in frame, if it is worth moving for."""
        now = self._shot or wanted
        way, further = np.subtract(wanted.centre, now.centre), wanted.distance - now.distance
        if np.abs(way).max() + abs(further) / 3 > 0.01 * wanted.distance:
            ease = 1 - math.exp(-1 / (LAG * self._fps))
            now = Shot(tuple(now.centre + ease * way), now.distance + ease * further)
        self._shot = now
        return now

    def _framing(self, shapes: Shapes) -> Shot:
        centres, reach = shapes.position, shapes.half.max(axis=1)
        if not len(centres):
            centres, reach = np.zeros((1, 3)), np.zeros(1)
        # What is in hand may leave the picture's middle without the camera chasing it.
        middle = np.median(centres[:, :2], axis=0) if len(reach) > 12 else centres[:, :2].mean(0)
        radius = max(MIN_RADIUS, (np.linalg.norm(centres[:, :2] - middle, axis=1) + reach).max())
        top = max(0.0, (centres[:, 2] + np.minimum(reach, 0.04)).max()) + HEADROOM / 2
        slope, tilt = math.tan(math.radians(FIELD_OF_VIEW / 2)), math.radians(-ELEVATION)
        tall = (top / 2 * math.cos(tilt) + radius * math.sin(tilt)) / (1 - BAR)
        distance = 1.1 * max(tall, radius / self._aspect) / slope + radius / 2
        return Shot((middle[0], middle[1], top / 2 - BAR * tall), distance)


def _heading(view: View) -> dict[str, object]:
    return {"turn": view.turn, "mover": view.mover, "caption": view.caption}


class Camera:
    """While it stays where it is, a frame costs only what has changed since the last."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._size = size
        self._last: tuple[Shot, Canvas] | None = None

    def draw(self, frame: Frame) -> Pixels:
        if self._last is None or self._last[0] != frame.shot:
            self._last = frame.shot, Canvas(Lens.of(frame.shot, *self._size), Finish())
        return captioned(self._last[1].draw(frame.shapes), frame.caption)
