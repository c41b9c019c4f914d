"""From views and motions to frames: what to show when, and from where."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from teeter.envs.arrays import Pixels
from teeter.envs.render.camera import ELEVATION, FIELD_OF_VIEW, Camera, Shot
from teeter.envs.render.caption import BAR, captioned
from teeter.envs.render.staging import Thing, duration, moving, standing
from teeter.envs.render.views import Motion, View

AZIMUTH = 128.0  # Degrees.
# s. How long to dwell on a move in which nothing moves, after a turn, and on the result.
DWELL, TURN_PAUSE, END_PAUSE = 0.3, 0.2, 2.0
# s. The camera follows with this lag.
LAG = 0.35
# m. Room over the blocks for the one that comes down next, and the least radius in view.
HEADROOM, MIN_RADIUS = 0.05, 0.09


class Director:
    def __init__(self, width: int, height: int, fps: int) -> None:
        self.names: Sequence[str] = ()
        self._camera = Camera(width, height)
        self._aspect, self._fps = width / height, fps
        self._shot: Shot | None = None
        self._things: list[Thing] | None = None

    def still(self, view: View, words: str) -> Pixels:
        self._shot = None
        return next(self.hold(view, words, 0))

    def hold(self, view: View, words: str, seconds: float) -> Iterator[Pixels]:
        self._things = standing(view.actors, view)
        return self._dwell(view, words, seconds)

    def step(
        self, before: View, motions: Sequence[Motion], after: View, words: str
    ) -> Iterator[Pixels]:
        """One action. What it last showed stays up, so a block in hand or a collapse does too."""
        shown = [motion for motion in motions if duration(motion) > 0]
        # What the action brought to light, such as a card, belongs over its motions.
        same_turn = before.turn == after.turn
        during = before.model_copy(update={"caption": after.caption}) if same_turn else before
        if self._things is None:
            yield from self.hold(before, words, 0)
        for motion in shown:
            for time in np.arange(0, duration(motion) + 1 / self._fps, 1 / self._fps):
                self._things = moving(motion, time, after, before.mover)
                yield self._frame(during, words)
        if not shown:
            yield from self._dwell(during, words, DWELL)
        if after.result:
            yield from self._dwell(after, words, END_PAUSE)
        elif not same_turn:
            yield from self.hold(after.model_copy(update=_heading(before)), words, TURN_PAUSE)

    def close(self) -> None:
        self._camera.close()

    def _dwell(self, view: View, words: str, seconds: float) -> Iterator[Pixels]:
        frame, shot = self._frame(view, words), self._shot
        yield frame
        for _ in range(round(seconds * self._fps) - 1):
            if self._follow(view) is not shot:  # Only a camera that moves needs drawing again.
                frame, shot = self._frame(view, words, follow=False), self._shot
            yield frame

    def _frame(self, view: View, words: str, follow: bool = True) -> Pixels:
        shot = self._follow(view) if follow or self._shot is None else self._shot
        return captioned(self._camera.draw(self._all(view), shot), view, words, self.names)

    def _all(self, view: View) -> list[Thing]:
        return standing(view.scenery, view) + (self._things or [])

    def _follow(self, view: View) -> Shot:
        """Ease toward the shot that has everything in frame, if it is worth moving for."""
        wanted, now = self._framing(self._all(view)), self._shot
        if now is None:
            now = wanted
        off = np.abs(wanted.centre - now.centre).max() + abs(wanted.distance - now.distance) / 3
        if off > 0.01 * wanted.distance:
            ease = 1 - math.exp(-1 / (LAG * self._fps))
            centre = now.centre + ease * (wanted.centre - now.centre)
            now = Shot(centre, now.distance + ease * (wanted.distance - now.distance), AZIMUTH)
        self._shot = now
        return now

    def _framing(self, things: Sequence[Thing]) -> Shot:
        centres = np.array([thing.pose[:3] for thing in things] or [np.zeros(3)])
        reach = np.array([max(thing.actor.size) / 2 for thing in things] or [0])
        # What is in hand may leave the picture's middle without the camera chasing it.
        middle = np.median(centres[:, :2], axis=0) if len(things) > 12 else centres[:, :2].mean(0)
        radius = max(MIN_RADIUS, (np.linalg.norm(centres[:, :2] - middle, axis=1) + reach).max())
        top = float((centres[:, 2] + np.minimum(reach, 0.04)).max()) + HEADROOM / 2
        slope, tilt = math.tan(math.radians(FIELD_OF_VIEW / 2)), math.radians(-ELEVATION)
        tall = (top / 2 * math.cos(tilt) + radius * math.sin(tilt)) / (1 - BAR)
        distance = 1.1 * max(tall, radius / self._aspect) / slope + radius / 2
        return Shot(np.append(middle, top / 2 - BAR * tall), distance, AZIMUTH)


def _heading(view: View) -> dict[str, object]:
    return {"turn": view.turn, "mover": view.mover, "caption": view.caption}
