"""Agnej in words and pictures."""

from teeter.envs.arrays import Floats
from teeter.envs.games.agnej.field import WAY_NAMES
from teeter.envs.games.agnej.guide import GUIDE
from teeter.envs.games.agnej.offers import SIDE, STANCES, Hold
from teeter.envs.games.agnej.rules import offered_spots
from teeter.envs.games.agnej.state import Decision, Phase, State
from teeter.envs.geometry.block import TABLE
from teeter.envs.render.presenter import Presenter
from teeter.envs.render.views import Actor, Colour
from teeter.envs.render.wording import Wording
from teeter.envs.spaces.layout import Features, Move

_FIELD_ID = -2
_FIELD_COLOUR: Colour = (0.33, 0.52, 0.4)
_FOUNDATION_COLOUR: Colour = (0.5, 0.33, 0.2)
# m. The field is drawn as a mat, sunk so that this much of it shows.
_MAT, _MAT_SHOWING = 0.002, 0.0003
# m. On a smaller field, spots can be less than a millimetre apart.
_FINE_FIELD = 0.15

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
_KEY = """A block is 75 x 25 x 15 mm, and is 15 high if flat, 25 on edge and 75 on end. "Turned" \
is from the heading of the block that you build on. The field is a square about x = y = 0. On it, \
"along" is east or +x, and "across" is north or +y."""
_NAMES = {"piles": (), "placed_last": (), "may_propose": (), "way": WAY_NAMES}
# The blocks' positions and sizes show these.
_FROM_POSES = ("block.on_table", "block.carries", "block.beneath", "block.under_target")
_QUESTIONS = {
    "target": "Choose the block to build on.",
    "stance": "You will build on {on}. Choose how to hold what you place.",
    "region": "Choose roughly where on {on} your block's centre goes.",
    "spot": "Choose where your block's centre goes, measured from the centre of {on}.",
    "push": "Choose which way to nudge block {nudged}.",
    "buy": "Your pile is empty. Blocks from the bank cost a point each.",
    "vote": "Another player wants to stop building and start taking.",
    "take": "Choose the block to carry off. It and each rider score a point.",
    "carry": "Choose a way to carry {on} off the field, with all that rides on it.",
}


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


def ask(seen: Features, decision: str) -> str:
    on = [f"block {row}" for row in seen["block"]["chosen"].nonzero()[0]] or ["the field"]
    nudged = (seen["block"]["position"] == seen["nudged"]["position"]).all(axis=1).argmax()
    return _QUESTIONS[decision].format(on=on[0], nudged=nudged)


def offsets(seen: Features) -> Floats:
    """On a wide field, an offset is more than an observation can hold."""
    return seen["spot"]["offset" if seen["block"]["chosen"].any() else "position"][:, :2]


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
    digits = 1 if state.options.field_size < _FINE_FIELD else None
    along, across = (round(1000 * part, digits) for part in spots.offsets[move.row].tolist())
    if spots.target == TABLE:
        return f"{doing} x = {along} mm, y = {across} mm"
    return f"{doing} {along:+} mm along and {across:+} mm across block {spots.target}"


WORDING = Wording(
    ask,
    _KEY,
    lengths=("field_size", "balance_with", "balance_without", "strain", "lean", "room"),
    implied=("stance", "nudged", "header.lead", "header.standing", "way.heading", *_FROM_POSES),
    names=lambda options: _NAMES | {"phase": [*Phase], "hold": [*_HOLDS.values()]},
    offsets=offsets,
)
PRESENTER = Presenter(describe, GUIDE, caption, colours, scenery, WORDING)
