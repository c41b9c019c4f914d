"""Draws boxes, cylinders and spheres on a table by casting rays. It needs no OpenGL."""

import math
from typing import NamedTuple

import numpy as np

from teeter.envs.arrays import Bools, Floats, Ints, Pixels, Record, Records
from teeter.envs.geometry.points import Point, dot, point
from teeter.envs.render.lens import Lens, Shot
from teeter.envs.render.palette import BACKDROP
from teeter.envs.render.rays import NOTHING, Grid, direction, lean_kernel, lean_part, nearest
from teeter.envs.render.shapes import BOX, SPHERE, Shapes
from teeter.envs.render.views import Colour

# A picture is painted in square tiles, with a side of this many pixels.
TILE = 8

# The light that comes from all around, from the camera, and from the sun.
_AMBIENT, _HEADLIGHT, _SUNLIGHT = 0.42, 0.22, (0.55, 0.53, 0.5)
# Degrees. The sun turns with the camera, so that it always shines on the side that is seen.
_SUN_TURN, _SUN_ELEVATION = -13.6, -53.0
# m. The sun is so far that its rays are all but parallel.
_SUN_DISTANCE = 100.0
# The share of the table's colour that a shadow leaves, and of a block's that its edge does.
_SHADOW, _EDGE = 0.53, 0.55
# m. An edge darkens over about a pixel, within these limits, so that neighbours can be told apart.
_EDGE_WIDTHS = 0.0007, 0.002
# Faint streaks along a block. This many lie side by side on each face.
_STREAKS = 24
_GRAIN = 0.95 + 0.018 * np.random.default_rng(0).normal(size=_STREAKS + 2)
_GOLDEN = (math.sqrt(5) - 1) / 2

# A thing's colour, and the directions to the sun and to the camera in its own frame.
_PAINT = np.dtype(
    [("colour", float, 3), ("to_sun", float, 3), ("to_eye", float, 3), ("grained", np.intp)],
    align=True,
)
# A lens in the world's frame, how a ray of the camera's maps onto the sun's picture, and a finish.
_SETTING = np.dtype(
    [
        *((name, float, 3) for name in ("eye", "eye_in_sun", "background")),
        *((name, float, (3, 3)) for name in ("spread", "spread_in_sun")),
        *((name, float) for name in ("edge", "shade", "skin")),
        *((name, np.intp) for name in ("samples", "thorough")),
    ],
    align=True,
)


class Finish(NamedTuple):
    # The table has this colour too, so that there is no horizon.
    background: Colour = BACKDROP
    # Rays for each pixel in which two surfaces meet: an odd number.
    samples: int = 5
    # Whether all other pixels get as many, so that nothing thinner than a pixel is missed.
    thorough: bool = False
    # The share of its light that a block keeps where another's shadow falls on it.
    shade: float = 1.0
    # m. What is nearer to the sun than a surface by less than this casts no shadow on it.
    skin: float = 2e-5


def sun_of(lens: Lens, points: Floats) -> Shot:
    """It does not move with the things, unless they are far beyond the size of any game."""
    right_x, right_y, _ = lens.spread[:, 0]
    azimuth = math.degrees(math.atan2(right_x, -right_y)) + _SUN_TURN
    distance = max(_SUN_DISTANCE, 10 * float(np.abs(points).max(initial=0)))
    return Shot((0.0, 0.0, 0.0), distance, azimuth, _SUN_ELEVATION)


def paint(
    pixels: Pixels, surfaces: Ints, tiles: Bools, shapes: Shapes, lens: Lens, finish: Finish
) -> None:
    """Paint these tiles of a picture, and note in `surfaces` what each pixel's middle shows."""
    corners = shapes.corners
    shot, side = sun_of(lens, corners), max(lens.width, lens.height) // 3 + 1
    sun = Lens.around(shot, corners.reshape(-1, 3), side, side)  # Its pixels only size its grid.
    into_sun, forward = np.linalg.inv(sun.spread), np.linalg.inv(lens.spread)[2]
    paints = np.empty(len(corners), _PAINT)
    paints["colour"], paints["grained"] = shapes.colour, shapes.grained
    paints["to_sun"] = -shot.axes[:, 2] @ shapes.rotation
    paints["to_eye"] = -forward @ shapes.rotation
    setting = np.empty(1, _SETTING)
    setting["eye"], setting["eye_in_sun"] = lens.eye, into_sun @ (lens.eye - sun.eye)
    setting["spread"], setting["spread_in_sun"] = lens.spread, into_sun @ lens.spread
    setting["edge"] = np.clip(lens.pixel, *_EDGE_WIDTHS)
    for name, value in finish._asdict().items():
        setting[name] = value
    grids = Grid.of(lens, shapes, corners), Grid.of(sun, shapes, corners)
    _paint(pixels, surfaces, np.argwhere(tiles).ravel() * TILE, *grids, paints, setting)


@lean_kernel
def _paint(
    pixels: Pixels,
    surfaces: Ints,
    tiles: Ints,
    seen: Grid,
    lit: Grid,
    paints: Records,
    settings: Records,
) -> None:
    """One ray through the middle of each pixel, and then more where its neighbour's differs."""
    setting, (height, width) = settings[0], surfaces.shape
    for is_first in (True, False):
        if is_first and setting.thorough:
            continue
        count = 1 if is_first else setting.samples
        for tile in range(0, len(tiles), 2):
            for y in range(tiles[tile], min(tiles[tile] + TILE, height)):
                for x in range(tiles[tile + 1], min(tiles[tile + 1] + TILE, width)):
                    if not (is_first or setting.thorough or _is_border(surfaces, x, y)):
                        continue
                    red = green = blue = 0.0
                    for sample in range(count):
                        across = x + (sample + 0.5) / count
                        down = 0.5 + (sample - count // 2) * _GOLDEN
                        down += y - math.floor(down)
                        surface, colour = _trace(seen, lit, paints, setting, across, down)
                        red, green, blue = red + colour[0], green + colour[1], blue + colour[2]
                        if is_first:
                            surfaces[y, x] = surface
                    scale = 255 / count
                    pixels[y, x, 0] = int(red * scale + 0.5)
                    pixels[y, x, 1] = int(green * scale + 0.5)
                    pixels[y, x, 2] = int(blue * scale + 0.5)


@lean_part
def _is_border(surfaces: Ints, x: int, y: int) -> bool:
    own, (height, width) = surfaces[y, x], surfaces.shape
    return bool(
        (own != surfaces[y, max(x - 1, 0)])
        | (own != surfaces[y, min(x + 1, width - 1)])
        | (own != surfaces[max(y - 1, 0), x])
        | (own != surfaces[min(y + 1, height - 1), x])
    )


@lean_part
def _trace(
    seen: Grid, lit: Grid, paints: Records, setting: Record, x: float, y: float
) -> tuple[int, Point]:
    """A number for the surface at a point of the picture and its light, and the colour there.

    The number is 0 for the bare table.
    """
    fall = -direction(setting.spread, x, y)[2]
    table = setting.eye[2] / fall if fall > 0 else math.inf
    index, depth = nearest(seen, x, y, table, False)
    face, normal, tone, sun, shade = 0, (0.0, 0.0, 1.0), 1.0, 1.0, 1.0
    if index != NOTHING:
        face, normal, tone = _surface(seen.things[index], x, y, depth, setting.edge)
        sun = max(0.0, dot(normal, point(paints[index].to_sun)))
    if sun > 0 and depth < math.inf:
        ray, start = direction(setting.spread_in_sun, x, y), setting.eye_in_sun
        far = start[2] + depth * ray[2]
        sun_x, sun_y = (start[0] + depth * ray[0]) / far, (start[1] + depth * ray[1]) / far
        if nearest(lit, sun_x, sun_y, far - setting.skin, True)[0] != NOTHING:
            sun, shade = 0.0, setting.shade
    surface = 8 * (index - NOTHING) + 2 * face + (sun == 0)
    if index == NOTHING:
        colour, tone = setting.background, 1.0 if sun > 0 else _SHADOW
        return surface, (colour[0] * tone, colour[1] * tone, colour[2] * tone)
    colour, tone = paints[index].colour, shade * (tone if paints[index].grained else 1.0)
    light = _AMBIENT + _HEADLIGHT * max(0.0, dot(normal, point(paints[index].to_eye)))
    return surface, (
        min(1.0, colour[0] * tone * (light + sun * _SUNLIGHT[0])),
        min(1.0, colour[1] * tone * (light + sun * _SUNLIGHT[1])),
        min(1.0, colour[2] * tone * (light + sun * _SUNLIGHT[2])),
    )


@lean_part
def _surface(
    thing: Record, x: float, y: float, depth: float, edge: float
) -> tuple[int, Point, float]:
    """Where a ray meets a thing: which face, its normal, and how dark grain and edges make it."""
    ray, eye, half = direction(thing.spread, x, y), thing.eye, thing.half
    a, b, c = eye[0] + depth * ray[0], eye[1] + depth * ray[1], eye[2] + depth * ray[2]
    if thing.shape == SPHERE:
        a, b, c = a / half[0] ** 2, b / half[1] ** 2, c / half[2] ** 2
        scale = 1 / math.sqrt(a * a + b * b + c * c)
        return 0, (a * scale, b * scale, c * scale), 1.0
    # How far the point is from each pair of faces. It lies on the nearest.
    to_a, to_b, to_c = half[0] - abs(a), half[1] - abs(b), half[2] - abs(c)
    up = 0.0, 0.0, math.copysign(1.0, c)
    if thing.shape != BOX:
        radius = math.sqrt(a * a + b * b)
        face, normal, to_edge, across = 2, up, half[0] - radius, b / half[1]
        if to_edge < to_c:
            face, normal, to_edge = 0, (a / radius, b / radius, 0.0), to_c
    elif to_a < to_b and to_a < to_c:
        face, normal = 0, (math.copysign(1.0, a), 0.0, 0.0)
        to_edge, across = min(to_b, to_c), c / half[2]
    elif to_b < to_c:
        face, normal = 1, (0.0, math.copysign(1.0, b), 0.0)
        to_edge, across = min(to_a, to_c), c / half[2]
    else:
        face, normal, to_edge, across = 2, up, min(to_a, to_b), b / half[1]
    place = min(1.0, abs(across + 1) / 2) * _STREAKS
    streak = int(place)
    grain = _GRAIN[streak] + (_GRAIN[streak + 1] - _GRAIN[streak]) * (place - streak)
    return face, normal, grain * min(1.0, _EDGE + (1 - _EDGE) * to_edge / edge)
