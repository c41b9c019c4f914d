"""A picture that is kept from frame to frame, so that only what changes is painted again."""

import numpy as np

from teeter.envs.arrays import Bools, Floats, Ints, Pixels
from teeter.envs.render.lens import Lens
from teeter.envs.render.painting import TILE, Finish, paint, sun_of
from teeter.envs.render.rays import bounds, lean_kernel
from teeter.envs.render.shapes import Shapes

# Pixels. A thing is left where it was painted until a corner of it has moved this far.
UNSEEN = 0.2
# A thing is followed along its shadow, down to the table, in this many stretches.
_STRETCHES = np.linspace(0, 1, 7)[:, None, None, None]


class Canvas:
    def __init__(self, lens: Lens, finish: Finish) -> None:
        self.lens, self._finish = lens, finish
        self._pixels = np.empty((lens.height, lens.width, 3), np.uint8)
        # What each pixel shows: 8 times a thing's number from 1, twice its face, and 1 in shade.
        self.surfaces = np.empty((lens.height, lens.width), np.intp)
        self._painted: Shapes | None = None

    def draw(self, shapes: Shapes) -> Pixels:
        """A picture of shape (height, width, 3). The next call paints over it."""
        before = self._painted
        if before is None or not np.array_equal(before.shape, shapes.shape):
            self._clear()
            stale = shapes.corners
        else:
            was, now = before.corners, shapes.corners
            changed = np.abs(now - was).max(axis=(1, 2), initial=0) > UNSEEN * self.lens.pixel
            changed |= (before.colour != shapes.colour).any(axis=1)
            changed |= before.grained != shapes.grained
            stale = np.concatenate([was[changed], now[changed]])
            shapes = Shapes._make(column.copy() for column in shapes)
            for column, old in zip(shapes, before, strict=True):
                column[~changed] = old[~changed]
        self._painted = shapes
        if len(stale):
            paint(self._pixels, self.surfaces, self._tiles(stale), shapes, self.lens, self._finish)
        return self._pixels

    def _clear(self) -> None:
        self._pixels[0] = [int(255 * share + 0.5) for share in self._finish.background]
        self._pixels[1:], self.surfaces[:] = self._pixels[0], 0

    def _tiles(self, corners: Floats) -> Bools:
        """Where things with these corners can be seen, and where their shadows can."""
        lens, rays = self.lens, corners - sun_of(self.lens, corners).eye
        seen = lens.project(corners - _STRETCHES * rays * (corners[..., 2:] / rays[..., 2:]))
        areas = bounds(lens, np.concatenate([seen[:-1], seen[1:]], axis=2).reshape(-1, 16, 3))
        # One pixel more, since a pixel is smoothed if its neighbour shows something else.
        areas = (areas + np.array([-1, -1, TILE, TILE])).clip(0) // TILE
        tiles = np.zeros((-(-lens.height // TILE), -(-lens.width // TILE)), bool)
        _mark(tiles, areas)
        return tiles


@lean_kernel
def _mark(tiles: Bools, areas: Ints) -> None:
    for area in range(len(areas)):
        for row in range(areas[area, 1], min(areas[area, 3], tiles.shape[0])):
            for column in range(areas[area, 0], min(areas[area, 2], tiles.shape[1])):
                tiles[row, column] = True
