"""The names of the blocks and of the directions, written on a picture."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from PIL import Image, ImageDraw

from teeter.envs.arrays import Floats, Ints, Pixels
from teeter.envs.render.caption import BAR, sized_font

# Pixels. The smallest writing, and the least of a face that must show for a name to go on it.
_LEAST, _AREA = 11, 60
# Arrows for a corner of the picture: the degrees from +x of each, by its name.
Rose = Mapping[str, float]


def labelled(
    pixels: Pixels, surfaces: Ints, names: Sequence[str], roses: Sequence[Rose], axes: Floats
) -> Pixels:
    """`surfaces` are the canvas's, `names` are of the things on it, and `axes` are the camera's."""
    image, unit = Image.fromarray(pixels), max(_LEAST, min(surfaces.shape) // 40)
    pen = ImageDraw.Draw(image)
    write = partial(pen.text, fill="black", anchor="mm", stroke_width=2, stroke_fill="white")
    faces = surfaces // 2
    areas = np.bincount(faces.ravel(), minlength=4 * len(names) + 4).reshape(-1, 4)
    for thing, name in enumerate(names, 1):
        if name and areas[thing].max() >= _AREA:
            face = np.argwhere(faces == 4 * thing + areas[thing].argmax())[:, ::-1]
            middle = face[np.linalg.norm(face - face.mean(axis=0), axis=1).argmin()]
            wide, high = np.ptp(face, axis=0) + 1
            size = np.clip(min(len(face) / max(wide, high), 1.4 * wide / len(name)), _LEAST, unit)
            write(tuple(middle), name, font=sized_font(int(size)))
    for rose, x in zip(roses, (8 * unit, image.width - 8 * unit), strict=False):
        middle = np.array([x, image.height * (1 - BAR) - 3 * unit])
        for name, angle in zip(rose, np.radians(list(rose.values())), strict=True):
            way = np.array([np.cos(angle), np.sin(angle)]) @ axes[:2, :2]
            for ink, width in (("white", 5), ("black", 2)):
                pen.line([tuple(middle), tuple(tip := middle + 3 * unit * way)], ink, width)
            beyond = unit * way / max(np.hypot(*way), 1e-9) * (0.3 * len(name) + 0.5, 1)
            write(tuple(tip + beyond), name, font=sized_font(unit))
    return np.array(image)
