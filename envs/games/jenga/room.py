"""What Jenga's fixed camera takes in."""

from teeter.envs.games.jenga.options import JengaOptions
from teeter.envs.games.jenga.tower import LENGTH, THICKNESS, WIDTH
from teeter.envs.render.pixels import Room

# m. Beside the tower, for its lean and for a block that is on its way out.
_MARGIN = 0.0125


def room(options: JengaOptions) -> Room:
    """The tower can double its height. No eye tells the blocks' thicknesses apart."""
    return Room(LENGTH / 2 + _MARGIN, 2 * options.levels * THICKNESS, (LENGTH, WIDTH, THICKNESS))
