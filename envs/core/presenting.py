"""A match as people see it: in words, as a view or a still, and as a model for MuJoCo.

The painter and MuJoCo load when they are used.
"""

from teeter.envs.arrays import Pixels
from teeter.envs.core.match import Match
from teeter.envs.errors import InputError
from teeter.envs.render.text import elevation
from teeter.envs.render.views import View, actors
from teeter.envs.spaces.actions import parts
from teeter.envs.spaces.decoder import PLACE
from teeter.envs.spaces.layout import IDLE

STILL_SIZE = (960, 720)


def describe(match: Match, action: object) -> str:
    """An action in words, whether or not it is legal now."""
    move = match.move_of(action)
    if move is None:
        raise InputError(f"there is no action {action!r}: see the action space")
    if move == IDLE:
        return "wait for the others"
    spec, adjust = match.game.spec, parts(action, match.game.is_continuous)[1]
    words = spec.presenter.describe(match.state, move)
    if not (adjust and move.verb == PLACE and match.is_legal(action)):
        return words
    if fitted := spec.decoder.fitted(match.state, move.row, adjust):
        return f"{words}, adjusted by {', '.join(f'{share:+.2f}' for share in fitted[0])}"
    return f"{words}, with no room for the adjustment"


def view(match: Match) -> View:
    presenter, state, progress = match.game.spec.presenter, match.state, match.progress
    structure, result = match.table.structure, ""
    if ending := progress.ending:
        winners = ", ".join(f"player_{seat}" for seat in ending.winners) or "nobody"
        result = f"{ending.outcome.replace('_', ' ')}: won by {winners}"
    return View(
        actors=actors(structure),
        scenery=presenter.scenery(state),
        colours=presenter.colours(state),
        mover=progress.mover,
        turn=progress.turn,
        scores=progress.scores,
        caption=presenter.caption(state),
        diagram=presenter.diagram(state) if presenter.diagram else elevation(structure),
        result=result,
    )


def still(
    match: Match, size: object, camera: object, captions: object, background: object
) -> Pixels:
    from teeter.envs.render.stills import Still

    return Still(size, camera, captions, background).draw([(view(match), "")])


def mjcf(match: Match) -> str:
    from teeter.envs.physics.mjcf import as_mjcf
    from teeter.envs.physics.mujoco_table import MujocoTable

    table, colours = match.table, match.game.spec.presenter.colours(match.state)
    assert isinstance(table, MujocoTable)
    return as_mjcf(str(match.game.id), table.structure, table.world, colours)
