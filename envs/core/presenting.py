"""A match as people see it, through its game's presenter."""

from teeter.envs.core.match import Match
from teeter.envs.errors import InputError
from teeter.envs.render.text import elevation
from teeter.envs.render.views import View, actors
from teeter.envs.spaces.layout import IDLE


def describe(match: Match, action: object) -> str:
    """An action in words, whether or not it is legal now."""
    move = match.move_of(action)
    if move is None:
        raise InputError(f"there is no action {action!r}: see the action space")
    if move == IDLE:
        return "wait for the others"
    return match.game.spec.presenter.describe(match.state, move)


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
