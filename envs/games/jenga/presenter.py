"""Jenga in words and pictures."""

from teeter.envs.games.jenga import rules
from teeter.envs.games.jenga.guide import GUIDE
from teeter.envs.games.jenga.rules import State
from teeter.envs.games.jenga.tower import SLOTS, SPOTS, Place
from teeter.envs.render.presenter import Presenter
from teeter.envs.spaces.layout import Move

_SLOT_NAMES = {-1: "right", 0: "middle", 1: "left"}
_WORDS = {
    "finish": "finish the pull",
    "push_back": "push the block back",
    "leave": "leave the block where it is",
    "wait": "wait out the ten seconds",
    "touch": "touch the tower at once",
}


def describe(state: State, move: Move) -> str:
    if move.verb == "place":
        slot, offset = SPOTS[move.row]
        shift = f", {offset * 1000:+.0f} mm along" if offset else ""
        return f"lay it in the {_SLOT_NAMES[slot]} slot{shift}"
    if move.verb in _WORDS:
        return _WORDS[move.verb]
    place = state.tower.places.get(move.row)
    if place is None:
        return f"{move.verb.partition('_')[0]} the block in hand"
    block = f"the {_SLOT_NAMES[place.slot]} block of level {place.level + 1}"
    if move.verb == "tap":
        return f"tap {block}"
    sign = "+" if rules.ENDS[move.verb] > 0 else "-"
    return f"ease {block} toward {sign}{'xy'[place.level % 2]}"


def diagram(state: State) -> str:
    """Each level's blocks by id, left to right, with their last readings in newtons."""
    blocks = {place: block for block, place in state.tower.places.items()}

    def cell(place: Place) -> str:
        if place not in blocks:
            return f"{'.':^10}"
        block = blocks[place]
        reading = f"{state.readings[block].force:.2f}" if block in state.readings else ""
        return f"[{block:2} {reading:4}{'>' if block in state.pulls else ' '}]"

    return "\n".join(
        f"{level + 1:2} {'xy'[level % 2]} {''.join(cell(Place(level, s)) for s in SLOTS[::-1])}"
        for level in range(state.tower.top_level, -1, -1)
    )


PRESENTER = Presenter(describe, diagram, GUIDE)
