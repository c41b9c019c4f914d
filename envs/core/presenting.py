"""A match as people see it: in words, as a view or a still, and as a model for MuJoCo.

The painter and MuJoCo load when they are used.
"""

import numpy as np

from teeter.envs.arrays import Pixels
from teeter.envs.core.match import Match
from teeter.envs.errors import InputError
from teeter.envs.render.choices import Choices
from teeter.envs.render.views import View, actors
from teeter.envs.render.wording import Writer
from teeter.envs.spaces.actions import Action, parts
from teeter.envs.spaces.decoder import PLACE
from teeter.envs.spaces.layout import IDLE, Features
from teeter.envs.spaces.levels import ObservationType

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


def text(match: Match, seat: int, rules: bool = True) -> str:
    """What the mover observes and may do, or how the game ended, after the rules and the key."""
    game, presenter, (writer, seen) = match.game, match.game.spec.presenter, _read(match, seat)
    choices, moves = _choices(match, seen), game.layout.moves
    verbs = [verb.name for rows in game.layout.rows if rows.name == "spot" for verb in rows.verbs]
    spots = {moves[a].row: a for a in choices.words if moves[a].verb in verbs}
    spots = spots if choices.letters or choices.points else {}
    lines = ["# Rules", *presenter.guide.rulebook(game.options), "\n# Key", *writer.key()] * rules
    lines += ["\n# Position", f"Turn {match.progress.turn + 1}. You are player_{seat}."]
    lines.append(writer.facts())
    for kind in (rows.name for rows in game.layout.rows if not (spots and rows.name == "spot")):
        lines += writer.table(kind)
    if spots and choices.letters:
        lines += writer.table("spot", {row: choices.letters[a] for row, a in spots.items()})
    elif spots:
        lines += ["\n# Spots", *writer.grid({row: choices.points[a] for row, a in spots.items()})]
    asked = ["\n# Choices", presenter.wording.ask(seen, match.progress.decision), *choices.lines()]
    lines += ["\n# Game over", _result(match)] if match.is_over else asked
    return "\n".join(filter(None, lines)).strip()


def parse(match: Match, reply: object) -> Action:
    """The legal action that a reply names. If there is none, `InputError` says why."""
    if not isinstance(reply, str):
        raise InputError(f"a reply is text, not {reply!r:.60}")
    if match.is_over:
        raise RuntimeError("the game is over: call reset()")
    every_move = (describe(match, action) for action in range(match.game.layout.action_count - 1))
    action = _choices(match, _read(match, match.mover)[1]).read(reply, every_move)
    match.check_action(action)  # For its adjustment.
    return action


def _read(match: Match, seat: int, level: ObservationType | None = None) -> tuple[Writer, Features]:
    game = match.game.seen_with(level or match.game.obs_type)
    seen = game.layout.read(match.vector(seat, game.obs_type))
    return Writer(game.spec.presenter.wording, game.layout, game.options, seen), seen


def _choices(match: Match, seen: Features) -> Choices:
    """Rows named "spot" are a grid if their `offset` has two parts."""
    layout, points = match.game.layout, {}
    words = {action: describe(match, action) for action in match.legal_actions()}
    for rows in layout.rows:
        if ("spot", "offset", 2) not in [(rows.name, f.name, f.width) for f in rows.fields]:
            continue
        at = (1000 * match.game.spec.presenter.wording.offsets(seen).astype(float)).round(1)
        for verb in {verb.name for verb in rows.verbs} & {layout.moves[a].verb for a in words}:
            shown = seen["spot"]["present"].nonzero()[0].tolist()
            points = {layout.action(verb, row): (at[row, 0], at[row, 1]) for row in shown}
    return Choices(words, points)


def _result(match: Match) -> str:
    if not (ending := match.progress.ending):
        return ""
    winners = ", ".join(f"player_{seat}" for seat in ending.winners) or "nobody"
    return f"{ending.outcome.replace('_', ' ')}: won by {winners}"


def view(match: Match) -> View:
    presenter, state, progress = match.game.spec.presenter, match.state, match.progress
    writer, _ = _read(match, match.mover, ObservationType("poses"))
    return View(
        actors=actors(match.table.structure),
        scenery=presenter.scenery(state),
        colours=presenter.colours(state),
        mover=progress.mover,
        turn=progress.turn,
        scores=progress.scores,
        caption=presenter.caption(state),
        diagram="\n".join(writer.table(match.game.layout.rows[0].name)),
        result=_result(match),
    )


def still(
    match: Match, size: object, camera: object, captions: object, background: object, labels: object
) -> Pixels:
    """With `labels` it is a player's picture, so the blocks show nothing that is hidden."""
    from teeter.envs.render.stills import Still

    spec, state = match.game.spec, match.state
    drawing, shown = Still(size, camera, captions, background), view(match)
    if not isinstance(labels, bool | np.bool_):
        raise InputError(f"labels is True or False, not {labels!r:.60}")
    if labels:
        guide, ids = spec.presenter.guide, {each.id: str(each.id) for each in shown.actors}
        roses: list[dict[str, float]] = [dict(guide.compass or {"+x": 0, "+y": 90})]
        is_placing = not match.is_over and list(spec.decoder.open_spots(state))
        if is_placing and (asked := guide.ask(state, state)).along is not None:
            roses.append({"along": (along := np.degrees(asked.along)), asked.across: along + 90})
        drawing.labels = spec.presenter.labels(state) or ids, roses
        shown = shown.model_copy(update={"actors": actors(spec.as_seen(state))})
    return drawing.draw([(shown, "")])


def mjcf(match: Match) -> str:
    from teeter.envs.physics.mjcf import as_mjcf
    from teeter.envs.physics.mujoco_table import MujocoTable

    table, colours = match.table, match.game.spec.presenter.colours(match.state)
    assert isinstance(table, MujocoTable)
    return as_mjcf(str(match.game.id), table.structure, table.world, colours)
