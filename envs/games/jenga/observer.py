"""What a Jenga player sees."""

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.games.jenga import rules
from teeter.envs.games.jenga.decoder import open_spots
from teeter.envs.games.jenga.options import JengaOptions
from teeter.envs.games.jenga.rules import EASE, TAP_LIMIT, Decision, State
from teeter.envs.games.jenga.tower import SPOTS, THICKNESS, Site
from teeter.envs.geometry.footprints import by_eye, in_frame
from teeter.envs.spaces.layout import Features, Field, Layout, Records, Rows, Verb
from teeter.envs.spaces.observer import Observer

_HEADER = (
    Field("levels", "Levels in the tower.", 18),
    Field("top_blocks", "Blocks in the topmost level.", 3),
    Field("tries", "Blocks tried in this turn.", 3),
    Field("taps_left", "Taps left in this turn, where they are counted.", 10),
)
_BLOCK = (
    Field("level", "Its level, from 0 at the table.", 18),
    Field("depth", "How many levels are above it.", 18),
    Field("slot", "-1, 0 or 1, toward the left of its plus end."),
    Field("is_middle", "1 in the middle slot."),
    Field("middle_mate", "1 if another block holds its level's middle slot."),
    Field("side_mates", "How many other blocks hold its level's side slots.", 2),
    Field("above", "Blocks in the level above.", 3),
    Field("below", "Blocks in the level below.", 3),
    Field("position", "x and y of its centre.", 0.04, 2),
    Field("height", "z of its centre.", 0.3),
    Field("load", "Blocks in all higher levels.", 54),
    Field("load_offset", "Their centre, along and across from its own.", 0.025, 2),
    Field("tapped", "1 if it has a reading."),
    Field("tap", "Its last reading: the force that would slide it.", TAP_LIMIT),
    Field("tap_age", "Turns since that reading.", 10),
    Field("takeable", "1 if the top rule lets it be taken."),
    Field("tried", "1 if it was tried in this turn."),
    Field("held", "1 if the hand has eased it out and still holds it."),
    Field("out", "How far it sticks out toward its plus end.", EASE),
    Field("stuck", "1 if it stuck there."),
)
_BLOCK_VERBS = (
    Verb("tap", "Tap the block."),
    Verb("ease_minus", "Ease it out toward its minus end: -x on even levels, -y on odd ones."),
    Verb("ease_plus", "Ease it out toward its plus end."),
)
_HAND_VERBS = (
    Verb("finish", "Pull the held block right out."),
    Verb("push_back", "Push it back."),
    Verb("leave", "Leave it where it is."),
)
_SPOT = (
    Field("slot", "-1, 0 or 1."),
    Field("is_middle", "1 for the middle slot."),
    Field("offset", "How far along its own length the block would be moved.", 0.004),
    Field("from_axis", "Its centre, along and across from where the tower was built.", 0.025, 2),
    Field("lean", "The centre of the tower's upper half, from the same point.", 0.01, 2),
)
_TOUCH_VERBS = (
    Verb("wait", "Wait the ten seconds out."),
    Verb("touch", "Touch the tower at once."),
)


def layout(options: JengaOptions) -> Layout:
    blocks = 3 * options.levels
    rows = (
        Rows("block", blocks, _BLOCK, _BLOCK_VERBS),
        Rows("hand", 1, _BLOCK, _HAND_VERBS),
        Rows("spot", len(SPOTS), _SPOT, (Verb("place", "Lay the block on this spot."),)),
        Rows("touch", 1, (), _TOUCH_VERBS),
    )
    return Layout(Decision, _HEADER, rows, hidden=2 * blocks)


def write(features: Features, state: State, seat: int) -> None:
    tower, header = state.tower, features.header
    header["levels"] = tower.top_level + 1
    header["top_blocks"] = len(tower.level(tower.top_level))
    header["tries"] = len(state.tried)
    header["taps_left"] = (state.options.max_taps or 0) - state.taps
    _write_blocks(features["block"], state)
    if state.progress.ending:
        return
    match state.progress.decision:
        case Decision.COMMIT:
            features["block"]["held"][state.tried[-1]] = 1
            features["hand"][0] = features["block"][state.tried[-1]]
        case Decision.PLACE:
            _write_spots(features["spot"], state)
        case Decision.TOUCH:
            features["touch"]["present"] = 1


def hidden(state: State) -> Floats:
    """Each block's thickness over the nominal, in half millimetres, and resistance in 2 N."""
    structure = state.table.structure
    values = np.zeros((2, 3 * state.options.levels))
    values[0, structure.ids] = (structure.size[:, 2] - THICKNESS) / 0.0005
    for block, force in state.table.resistance.items():
        values[1, block] = force / 2
    return values.ravel()


def _write_blocks(rows: Records, state: State) -> None:
    structure, tower = state.table.structure, state.tower
    ids = structure.ids
    level, slot = np.array([tower.places[block] for block in ids.tolist()]).T
    seen = by_eye(structure.position)
    # Padded, so that the levels under the lowest and over the highest read as empty.
    filled = np.zeros((level.max() + 2, 3))
    filled[level, slot + 1] = 1
    counts = filled.sum(axis=1)
    totals = np.column_stack(
        [counts, *(np.bincount(level, seen[:, k], len(counts)) for k in (0, 1))]
    )
    higher = np.cumsum(totals[::-1], axis=0)[::-1][level + 1]
    load = higher[:, :1]
    offset = np.where(load > 0, higher[:, 1:] / np.maximum(load, 1) - seen[:, :2], 0)
    columns = {
        "present": 1,
        "level": level,
        "depth": level.max() - level,
        "slot": slot,
        "is_middle": slot == 0,
        "middle_mate": filled[level, 1] * (slot != 0),
        "side_mates": filled[level, 0] + filled[level, 2] - (slot != 0),
        "above": counts[level + 1],
        "below": counts[level - 1],
        "position": seen[:, :2],
        "height": seen[:, 2],
        "load": load[:, 0],
        "load_offset": in_frame(offset, level % 2 * np.pi / 2),
    }
    for name, values in columns.items():
        rows[name][ids] = values
    if tapped := [block for block in state.readings if block in structure]:
        force, turn = np.array([state.readings[block] for block in tapped]).T
        rows["tapped"][tapped], rows["tap"][tapped] = 1, force
        rows["tap_age"][tapped] = state.progress.turn - turn
    rows["takeable"][rules.takeable(tower, state.options.top_rule)] = 1
    rows["takeable"] *= rows["present"]  # A pull can end the game with the block in hand.
    rows["tried"][[block for block in state.tried if block in structure]] = 1
    for block, pull in state.pulls.items():
        rows["out"][block] = pull.end * by_eye(np.array(pull.distance))
        rows["stuck"][block] = pull.stuck


def _write_spots(rows: Records, state: State) -> None:
    structure = state.table.structure
    site, shown = Site.of(state.tower, structure), open_spots(state)
    upper = structure.position[structure.position[:, 2] >= np.median(structure.position[:, 2])]
    slot, offset = np.array(SPOTS)[shown].T
    centres = np.array([site.position(*SPOTS[row])[:2] for row in shown])
    rows["present"][shown] = 1
    rows["slot"][shown], rows["is_middle"][shown], rows["offset"][shown] = slot, slot == 0, offset
    rows["from_axis"][shown] = by_eye(in_frame(centres, site.heading))
    rows["lean"][shown] = by_eye(in_frame(upper[:, :2].mean(axis=0), site.heading))


OBSERVER = Observer(layout, write, hidden)
