"""The domino tower in words and pictures."""

import numpy as np

from teeter.envs.games.domino_tower import rules
from teeter.envs.games.domino_tower.guide import GUIDE
from teeter.envs.games.domino_tower.offers import STANCES, UPRIGHT
from teeter.envs.games.domino_tower.pieces import roof, walls
from teeter.envs.games.domino_tower.rules import State
from teeter.envs.render.presenter import Presenter
from teeter.envs.render.views import Colour
from teeter.envs.render.wording import Wording
from teeter.envs.spaces.layout import Features, Move

# Two shades, so that walls and roofs can be told apart.
_IVORY, _SLATE = (0.93, 0.91, 0.84), (0.27, 0.29, 0.33)
_WORDS = {
    "on": "build on stick {}",
    "lift": "lift stick {} out",
    "pull_forward": "pull stick {} out along its heading",
    "pull_back": "pull stick {} out against its heading",
}


def describe(state: State, move: Move) -> str:
    verb, row = move
    if verb in _WORDS:
        return _WORDS[verb].format(row)
    if verb == "through":
        return f"go through storey {row + 1}"
    if verb == "stance":
        turn = np.degrees(STANCES[row].turn)
        return "hold it upright" if row == UPRIGHT else f"hold it lying, turned {turn:.0f} degrees"
    if verb == "place":
        return _describe_spot(state, row)
    return f"nudge stick {row} {verb.removeprefix('nudge_')}"


def caption(state: State) -> dict[str, str]:
    pile = state.options.sticks - state.placed
    return {"sticks in the pile": str(pile)} if pile else {"phase": "moving sticks"}


def colours(state: State) -> dict[int, Colour]:
    return {
        domino: colour
        for storey in range(state.options.storeys)
        for part, colour in ((walls, _IVORY), (roof, _SLATE))
        for domino in part(storey)
    }


def _describe_spot(state: State, spot: int) -> str:
    turn = state.turn
    if state.progress.decision == rules.Decision.SPOT and not state.progress.ending:
        offsets = rules.spots(state).offsets
        if spot < len(offsets):
            along, across = offsets[spot] * 1000
            where = f"{along:+g} mm along and {across:+g} mm across"
            if turn.storey is None:
                return f"put it on stick {turn.target}, {where}"
            return f"push it through storey {turn.storey + 1}, {where}"
    return f"put it on spot {spot}"


def ask(seen: Features, decision: str) -> str:
    tunnel = f"the tunnel of storey {seen['storey']['target'].argmax() + 1}"
    on = tunnel if seen.header["through"] else f"stick {seen['stick']['target'].argmax()}"
    return {
        "take": "The pile is empty. Choose a stick to take out and place again.",
        "target": "Choose where your stick goes.",
        "stance": f"You will build on {on}. Choose how to hold your stick.",
        "spot": f"Choose where your stick's centre goes, measured from the centre of {on}.",
    }[decision]


def labels(state: State) -> dict[int, str]:
    named = {wall: f"S{n + 1}" for n in range(state.options.storeys) for wall in walls(n)}
    return named | {stick: str(stick) for stick in range(state.placed)}


_KEY = """A stick is 96 x 15 x 15 mm. "Turned" is from the heading of the stick that you build on. \
The tower is 48 mm square, about x = y = 0. Each storey is 31.5 mm high, with a tunnel that is 33 \
wide and 24 high. Storey 1 is on the table. In a picture, S5 is a wall of storey 5."""
_STANCES = ["upright", *(f"lying, turned {np.degrees(each.turn):.0f}" for each in STANCES[1:])]
WORDING = Wording(
    ask,
    _KEY,
    lengths=("origin", "weakest", "without", "footing"),
    implied=("stance", "stick.depth"),
    names=lambda options: {"stance": _STANCES, "storey": range(1, options.storeys + 1)},
)
PRESENTER = Presenter(describe, GUIDE, caption, colours, wording=WORDING, labels=labels)
