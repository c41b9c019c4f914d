"""What a player of the domino tower sees."""

import math

import numpy as np

from teeter.envs.arrays import Bools, Floats, Ints, Records
from teeter.envs.compiled import kernel
from teeter.envs.games.domino_tower import rules
from teeter.envs.games.domino_tower.offers import SPOT_COUNT, STANCES
from teeter.envs.games.domino_tower.options import MAX_STICKS, DominoTowerOptions
from teeter.envs.games.domino_tower.pieces import (
    STICK,
    STICK_LENGTH,
    STICK_WIDTH,
    Tunnel,
    is_post,
    is_stick,
    top_two,
)
from teeter.envs.games.domino_tower.rules import Decision, State
from teeter.envs.games.domino_tower.survey import LEAST_LOAD, Forecast, reaching, survey
from teeter.envs.geometry.balance import bearing, borne, load_of, margin
from teeter.envs.geometry.footprints import all_by_eye, by_eye, from_centre
from teeter.envs.geometry.nudging import MAX_NUDGES
from teeter.envs.geometry.points import minus, times
from teeter.envs.geometry.structure import Structure
from teeter.envs.spaces.layout import (
    Choice,
    Features,
    Field,
    Hidden,
    Hint,
    Layout,
    Margin,
    Rows,
    Verb,
    copy_rows,
    row_type,
)
from teeter.envs.spaces.observer import Observer
from teeter.envs.spaces.placing_rows import (
    NUDGE_VERBS,
    SPOT_FIELDS,
    STANCE_FIELDS,
    write_pose,
    write_spots,
    write_stances,
)

# m. The margin of a stick that stands squarely on another. It stands in where none is beneath.
FULL_MARGIN = STICK_WIDTH / 2
# A stick carries another if at least this share of the other's weight reaches it.
_CARRIES = 0.05
# m. Brings a true position to about -1 to 1.
_POSITION_SCALE = 0.3

_HEADER = (
    Field("pile", "Sticks not yet placed for the first time.", 24),
    Field("nudges", "Nudges left in this turn.", MAX_NUDGES),
    Field("moved", "How many other sticks this turn has moved.", 2),
    Field("taken", "1 if the stick in hand was taken out of the structure."),
    Field("origin", "x, y and z of where its centre was.", 0.15, 3),
    Field("origin_upright", "1 if it was upright there."),
    Field("through", "1 once a tunnel is chosen."),
    Field("stance", "One-hot, once a stance is chosen.", width=len(STANCES)),
)
_STICK = (
    Field("position", "x, y and z of the centre.", 0.15, 3),
    Field("upright", "1 for a post."),
    Field("heading", "Cosine and sine of the angle from the x axis to its length.", width=2),
    Field("tilt", "x and y of the normal of its top face.", 0.05, 2),
    Field("through", "1 if it lies in a tunnel."),
    Field("depth", "How far its top is below the highest stick's.", 0.15),
    Hint("supports", "How many blocks it rests on.", 2),
    Hint("carries", "How many sticks rest directly on it.", 2),
    Hint("load", "Its mass and its share of what stands on it.", 0.1),
    Hint("load_offset", "Where that weight bears, along and across from its centre.", 0.01, 2),
    Hint("margin", "How far that point is inside the outline of what it rests on.", FULL_MARGIN),
    Hint("weakest", "The least margin among it and the sticks that carry it.", FULL_MARGIN),
    Hint("without", "The least margin of the others, were it weightless.", FULL_MARGIN),
    Field("last", "1 if it was placed last."),
    Field("moved", "1 if this turn has moved it."),
    Field("target", "1 if it is the chosen target."),
)
_STICK_VERBS = (
    Choice("on", "Build on this stick."),
    Verb("lift", "Take it out upward."),
    Verb("pull_forward", "Take it out along its heading."),
    Verb("pull_back", "Take it out against its heading."),
    *NUDGE_VERBS,
)
_STOREY = (
    Field("position", "x, y and z of the middle of its tunnel's floor.", 0.15, 3),
    Field("heading", "Cosine and sine of the angle from the x axis to its tunnel.", width=2),
    Field("top", "1 for the top storey."),
    Field("free", "1 if it is one of the top two and has no stick."),
    Field("target", "1 if it is the chosen tunnel."),
)
_STANCE = (*STANCE_FIELDS, Field("on_post", "1 if the target is upright."))
_SPOT = (
    *SPOT_FIELDS,
    Margin(
        "footing", "How far its centre would be inside the outline of its footing.", FULL_MARGIN
    ),
    Margin("weakest", "The least margin that the sticks beneath would be left with.", FULL_MARGIN),
)
_STICK_ROW, _STOREY_ROW = row_type(_STICK), row_type(_STOREY)


def layout(options: DominoTowerOptions) -> Layout:
    rows = (
        Rows("stick", options.sticks, _STICK, _STICK_VERBS),
        Rows("storey", options.storeys, _STOREY, (Choice("through", "Use this storey's tunnel."),)),
        Rows("stance", len(STANCES), _STANCE, (Choice("stance", "Hold the stick this way."),)),
        Rows("spot", SPOT_COUNT, _SPOT, (Verb("place", "Put the stick on this spot."),)),
    )
    about = "The true centre and quaternion of each stick, and then of each domino."
    shape, scale = (options.sticks + 4 * options.storeys, 7), (_POSITION_SCALE,) * 3 + (1.0,) * 4
    return Layout(Decision, _HEADER, rows, [Hidden("pose", about, shape, scale)])


def write(features: Features, state: State, seat: int) -> None:
    header, turn, structure = features.header, state.turn, state.table.structure
    header["pile"] = state.options.sticks - state.placed
    header["nudges"] = MAX_NUDGES - turn.nudges
    header["through"] = turn.storey is not None
    if turn.stance is not None:
        header["stance"][turn.stance] = 1
    if turn.origin is not None:
        header["taken"], header["origin_upright"] = 1, turn.origin.upright
        header["origin"] = all_by_eye(np.array(turn.origin.position))
    _write_storeys(features["storey"], state)
    _write_sticks(features["stick"], state)
    for stick in rules.moved_sticks(state):
        features["stick"]["moved"][stick] = 1
        header["moved"] += 1
    if state.progress.ending:
        return
    if state.progress.decision == Decision.STANCE:
        assert turn.target is not None
        shown = rules.stances(state)
        write_stances(features["stance"], STICK, STANCES, shown)
        features["stance"]["on_post"][shown] = is_post(structure)[structure.row(turn.target)]
    elif state.progress.decision == Decision.SPOT:
        _write_spots(features["spot"], state)


def hidden(state: State) -> Floats:
    options, structure = state.options, state.table.structure
    rows = structure.ids - ~is_stick(structure) * (MAX_STICKS - options.sticks)
    poses = np.zeros((options.sticks + 4 * options.storeys, 7))
    poses[rows] = structure.pose
    poses[:, :3] /= _POSITION_SCALE
    return poses.ravel()


def _write_storeys(rows: Records, state: State) -> None:
    """Only the top two, since those below can be neither used nor moved without them."""
    copy_rows(rows, state.table.structure.derived(_storey_rows, state.options))
    for storey in top_two(state.options):
        rows["free"][storey] = storey not in state.through.values()
        rows["target"][storey] = storey == state.turn.storey


def _storey_rows(structure: Structure, options: DominoTowerOptions) -> Records:
    rows = np.zeros(options.storeys, _STOREY_ROW)
    for storey in top_two(options):
        middle, heading = Tunnel.of(structure, storey)
        rows["present"][storey] = 1
        rows["position"][storey] = all_by_eye(middle)
        rows["heading"][storey] = math.cos(heading), math.sin(heading)
    rows["top"][-1] = 1
    return rows


def _write_sticks(rows: Records, state: State) -> None:
    structure = state.table.structure
    copy_rows(rows, structure.derived(_stick_rows, len(rows)))
    marked = {"through": state.through, "last": [state.last_placed], "target": [state.turn.target]}
    for name, blocks in marked.items():
        for stick in blocks:
            if stick is not None and stick in structure:
                rows[name][stick] = 1


def _stick_rows(structure: Structure, count: int) -> Records:
    """What depends on the blocks alone. It serves every decision until one of them moves."""
    rows, seen = np.zeros(count, _STICK_ROW), survey(structure)
    _write_poses(rows, structure.ids, structure.solids, is_post(structure), seen.rests_on)
    balance = seen.balance.loads, seen.balance.footings, seen.margins, seen.influence
    _write_balance(rows, structure.ids, structure.solids, *balance)
    return rows


def _write_spots(rows: Records, state: State) -> None:
    structure, spots = state.table.structure, rules.spots(state)
    write_spots(rows, structure, spots)
    _write_forecast(rows, spots.fits.nonzero()[0], survey(structure).forecast(spots, spots.fits))


@kernel
def _write_poses(rows: Records, ids: Ints, solids: Records, posts: Bools, rests_on: Bools) -> None:
    count, highest = len(rests_on), -np.inf
    for i in range(count):
        highest = max(highest, solids[i].top)
    for i in range(count):
        row, stick = rows[ids[i]], solids[i]
        row.present, row.upright, row.depth = 1, posts[i], by_eye(highest - stick.top)
        write_pose(row, stick)
        for k in range(2):
            row.tilt[k] = by_eye(stick.up[k] * STICK_LENGTH) / STICK_LENGTH
        for other in range(len(solids)):
            row.supports += rests_on[i, other]
        for other in range(count):
            row.carries += rests_on[other, i]


@kernel
def _write_balance(
    rows: Records,
    ids: Ints,
    solids: Records,
    loads: Floats,
    footings: Floats,
    margins: Floats,
    influence: Floats,
) -> None:
    for i in range(len(loads)):
        row, (x, y) = rows[ids[i]], bearing(borne(loads, i), LEAST_LOAD)
        along, across = from_centre(solids[i], x, y)
        row.load = loads[i, 0]
        row.load_offset[0], row.load_offset[1] = by_eye(along), by_eye(across)
        kilogram = load_of(1.0, solids[i].position[0], solids[i].position[1])
        weakest = without = FULL_MARGIN
        for other in range(len(loads)):
            share = reaching(influence, i, other, kilogram)
            if share[0] > _CARRIES:
                weakest = min(weakest, margins[other])
            if other != i:
                load = minus(borne(loads, other), times(share, solids[i].mass))
                without = min(without, margin(footings, other, load, LEAST_LOAD))
        row.margin, row.weakest, row.without = by_eye(margins[i]), by_eye(weakest), by_eye(without)


@kernel
def _write_forecast(rows: Records, shown: Ints, after: Forecast) -> None:
    for case, spot in enumerate(shown):
        weakest = FULL_MARGIN
        for stick in range(after.margins.shape[1]):
            if after.shares[case, stick] > _CARRIES:
                weakest = min(weakest, after.margins[case, stick])
        rows[spot].footing, rows[spot].weakest = by_eye(after.own[case]), by_eye(weakest)


OBSERVER = Observer(layout, write, hidden)
