"""Jenga in words and pictures."""

from typing import Any

from teeter.envs.arrays import Records
from teeter.envs.games.jenga import rules
from teeter.envs.games.jenga.guide import GUIDE
from teeter.envs.games.jenga.rules import State
from teeter.envs.games.jenga.tower import SLOTS, SPOTS
from teeter.envs.render.presenter import Presenter
from teeter.envs.render.wording import Wording, numbers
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


def table(blocks: Records) -> list[str]:
    """A line for each level, from the top down."""
    blocks = blocks[blocks["present"] > 0]
    has_hints = "load_offset" in (blocks.dtype.names or ())
    lines = ["level|heading|left|middle|right" + "|x,y of the centre of all above" * has_hints]
    for level in range(round(blocks["level"].max()), -1, -1):
        own = {round(b["slot"]): b for b in blocks[blocks["level"].round() == level]}
        cells = [_cell(own[slot]) if slot in own else "gap" for slot in SLOTS[::-1]]
        for block in [b for b in own.values() if has_hints and b["load"]][:1]:
            along, across = block["load_offset"]
            offset = (-across, along) if level % 2 else (along, across)
            cells.append(numbers((2000 * (block["position"] + offset)).round() / 2))
        lines.append("|".join([str(level + 1), "+" + "xy"[level % 2], *cells]))
    return lines


def _cell(block: Any) -> str:
    notes = [flag for flag in ("tried", "held", "stuck") if block[flag]]
    notes += [f"out {1000 * block['out']:+.1f}"] * bool(block["out"])
    notes += [f"age {block['tap_age']:.0f}"] * bool(block["tap_age"])
    tap = f"{block['tap']:.2f}" if block["tapped"] else "?"
    return f"{tap} at {numbers(1000 * block['position'])}" + f" ({', '.join(notes)})" * bool(notes)


def labels(state: State) -> dict[int, str]:
    places = state.tower.places.items()
    return {block: f"{level + 1}{_SLOT_NAMES[slot][0].upper()}" for block, (level, slot) in places}


_KEY = """A block is 75 x 25 x 15 mm, and a level has three slots, 25.5 mm apart. Level 1 is on \
the table. Levels head along +x and +y in turn. In a picture, 3L is the left block of level 3.
A slot reads "gap", or else the block's last tap in newtons (? if it has none) and the x,y of its \
centre. "Age" is the turns since that tap, and "out" is how far it sticks out along its heading."""
_QUESTIONS = {
    "pick": "Choose a block.",
    "commit": "The block that you hold is part of the way out. Finish the pull, or give it up.",
    "place": "Lay the block on top of the tower.",
    "touch": "The last player has let go. A fall is theirs if you wait, and yours if you touch.",
}
WORDING = Wording(
    lambda seen, decision: _QUESTIONS[decision],
    _KEY,
    lengths=("from_axis", "lean"),
    implied=("hand", "spot.slot", "spot.is_middle", "spot.offset"),
    tables={"block": table},
)
PRESENTER = Presenter(describe, GUIDE, wording=WORDING, labels=labels)
