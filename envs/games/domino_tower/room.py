"""What the domino tower's fixed camera takes in."""

from teeter.envs.games.domino_tower.options import DominoTowerOptions
from teeter.envs.games.domino_tower.pieces import STICK_LENGTH, STICK_WIDTH, STOREY_HEIGHT
from teeter.envs.render.pixels import Room


def room(options: DominoTowerOptions) -> Room:
    """As high as all the sticks lying on the tower, and two more standing on end."""
    sticks = options.sticks * STICK_WIDTH + 2 * STICK_LENGTH
    return Room(0.75 * STICK_LENGTH, options.storeys * STOREY_HEIGHT + sticks)
