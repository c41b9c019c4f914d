"""What a Jenga player sees."""

import itertools
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teeter.envs.arrays import Floats, Ints, Records
from teeter.envs.compiled import kernel
from teeter.envs.games.jenga import rules
from teeter.envs.games.jenga.decoder import open_spots
from teeter.envs.games.jenga.options import JengaOptions
from teeter.envs.games.jenga.rules import EASE, TAP_LIMIT, Decision, State
from teeter.envs.games.jenga.tower import SPOTS, THICKNESS, Site
from teeter.envs.geometry.footprints import by_eye, to_frame
from teeter.envs.spaces.layout import Features, Field, Hidden, Hint, Layout, Rows, Verb, copy_rows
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
    Field("height", "z of its centre, as if all blocks were 15 mm thick.", 0.3),
    Hint("load", "Blocks in all higher levels.", 54),
    Hint("load_offset", "Their centre, along and across from its own.", 0.025, 2),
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
    Hint("lean", "The centre of the tower's upper half, from the same point.", 0.01, 2),
)
_TOUCH_VERBS = (
    Verb("wait", "Wait the ten seconds out."),
    Verb("touch", "Touch the tower at once."),
)
# m and N. The scales of what no player sees.
_THICKER, _FORCE = 0.0005, 2.0


def layout(options: JengaOptions) -> Layout:
    blocks = 3 * options.levels
    rows = (
        Rows("block", blocks, _BLOCK, _BLOCK_VERBS),
        Rows("hand", 1, _BLOCK, _HAND_VERBS),
        Rows("spot", len(SPOTS), _SPOT, (Verb("place", "Lay the block on this spot."),)),
        Rows("touch", 1, (), _TOUCH_VERBS),
    )
    unseen = (
        Hidden("thickness", "How much thicker each block is than 15 mm.", (blocks,), _THICKER),
        Hidden("resistance", "The force that would slide each block.", (blocks,), _FORCE),
    )
    return Layout(Decision, _HEADER, rows, unseen)


def write(features: Features, state: State, seat: int) -> None:
    header, top = features.header, state.tower.top_level
    header["levels"], header["top_blocks"] = top + 1, len(state.tower.level(top))
    header["tries"] = len(state.tried)
    header["taps_left"] = (state.options.max_taps or 0) - state.taps
    _write_blocks(features["block"], state)
    if state.progress.ending:
        return
    match state.progress.decision:
        case Decision.COMMIT:
            held = state.tried[-1]
            features["block"]["held"][held] = 1
            copy_rows(features["hand"], features["block"][held : held + 1])
        case Decision.PLACE:
            _write_spots(features["spot"], state)
        case Decision.TOUCH:
            features["touch"]["present"] = 1


def hidden(state: State) -> Floats:
    structure = state.table.structure
    values = np.zeros((2, 3 * state.options.levels))
    values[0, structure.ids] = (structure.size[:, 2] - THICKNESS) / _THICKER
    for block, force in state.table.resistance.items():
        values[1, block] = force / _FORCE
    return values.ravel()


def _write_blocks(rows: Records, state: State) -> None:
    """A pull can end the game with the block in hand, which then has a place but no row."""
    structure, tower = state.table.structure, state.tower
    places = _pairs(map(tower.places.__getitem__, structure.ids.tolist()), np.intp)
    limit = rules.lowest_forbidden(tower, state.options.top_rule)
    _write_places(rows, structure.ids, structure.pose, places, limit)
    tapped, readings = np.fromiter(state.readings, np.intp), _pairs(state.readings.values(), float)
    _write_readings(rows, tapped, readings, state.progress.turn)
    for block in state.tried:
        rows["tried"][block] = block in structure
    for block, pull in state.pulls.items():
        rows["out"][block] = pull.end * by_eye(float(pull.distance))
        rows["stuck"][block] = pull.stuck


def _pairs(pairs: Iterable[tuple[float, float]], dtype: type) -> NDArray[Any]:
    return np.fromiter(itertools.chain.from_iterable(pairs), dtype).reshape(-1, 2)


@kernel
def _write_places(rows: Records, ids: Ints, pose: Floats, places: Ints, limit: int) -> None:
    top = 0
    for i in range(len(ids)):
        top = max(top, places[i, 0])
    # For each level: its blocks and the sums of their x and y, and whether its middle is there.
    # They are padded, so that the levels under the lowest and over the highest read as empty.
    own, higher, middles = np.zeros((top + 2, 3)), np.zeros((top + 2, 3)), np.zeros(top + 2)
    for i in range(len(ids)):
        for k, part in enumerate((1.0, by_eye(pose[i, 0]), by_eye(pose[i, 1]))):
            own[places[i, 0], k] += part
        middles[places[i, 0]] += places[i, 1] == 0
    for level in range(top - 1, -1, -1):
        for k in range(3):
            higher[level, k] = higher[level + 1, k] + own[level + 1, k]
    for i in range(len(ids)):
        row, level, slot = rows[ids[i]], places[i, 0], places[i, 1]
        x, y, load = by_eye(pose[i, 0]), by_eye(pose[i, 1]), higher[level, 0]
        row.present, row.level, row.depth, row.takeable = 1, level, top - level, level < limit
        row.slot, row.is_middle, row.middle_mate = slot, slot == 0, middles[level] * (slot != 0)
        row.side_mates = own[level, 0] - middles[level] - (slot != 0)
        row.above, row.below, row.load = own[level + 1, 0], own[level - 1, 0], load
        row.position[0], row.position[1], row.height = x, y, (level + 0.5) * THICKNESS
        if load > 0:
            x, y = higher[level, 1] / load - x, higher[level, 2] / load - y
            row.load_offset[0], row.load_offset[1] = (y, -x) if level % 2 else (x, y)


@kernel
def _write_readings(rows: Records, blocks: Ints, readings: Floats, turn: int) -> None:
    for i in range(len(blocks)):
        row = rows[blocks[i]]
        if row.present:
            row.tapped, row.tap, row.tap_age = 1, readings[i, 0], turn - readings[i, 1]


def _write_spots(rows: Records, state: State) -> None:
    structure = state.table.structure
    site = Site.of(state.tower, structure)
    # By level, since true heights would cut the upper half by the blocks' hidden thicknesses.
    levels = np.array([state.tower.places[block].level for block in structure.ids.tolist()])
    upper = structure.position[levels >= np.sort(levels)[len(levels) // 2]]
    x, y, _ = (upper.sum(axis=0) / len(upper)).tolist()
    shown = open_spots(state)
    offered = np.array([(*SPOTS[spot], *site.position(*SPOTS[spot])) for spot in shown])
    _write_offered(rows, np.array(shown), offered, site.heading, x, y)


@kernel
def _write_offered(
    rows: Records, shown: Ints, offered: Floats, heading: float, upper_x: float, upper_y: float
) -> None:
    """`offered` has each spot's slot, offset and position."""
    cos, sin = math.cos(heading), math.sin(heading)
    lean = to_frame(upper_x, upper_y, cos, sin)
    for i in range(len(shown)):
        row, centre = rows[shown[i]], to_frame(offered[i, 2], offered[i, 3], cos, sin)
        row.present, row.slot, row.offset = 1, offered[i, 0], offered[i, 1]
        row.is_middle = row.slot == 0
        for k in range(2):
            row.from_axis[k], row.lean[k] = by_eye(centre[k]), by_eye(lean[k])


OBSERVER = Observer(layout, write, hidden)
