"""A match as pictures."""

from teeter.envs.arrays import Pixels
from teeter.envs.core.match import Match
from teeter.envs.render import pixels


def observed(match: Match, size: tuple[int, int]) -> Pixels:
    """What every player's camera sees, as (height, width, 3). `size` is the width and height."""
    spec, state = match.game.spec, match.state
    looks = spec.presenter.colours(state), spec.presenter.scenery(state)
    room = spec.room(match.game.options)
    return match.table.structure.derived(pixels.draw, *looks, room, size).copy()
