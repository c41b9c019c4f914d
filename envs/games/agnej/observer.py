"""What an Agnej player sees."""

import math

import numpy as np

from teeter.envs.arrays import Bools, Floats, Ints, Records
from teeter.envs.compiled import kernel
from teeter.envs.games.agnej import offers, rules
from teeter.envs.games.agnej.field import WAYS, WIDTH, distances_out
from teeter.envs.games.agnej.offers import PIECE, SPOTS, STANCES, Hold
from teeter.envs.games.agnej.options import EARTH, AgnejOptions
from teeter.envs.games.agnej.state import Decision, Phase, State
from teeter.envs.games.agnej.survey import (
    AMPLE,
    Survey,
    in_the_way,
    least_margin,
    least_margin_under,
    riders_of,
    set_on,
    survey_of,
)
from teeter.envs.geometry.balance import LEAST_MASS, bearing, borne, load_of, margin
from teeter.envs.geometry.block import TABLE
from teeter.envs.geometry.contacts import contacts
from teeter.envs.geometry.footprints import by_eye, inside, to_frame
from teeter.envs.geometry.loads import Joints, joints_of
from teeter.envs.geometry.nudging import MAX_NUDGES
from teeter.envs.geometry.placements import half_extents
from teeter.envs.geometry.points import plus, times
from teeter.envs.geometry.structure import Structure, Supports
from teeter.envs.spaces.layout import (
    MAX_PLAYERS,
    Choice,
    Features,
    Field,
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
    BLOCK_FIELDS,
    NUDGE_VERBS,
    SPOT_BALANCE,
    SPOT_FIELDS,
    STANCE_FIELDS,
    write_blocks,
    write_spots,
    write_stances,
)

_SEATS = "for each seat, starting with the observer's"
_HEADER = (
    Field("phase", "One-hot: foundations, build-up, build-down.", width=len(Phase)),
    Field("direction", "1 clockwise, when the next seat moves next, and otherwise -1."),
    Field("gravity", "The option of that name.", EARTH),
    Field("field_size", "The side of the field.", 0.3),
    Field("buy_in", "The points that each player paid at the start.", 20),
    Field("bank", "Blocks in the common pile or, under buy-in, in the bank.", 54),
    Field("piles", f"Blocks in its own pile, {_SEATS}.", 20, MAX_PLAYERS),
    Field("standing", "Blocks on the field.", 54),
    Field("lead", "The observer's score less the best of the others.", 10),
    Field("placed_last", f"1 if it placed the last block, {_SEATS}.", width=MAX_PLAYERS),
    Field("may_propose", f"1 if it may still propose a vote, {_SEATS}.", width=MAX_PLAYERS),
    Field("passes", "Passes in a row.", 4),
    Field("placed", "Blocks placed in this turn.", 2),
    Field("nudges_left", "Nudges left in this turn.", MAX_NUDGES),
    Field("hold", "Once chosen, one-hot: one, stacked, pair left, pair right.", width=len(Hold)),
    Field("extent", "Once its stance is chosen, the piece's length, width and height.", 0.075, 3),
)
_BLOCK = (
    *BLOCK_FIELDS,
    Hint("riders", "How many blocks stand on it, directly or not.", 10),
    Hint("shared", "How many of those also rest on a block that would stay behind.", 2),
    Hint("beneath", "How many blocks are in the column under it, down to a bridge.", 10),
    Hint("tips_at", "The tilt at which its riders would start to tip, in radians.", 0.2),
    Hint("balance_with", "The least margin from it down, with one more block on its top.", AMPLE),
    Hint("balance_without", "The least margin under it, with it and its riders gone.", AMPLE),
    Field("is_last", "1 for the block that was placed last."),
    Field("chosen", "1 for the block that is being built on, or removed."),
    Hint("under_target", "1 for the block being built on, and for the column under it."),
    Hint("strain", "Under the target: its own margin, with one more block on the target.", AMPLE),
    Hint("lean", "Where that weight would bear, along and across from its support.", 0.02, 2),
)
_BLOCK_VERBS = (
    Choice("target", "Build on this block."),
    Choice("take", "Name this block for removal."),
    Verb("nudge", "Nudge this block."),
)
_STANCE_VERBS = (
    Choice(Hold.ONE.value, "Put one block down in this stance."),
    Choice(Hold.STACKED.value, "Put two down together, the second on the first."),
    Choice(Hold.PAIR_LEFT.value, "Put two down side by side, the second to the left."),
    Choice(Hold.PAIR_RIGHT.value, "Put two down side by side, the second to the right."),
)
_SPOT = (
    *SPOT_FIELDS,
    Margin("balance", SPOT_BALANCE, AMPLE),
    Field("room", "On the field: how far its centre is from the nearest block.", 0.1),
)
_SPOT_VERBS = (
    Choice("region", "Set the foundation in this part of the field."),
    Verb("place", "Let go on this spot."),
)
_WAY = (
    Field("heading", "Cosine and sine of its angle from the x axis.", width=2),
    Field("distance", "How far the load must go to be off the field.", 0.2),
    Hint("in_the_way", "Blocks that stand in the load's lane and reach its height.", 2),
)
_CHOICE_VERBS = (
    Verb("propose", "Propose to end the build-up."),
    Choice("agree", "Vote to end it."),
    Choice("refuse", "Vote to go on."),
    Verb("pass", "Under buy-in, end the turn without placing or buying more."),
    Choice("buy_one", "Buy a block from the bank, for a point."),
    Choice("buy_two", "Buy two."),
)
_RECORD = row_type(_BLOCK)
_PHASES, _HOLDS = tuple(Phase), tuple(Hold)


def layout(options: AgnejOptions) -> Layout:
    rows = (
        Rows("block", options.blocks, _BLOCK, _BLOCK_VERBS),
        Rows("stance", len(STANCES), STANCE_FIELDS, _STANCE_VERBS),
        Rows("spot", SPOTS, _SPOT, _SPOT_VERBS),
        Rows("nudged", 1, _BLOCK, NUDGE_VERBS),
        Rows("way", len(WAYS), _WAY, (Verb("carry", "Carry the block off this way."),)),
        Rows("choice", 1, (), _CHOICE_VERBS),
    )
    return Layout(Decision, _HEADER, rows)


def write(features: Features, state: State, seat: int) -> None:
    structure, turn = state.table.structure, state.turn
    _write_header(features.header, state, seat)
    survey, rows = structure.derived(_survey, state.table.supports, state.options.blocks)
    copy_rows(features["block"], rows)
    features["choice"]["present"] = 1
    if state.last_placed in structure:
        features["block"]["is_last"][state.last_placed] = 1
    if state.progress.is_decided:
        return
    if turn.target != TABLE:
        features["block"]["chosen"][turn.target] = 1
        if state.phase == Phase.BUILD_UP:
            row = structure.row(turn.target)
            _write_column(features["block"], structure.ids, structure.solids, survey, row)
    match state.progress.decision:
        case Decision.STANCE:
            write_stances(features["stance"], PIECE, STANCES, range(len(STANCES)))
        case Decision.REGION | Decision.SPOT:
            features.header["hold"][_HOLDS.index(turn.hold)] = 1
            features.header["extent"] = 2 * half_extents(PIECE, STANCES[turn.stance].posture)
            write_stances(features["stance"], PIECE, STANCES, [turn.stance])  # It keeps its row.
            _write_spots(features["spot"], state, survey)
        case Decision.PUSH:
            copy_rows(features["nudged"], features["block"][turn.nudged : turn.nudged + 1])
        case Decision.CARRY:
            row = structure.row(turn.target)
            party = survey.carries[row]
            distances = distances_out(structure.where(party), state.options.field_size)
            _write_ways(features["way"], structure.solids, party, row, distances)


def _write_header(header: Records, state: State, seat: int) -> None:
    options = state.options
    seats = [(seat + step) % options.players for step in range(options.players)]
    header["phase"][_PHASES.index(state.phase)] = 1
    header["direction"] = 1 if options.direction == "clockwise" else -1
    header["gravity"], header["field_size"] = options.gravity, options.field_size
    header["buy_in"], header["bank"] = options.buy_in, state.bank
    header["piles"][: len(seats)] = [state.piles[other] for other in seats]
    header["standing"] = len(state.table.structure)
    header["lead"] = state.progress.lead(seat)
    header["placed_last"][: len(seats)] = [other in state.placers[-1:] for other in seats]
    header["may_propose"][: len(seats)] = [rules.may_propose(state, other) for other in seats]
    header["passes"], header["placed"] = state.passes, state.turn.placed
    header["nudges_left"] = MAX_NUDGES - state.turn.nudges


def _survey(structure: Structure, supports: Supports, blocks: int) -> tuple[Survey, Records]:
    """What depends on the blocks alone. It serves every decision until one of them moves."""
    joints, rows = joints_of(structure, supports), np.zeros(blocks, _RECORD)
    survey = survey_of(structure.solids, joints)
    write_blocks(rows, structure, joints, survey.loads)
    _write_survey(rows, structure.ids, structure.solids, joints, survey)
    return survey, rows


def _write_spots(rows: Records, state: State, survey: Survey) -> None:
    structure, turn, spots = state.table.structure, state.turn, rules.offered_spots(state)
    write_spots(rows, structure, spots)
    if turn.target == TABLE:
        _write_room(rows, structure.solids, spots.position, state.options.field_size)
        return
    # The blocks that touch the structure. A stacked one only adds its weight to the first.
    centres, rests_on = spots.position[None], spots.rests_on[None]
    if turn.hold in (Hold.PAIR_LEFT, Hold.PAIR_RIGHT):
        beside = spots.position + offers.partner_offset(spots, turn.hold)
        under = contacts(structure, beside, spots.heading, spots.half)[0]
        centres, rests_on = np.array([spots.position, beside]), np.array([spots.rests_on, under])
    length, width, _ = spots.half.tolist()
    lie = math.cos(spots.heading), math.sin(spots.heading), length, width
    mass = spots.piece.mass * (2 if turn.hold == Hold.STACKED else 1)
    _write_balance(rows, structure.solids, survey, centres, rests_on, lie, mass)


@kernel
def _write_survey(
    rows: Records, ids: Ints, solids: Records, joints: Joints, survey: Survey
) -> None:
    riders, shared, tilts = riders_of(solids, joints, survey)
    for i, block in enumerate(solids):
        row = rows[ids[i]]
        row.riders, row.shared, row.beneath = riders[i], shared[i], survey.beneath[i]
        row.tips_at = np.rint(tilts[i] * 100) / 100
        one_more = load_of(block.mass, block.position[0], block.position[1])
        row.balance_with, without = by_eye(least_margin(survey, i, one_more)), AMPLE
        if survey.beneath[i]:
            without = least_margin(survey, survey.support[i], times(borne(survey.loads, i), -1.0))
        row.balance_without = by_eye(without)


@kernel
def _write_column(rows: Records, ids: Ints, solids: Records, survey: Survey, target: int) -> None:
    """The target and the column under it, with one more block centred on the target."""
    x, y = solids[target].position[0], solids[target].position[1]
    i, one_more = target, load_of(solids[target].mass, x, y)
    for _ in range(survey.beneath[target] + 1):
        row, load = rows[ids[i]], plus(borne(survey.loads, i), one_more)
        x, y = bearing(load, LEAST_MASS)
        x, y = x - survey.middles[i, 0], y - survey.middles[i, 1]
        along, across = to_frame(x, y, solids[i].cos, solids[i].sin)
        row.under_target, row.strain = 1, by_eye(margin(survey.footings, i, load, LEAST_MASS))
        row.lean[0], row.lean[1] = by_eye(along), by_eye(across)
        i = survey.support[i]


@kernel
def _write_room(rows: Records, solids: Records, position: Floats, field_size: float) -> None:
    for spot, row in enumerate(rows):
        if row.present:
            room = field_size
            for block in solids:
                room = min(room, -inside(block, position[spot, 0], position[spot, 1]))
            row.room = by_eye(room)


@kernel
def _write_balance(
    rows: Records,
    solids: Records,
    survey: Survey,
    centres: Floats,
    rests_on: Bools,
    lie: tuple[float, float, float, float],
    mass: float,
) -> None:
    """`centres` and `rests_on` are by piece and spot. `lie` is the rest of a piece's footprint."""
    for spot, row in enumerate(rows):
        if row.present:
            added, least = np.zeros((len(solids), 3)), AMPLE
            for k in range(len(centres)):
                piece = centres[k, spot, 0], centres[k, spot, 1], lie[0], lie[1], lie[2], lie[3]
                least = min(least, set_on(piece, mass, solids, rests_on[k, spot], added))
            row.balance = by_eye(min(least, least_margin_under(survey, added)))


@kernel
def _write_ways(
    rows: Records, solids: Records, party: Bools, taken: int, distances: Floats
) -> None:
    for way, row in enumerate(rows):
        row.present, row.heading[0], row.heading[1] = 1, WAYS[way, 0], WAYS[way, 1]
        row.distance = by_eye(distances[way])
        row.in_the_way = in_the_way(solids, party, taken, way, WIDTH)


OBSERVER = Observer(layout, write)
