"""Where a picture is seen from, and how the table maps onto its pixels."""

import math
from typing import Any, NamedTuple

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.errors import InputError

# Degrees. The usual view, and how much of the world it takes in from the top to the bottom.
AZIMUTH, ELEVATION, FIELD_OF_VIEW = 128.0, -18.0, 30.0
# m. The table hides all from an eye that is under it.
_LOWEST_EYE = 1e-3
# The corners of a box whose half edges are 1.
CORNERS = np.array([(x, y, z) for x in (-1.0, 1.0) for y in (-1.0, 1.0) for z in (-1.0, 1.0)])


class Shot(NamedTuple):
    """A camera that looks at `centre` from `distance` metres. The angles are MuJoCo's."""

    centre: tuple[float, float, float]
    distance: float
    azimuth: float = AZIMUTH
    elevation: float = ELEVATION

    @property
    def axes(self) -> Floats:
        """The picture's right, its down, and the direction of view, as columns."""
        turn, tilt = math.radians(self.azimuth), math.radians(self.elevation)
        cos, sin, level, rise = math.cos(turn), math.sin(turn), math.cos(tilt), math.sin(tilt)
        right, down = (sin, -cos, 0.0), (cos * rise, sin * rise, -level)
        return np.array([right, down, (cos * level, sin * level, rise)]).T

    @property
    def eye(self) -> Floats:
        eye: Floats = np.array(self.centre) - self.distance * self.axes[:, 2]
        return eye


class Lens(NamedTuple):
    """What is at pixel (x, y) and at depth t lies at `eye + t * spread @ (x, y, 1)`.

    Pixels count from the top left corner, so the middle of the first is at (0.5, 0.5).
    """

    eye: Floats
    spread: Floats
    width: int
    height: int

    @staticmethod
    def of(shot: Shot, width: int, height: int) -> "Lens":
        """Square pixels, with the shot's centre in the middle."""
        half = Lens._half(width, height)
        return Lens._between(shot, -half, half, width, height)

    @staticmethod
    def around(shot: Shot, points: Floats, width: int, height: int) -> "Lens":
        """Stretched so that these points, which are all in front of the eye, just fill it."""
        seen = (points - shot.eye) @ shot.axes
        slopes = seen[:, :2] / seen[:, 2:]
        return Lens._between(shot, slopes.min(axis=0), slopes.max(axis=0), width, height)

    @staticmethod
    def fitting(shot: Shot, points: Floats, width: int, height: int, margins: Floats) -> "Lens":
        """Square pixels at the shot's angles, from as near as has all these points in the picture.

        `margins` are the shares of it that stay free: ((left, top), (right, bottom)).
        """
        half, seen = Lens._half(width, height), points @ shot.axes
        low, high = -half * (1 - 2 * margins[0]), half * (1 - 2 * margins[1])
        # The eye's x and y lie between `least + high * z` and `most + low * z`, at its depth z.
        least = (seen[:, :2] - high * seen[:, 2:]).max(axis=0)
        most = (seen[:, :2] - low * seen[:, 2:]).min(axis=0)
        depth = ((most - least) / (high - low)).min()
        eye = shot.axes @ np.append((least + most + (high + low) * depth) / 2, depth)
        eye[2] = max(eye[2], _LOWEST_EYE)
        return Lens.of(shot._replace(centre=tuple(eye), distance=0.0), width, height)

    @property
    def pixel(self) -> float:
        """The height of a pixel in metres, as far away as the middle of the table."""
        return float(np.linalg.norm(self.eye) * np.linalg.norm(self.spread[:, 1]))

    def project(self, points: Floats) -> Floats:
        """The x, y and depth of each point. Only at a depth above zero do x and y mean anything."""
        seen: Floats = (points - self.eye) @ np.linalg.inv(self.spread).T
        seen[..., :2] /= np.maximum(seen[..., 2:], 1e-9)
        return seen

    @staticmethod
    def _half(width: int, height: int) -> Floats:
        """The slopes of the rays at the picture's right and bottom edges."""
        slope = math.tan(math.radians(FIELD_OF_VIEW / 2))
        return np.array([slope * width / height, slope])

    @staticmethod
    def _between(shot: Shot, low: Floats, high: Floats, width: int, height: int) -> "Lens":
        across, down = (high - low).clip(1e-12) / (width, height)
        slopes = np.array([[across, 0, low[0]], [0, down, low[1]], [0, 0, 1]])
        return Lens(shot.eye, shot.axes @ slopes, width, height)


def parse_size(size: Any, least: int, most: int) -> tuple[int, int]:
    """A width and a height in pixels, from a pair, one side, or text like "960x720"."""
    size = (size, size) if isinstance(size, int) else size
    try:
        sides = size.lower().split("x") if isinstance(size, str) else size
        width, height = map(int, sides)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"a size is written like 960x720, not {size!r:.60}") from None
    if not least <= min(width, height) <= max(width, height) <= most:
        raise InputError(f"a side has {least} to {most} pixels, so not {width}x{height}")
    return width, height
