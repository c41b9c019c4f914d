"""What Wreck That Tower's fixed camera takes in."""

from teeter.envs.games.wreck_that_tower.options import WreckOptions
from teeter.envs.games.wreck_that_tower.pieces import BASE, BASE_SIZE
from teeter.envs.render.pixels import Room

# m. Beside the base, for blocks that hang over and for the base's corners once it has turned.
_MARGIN = 0.035


def room(options: WreckOptions) -> Room:
    """As high as both sets lying flat on the base."""
    one_set = sum(piece.count * min(piece.size) for piece in options.blocks)
    return Room(BASE_SIZE[0] / 2 + _MARGIN, BASE_SIZE[2] + 2 * one_set, follows=BASE)
