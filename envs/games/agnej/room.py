"""What Agnej's fixed camera takes in."""

from teeter.envs.games.agnej.field import LENGTH, THICKNESS
from teeter.envs.games.agnej.options import AgnejOptions
from teeter.envs.render.pixels import Room


def room(options: AgnejOptions) -> Room:
    """The whole field, as high as half of the set lying flat with one block on end."""
    return Room(options.field_size / 2, options.blocks / 2 * THICKNESS + LENGTH)
