"""What a player of the domino tower sees."""

import numpy as np

from teeter.envs.arrays import Bools, Floats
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
    sticks,
    top_two,
)
from teeter.envs.games.domino_tower.rules import Decision, State
from teeter.envs.games.domino_tower.survey import survey
from teeter.envs.geometry.footprints import by_eye, in_frame
from teeter.envs.geometry.nudging import MAX_NUDGES
from teeter.envs.spaces.layout import Features, Field, Layout, Records, Rows, Verb
from teeter.envs.spaces.observer import Observer
from teeter.envs.spaces.placing_rows import (
    NUDGE_VERBS,
    SPOT_FIELDS,
    STANCE_FIELDS,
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
    Field("supports", "How many blocks it rests on.", 2),
    Field("carries", "How many sticks rest directly on it.", 2),
    Field("load", "Its mass and its share of what stands on it.", 0.1),
    Field("load_offset", "Where that weight bears, along and across from its centre.", 0.01, 2),
    Field("margin", "How far that point is inside the outline of what it rests on.", FULL_MARGIN),
    Field("weakest", "The least margin among it and the sticks that carry it.", FULL_MARGIN),
    Field("without", "The least margin of the others, were it weightless.", FULL_MARGIN),
    Field("last", "1 if it was placed last."),
    Field("moved", "1 if this turn has moved it."),
    Field("target", "1 if it is the chosen target."),
)
_STICK_VERBS = (
    Verb("on", "Build on this stick."),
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
    Field("footing", "How far its centre would be inside the outline of its footing.", FULL_MARGIN),
    Field("weakest", "The least margin that the sticks beneath would be left with.", FULL_MARGIN),
)


def layout(options: DominoTowerOptions) -> Layout:
    rows = (
        Rows("stick", options.sticks, _STICK, _STICK_VERBS),
        Rows("storey", options.storeys, _STOREY, (Verb("through", "Use this storey's tunnel."),)),
        Rows("stance", len(STANCES), _STANCE, (Verb("stance", "Hold the stick this way."),)),
        Rows("spot", SPOT_COUNT, _SPOT, (Verb("place", "Put the stick on this spot."),)),
    )
    return Layout(Decision, _HEADER, rows, hidden=7 * (options.sticks + 4 * options.storeys))


def write(features: Features, state: State, seat: int) -> None:
    header, turn, structure = features.header, state.turn, state.table.structure
    header["pile"] = state.options.sticks - state.placed
    header["nudges"] = MAX_NUDGES - turn.nudges
    header["through"] = turn.storey is not None
    if turn.stance is not None:
        header["stance"][turn.stance] = 1
    if turn.origin is not None:
        header["taken"], header["origin_upright"] = 1, turn.origin.upright
        header["origin"] = by_eye(turn.origin.position)
    _write_storeys(features["storey"], state)
    if sticks(structure):
        _write_sticks(features["stick"], state)
        header["moved"] = features["stick"]["moved"].sum()
    if state.progress.ending:
        return
    if state.progress.decision == Decision.STANCE:
        assert turn.target is not None
        shown = rules.offers(state).open_stances(structure, STICK, turn.target)
        write_stances(features["stance"], STICK, STANCES, shown)
        features["stance"]["on_post"][shown] = is_post(structure)[structure.row(turn.target)]
    elif state.progress.decision == Decision.SPOT:
        _write_spots(features["spot"], state)


def hidden(state: State) -> Floats:
    """The true pose of each stick, and then of each domino."""
    options, structure = state.options, state.table.structure
    rows = structure.ids - ~is_stick(structure) * (MAX_STICKS - options.sticks)
    poses = np.zeros((options.sticks + 4 * options.storeys, 7))
    poses[rows] = structure.pose
    poses[:, :3] /= _POSITION_SCALE
    return poses.ravel()


def _write_storeys(rows: Records, state: State) -> None:
    """Only the top two, since those below can be neither used nor moved without them."""
    for storey in top_two(state.options):
        middle, heading = Tunnel.of(state.table.structure, storey)
        rows["present"][storey] = 1
        rows["position"][storey] = by_eye(middle)
        rows["heading"][storey] = np.cos(heading), np.sin(heading)
        rows["top"][storey] = storey == state.options.storeys - 1
        rows["free"][storey] = storey not in state.through.values()
        rows["target"][storey] = storey == state.turn.storey


def _write_sticks(rows: Records, state: State) -> None:
    structure, turn = state.table.structure, state.turn
    ids, seen = sticks(structure), survey(structure)
    count, balance, passed = len(ids), seen.balance, seen.weights_passed
    margins = balance.margins
    position, heading = structure.position[:count], structure.heading[:count]
    moved = rules.moved_sticks(state)
    others = ~np.eye(count, dtype=bool)
    columns = {
        "present": 1,
        "position": by_eye(position),
        "upright": is_post(structure)[:count],
        "heading": np.column_stack([np.cos(heading), np.sin(heading)]),
        "tilt": by_eye(structure.up[:count, :2] * STICK_LENGTH) / STICK_LENGTH,
        "through": [stick in state.through for stick in ids],
        "depth": by_eye(structure.top[:count].max() - structure.top[:count]),
        "supports": seen.rests_on.sum(axis=1),
        "carries": seen.rests_on.sum(axis=0)[:count],
        "load": balance.loads[:, 0],
        "load_offset": by_eye(in_frame(balance.centres - position[:, :2], heading)),
        "margin": by_eye(margins),
        "weakest": _least(margins[None], passed[..., 0] > _CARRIES),
        "without": _least(balance.margins_with(-STICK.mass * passed), others),
        "last": [stick == state.last_placed for stick in ids],
        "moved": [stick in moved for stick in ids],
        "target": [stick == turn.target for stick in ids],
    }
    for name, values in columns.items():
        rows[name][ids] = values


def _write_spots(rows: Records, state: State) -> None:
    structure, spots = state.table.structure, rules.spots(state)
    write_spots(rows, structure, spots)
    shown, after = np.flatnonzero(spots.fits), survey(structure).forecast(spots, spots.fits)
    rows["footing"][shown] = by_eye(after.own)
    rows["weakest"][shown] = _least(after.margins, after.shares > _CARRIES)


def _least(margins: Floats, counted: Bools) -> Floats:
    return by_eye(np.where(counted, margins, FULL_MARGIN).min(axis=1, initial=FULL_MARGIN))


OBSERVER = Observer(layout, write, hidden)
