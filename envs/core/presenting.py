"""A match as people see it, through its game's presenter."""

from teeter.envs.core.match import Match
from teeter.envs.errors import InputError
from teeter.envs.render.text import elevation
from teeter.envs.render.views import View, actors
from teeter.envs.spaces.actions import parts
from teeter.envs.spaces.decoder import PLACE
from teeter.envs.spaces.layout import IDLE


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
