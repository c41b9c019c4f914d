"""Agnej in words and pictures."""

import numpy as np

from teeter.envs.games.agnej.field import WAY_NAMES
from teeter.envs.games.agnej.guide import GUIDE
from teeter.envs.games.agnej.offers import SIDE, STANCES, Hold
from teeter.envs.games.agnej.rules import offered_spots
from teeter.envs.games.agnej.state import Decision, Phase, State
from teeter.envs.geometry.block import TABLE, BlockId
from teeter.envs.render.presenter import Presenter
from teeter.envs.render.views import Actor, Colour
from teeter.envs.spaces.layout import Move

_FIELD_ID = -2
_FIELD_COLOUR: Colour = (0.33, 0.52, 0.4)
_FOUNDATION_COLOUR: Colour = (0.5, 0.33, 0.2)
# m. The field is drawn as a mat, sunk so that this much of it shows.
_MAT, _MAT_SHOWING = 0.002, 0.0003

_WORDS = {
    "propose": "propose to end the build-up",
    "agree": "vote to end the build-up",
    "refuse": "vote to go on building",
    "pass": "pass",
    "buy_one": "buy a block",
    "buy_two": "buy two blocks",
    "nudge_forward": "push it 5 mm forward",
    "nudge_back": "push it 5 mm back",
    "nudge_left": "push it 5 mm to its left",
    "nudge_right": "push it 5 mm to its right",
}
_HOLDS = {
    Hold.ONE: "one block",
    Hold.STACKED: "two blocks, stacked",
    Hold.PAIR_LEFT: "two blocks, the second to the left",
    Hold.PAIR_RIGHT: "two blocks, the second to the right",
}
_BLOCK_WORDS = {"target": "build on", "take": "take", "nudge": "nudge"}


def describe(state: State, move: Move) -> str:
    if move.verb in _WORDS:
        return _WORDS[move.verb]
    if move.verb in _BLOCK_WORDS:
        return f"{_BLOCK_WORDS[move.verb]} block {move.row}"
    if move.verb == "carry":
        return f"carry it off to the {WAY_NAMES[move.row]}"
    if move.verb in ("region", "place"):
        return _describe_spot(state, move)
    return f"hold {_HOLDS[Hold(move.verb)]}, {STANCES[move.row]}"


def diagram(state: State) -> str:
    """The blocks from the highest down: what each rests on, and where it is in millimetres."""
    structure, supports = state.table.structure, state.table.supports
    lines = ["block  posture      x     y     z  heading  rests on"]
    for row in np.argsort(-structure.position[:, 2], kind="stable").tolist():
        block = int(structure.ids[row])
        height = 2 * structure.half[row, 2]
        posture = ("flat", "on edge", "on end")[int((structure.size[row] < height).sum())]
        x, y, z = (round(1000 * part) for part in structure.position[row].tolist())
        heading = round(float(np.degrees(structure.heading[row]))) % 180
        below = ", ".join(_name(other) for other in sorted(supports.get(block, ())))
        lines.append(f"{block:5}  {posture:8}{x:6}{y:6}{z:6}{heading:9}  {below}".rstrip())
    return "\n".join(lines) if len(structure) else "the field is empty"


def caption(state: State) -> dict[str, str]:
    caption = {"phase": str(state.phase)}
    if state.phase == Phase.BUILD_DOWN:
        caption["blocks on the field"] = str(len(state.table.structure))
    elif state.options.buy_in:
        caption["blocks in the bank"] = str(state.bank)
        caption |= {f"player_{seat} holds": str(pile) for seat, pile in enumerate(state.piles)}
    else:
        caption["blocks in the pile"] = str(state.bank)
    return caption


def colours(state: State) -> dict[int, Colour]:
    return dict.fromkeys(range(state.options.players), _FOUNDATION_COLOUR)


def scenery(state: State) -> list[Actor]:
    side = state.options.field_size
    pose = (0.0, 0.0, _MAT_SHOWING - _MAT / 2, 1.0, 0.0, 0.0, 0.0)
    size = (side, side, _MAT)
    return [Actor(id=_FIELD_ID, shape="box", size=size, poses=[pose], colour=_FIELD_COLOUR)]


def _describe_spot(state: State, move: Move) -> str:
    """In millimetres while the spot is on offer, and otherwise by its place in the grid."""
    offered = Decision.REGION if move.verb == "region" else Decision.SPOT
    doing = "set it near" if move.verb == "region" else "let go at"
    if state.progress.ending or state.progress.decision != offered:
        along, across = (index - SIDE // 2 for index in divmod(move.row, SIDE))
        return f"{doing} grid point {along:+}, {across:+}"
    spots = offered_spots(state)
    along, across = (round(1000 * part) for part in spots.offsets[move.row].tolist())
    if spots.target == TABLE:
        return f"{doing} x = {along} mm, y = {across} mm"
    return f"{doing} {along:+} mm along and {across:+} mm across block {spots.target}"


def _name(block: BlockId) -> str:
    return "the table" if block == TABLE else str(block)


PRESENTER = Presenter(describe, diagram, GUIDE, caption=caption, colours=colours, scenery=scenery)
