"""Agnej's rules, over an explicit state and any table."""

import itertools
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from teeter.envs.core.materials import wooden
from teeter.envs.core.progress import Progress
from teeter.envs.core.spec import Rules
from teeter.envs.games.agnej import offers
from teeter.envs.games.agnej.field import WAYS, distances_out, off_field
from teeter.envs.games.agnej.offers import PIECE, STANCES, Hold, OnBlock
from teeter.envs.games.agnej.options import AgnejOptions
from teeter.envs.games.agnej.state import CarryingTable, Decision, Outcome, Phase, State, Turn
from teeter.envs.geometry.block import TABLE, Block, BlockId, Placement
from teeter.envs.geometry.nudging import MAX_NUDGES, NUDGES, nudge_direction, open_nudges
from teeter.envs.geometry.placements import Spots, Stance
from teeter.envs.geometry.structure import Structure, Supports
from teeter.envs.physics.table import Report
from teeter.envs.spaces.layout import Move, moves_on

BLOCKS_A_TURN = 2
PURCHASES = {"buy_one": 1, "buy_two": 2}


def new_game(options: AgnejOptions, table: CarryingTable, rng: np.random.Generator) -> State:
    players, stake = options.players, options.buy_in
    progress = Progress(players, Decision.STANCE, scores=[float(-stake)] * players)
    if players > 2:
        progress.mover = int(rng.integers(players))
    return State(options, progress, table, options.blocks - stake * players, [stake] * players)


def legal_moves(state: State) -> list[Move]:
    structure, turn = state.table.structure, state.turn
    match state.progress.decision:
        case Decision.STANCE:
            return _stances(state) + _nudges(state) + _openings(state)
        case Decision.REGION:
            return moves_on("region", offered_spots(state).open)
        case Decision.SPOT:
            return _nudges(state)
        case Decision.TARGET:
            return moves_on("target", offers.open_targets(structure)) + _openings(state)
        case Decision.PUSH:
            is_open = open_nudges(structure)[:, structure.row(turn.nudged)]
            return [Move(verb) for verb in itertools.compress(NUDGES, is_open)]
        case Decision.BUY:
            most = min(state.bank, BLOCKS_A_TURN - turn.placed)
            purchases = [Move(verb) for verb, count in PURCHASES.items() if count <= most]
            return purchases + (_openings(state) or [Move("pass")])
        case Decision.VOTE:
            return [Move("agree"), Move("refuse")]
        case Decision.TAKE:
            return moves_on("take", structure.ids.tolist())
    return moves_on("carry", range(len(WAYS))) + _nudges(state)


def play(state: State, move: Move) -> None:
    progress, turn = state.progress, state.turn
    if move.verb in ("propose", "agree", "refuse"):
        _vote(state, move.verb)
        return
    turn.begun = True
    match move.verb:
        case "target":
            turn.target, progress.decision = move.row, Decision.STANCE
        case "region":
            turn.region, progress.decision = move.row, Decision.SPOT
        case "nudge":
            turn.nudged, progress.decision = move.row, Decision.PUSH
        case verb if verb in NUDGES:
            _nudge(state, verb)
        case verb if verb in PURCHASES:
            _buy(state, PURCHASES[verb])
        case "pass":
            _end_building_turn(state)
        case "take":
            turn.target, progress.decision = move.row, Decision.CARRY
        case "carry":
            _carry(state, move.row)
        case hold:
            turn.hold, turn.stance = Hold(hold), move.row
            progress.decision = Decision.REGION if turn.target == TABLE else Decision.SPOT


def place(state: State, placement: Placement) -> None:
    turn, mover, blocks = state.turn, state.progress.mover, placement.blocks
    stood = len(state.table.structure)
    state.table.set_down(dict(enumerate(blocks, start=len(state.placers))))
    state.placers += [mover] * len(blocks)
    turn.placed += len(blocks)
    if state.options.buy_in:
        state.piles[mover] -= len(blocks)
    else:
        state.bank -= len(blocks)
    if not _stands(state, state.table.wait(), stood):
        return
    if state.phase == Phase.FOUNDATIONS:
        _end_foundation_turn(state)
    elif turn.placed < BLOCKS_A_TURN and (state.supply or state.bank):
        begin_placement(state)
    else:
        _end_building_turn(state)


def offered_spots(state: State) -> Spots:
    """The regions or the spots among which the mover now chooses."""
    turn, size = state.turn, state.options.field_size
    region = None if state.progress.decision == Decision.REGION else turn.region
    choices = turn.target, STANCES[turn.stance], turn.hold, region
    return state.table.structure.derived(_spots, wooden(PIECE, state.options), size, *choices)


def standing_on(block: BlockId, supports: Supports) -> frozenset[BlockId]:
    """Every block whose weight reaches this one, wholly or in part."""
    above = defaultdict(list)
    for rider, below in supports.items():
        for support in below:
            above[support].append(rider)
    found: set[BlockId] = set()
    waiting = [block]
    while waiting:
        riders = above.pop(waiting.pop(), [])
        found.update(riders)
        waiting += riders
    return frozenset(found - {block})


def may_propose(state: State, seat: int) -> bool:
    """After a full round of build-up, each player may once propose to end it."""
    had_a_round = state.progress.turn >= 2 * state.options.players
    return state.phase == Phase.BUILD_UP and had_a_round and seat not in state.proposers


def may_nudge(state: State) -> bool:
    """A nudge is made with the block in hand, which cannot reach out from under a load."""
    if state.phase != Phase.BUILD_DOWN:
        return True
    return not any(state.turn.target in below for below in state.table.supports.values())


def begin_placement(state: State) -> None:
    """The first block goes on the one placed last, if anything fits there. The second is free."""
    turn, progress = state.turn, state.progress
    if not state.supply:
        progress.decision = Decision.BUY
    elif not turn.placed and offers.takes_a_block(state.table.structure, state.last_placed):
        turn.target, progress.decision = state.last_placed, Decision.STANCE
    else:
        turn.target, progress.decision = TABLE, Decision.TARGET


def begin_build_down(state: State) -> None:
    state.phase, state.turn = Phase.BUILD_DOWN, Turn()
    state.progress.mover, state.progress.decision = state.placers[-1], Decision.TAKE


def in_range(state: State) -> bool:
    drawn = len(state.placers) + state.bank + sum(state.piles)
    is_whole = drawn == state.options.blocks and min(state.bank, *state.piles, 0) == 0
    return is_whole and bool((state.table.structure.ids < len(state.placers)).all())


def _spots(
    structure: Structure,
    piece: Block,
    size: float,
    target: BlockId,
    stance: Stance,
    hold: Hold,
    region: int | None,
) -> Spots:
    if target != TABLE:
        return OnBlock(hold).spots(structure, piece, stance, target)
    if region is None:
        return offers.field_regions(structure, size, stance)
    return offers.on_field(size, region).spots(structure, piece, stance, TABLE)


def _stances(state: State) -> list[Move]:
    structure, turn = state.table.structure, state.turn
    if turn.target == TABLE:
        return moves_on(Hold.ONE.value, offers.field_stances(structure, state.options.field_size))
    may_double = not turn.placed and state.supply >= BLOCKS_A_TURN
    holds = Hold if may_double else [Hold.ONE]
    each = (moves_on(h.value, offers.open_stances(structure, turn.target, h)) for h in holds)
    return list(itertools.chain.from_iterable(each))


def _nudges(state: State) -> list[Move]:
    structure = state.table.structure
    if state.turn.nudges >= MAX_NUDGES or not len(structure) or not may_nudge(state):
        return []
    blocks = structure.ids[open_nudges(structure).any(axis=0)].tolist()
    if state.phase == Phase.BUILD_DOWN and state.turn.target in blocks:
        blocks.remove(state.turn.target)  # It is in hand.
    return moves_on("nudge", blocks)


def _openings(state: State) -> list[Move]:
    """What a player may do instead of starting to build."""
    if state.phase != Phase.BUILD_UP or state.turn.begun:
        return []
    allowed = {"propose": may_propose(state, state.progress.mover), "pass": state.options.buy_in}
    return [Move(verb) for verb, is_allowed in allowed.items() if is_allowed]


def _nudge(state: State, verb: str) -> None:
    table, block = state.table, state.turn.nudged
    state.turn.nudges += 1
    report = table.nudge(block, nudge_direction(table.structure, block, verb))
    if not _stands(state, report, len(table.structure)):
        return
    if state.phase == Phase.BUILD_DOWN:
        state.progress.decision = Decision.CARRY
    elif state.phase == Phase.FOUNDATIONS:
        state.progress.decision = Decision.STANCE
    else:  # What fits may have changed, so the placement starts again.
        begin_placement(state)


def _buy(state: State, count: int) -> None:
    mover = state.progress.mover
    state.bank -= count
    state.piles[mover] += count
    state.progress.scores[mover] -= count
    begin_placement(state)


def _vote(state: State, verb: str) -> None:
    """The others answer in the order of play, and one refusal gives the proposer their turn."""
    progress = state.progress
    if verb == "propose":
        state.proposers.append(progress.mover)
    if verb == "refuse":
        progress.mover = state.proposers[-1]
        begin_placement(state)
    elif state.next_seat == state.proposers[-1]:
        begin_build_down(state)
    else:
        progress.mover, progress.decision = state.next_seat, Decision.VOTE


def _carry(state: State, way: int) -> None:
    table, block, progress = state.table, state.turn.target, state.progress
    stood, load = len(table.structure), standing_on(block, table.supports)
    distance = distances_out(table.structure.only({block, *load}), state.options.field_size)[way]
    report, riders = table.carry_out(block, load, WAYS[way], float(distance))
    if report.stuck:
        _fault(state, Outcome.DROP, stood)
    elif _stands(state, report, stood):
        progress.scores[progress.mover] += 1 + len(riders)
        state.carried += 1 + len(riders)
        _next_turn(state)
        progress.decision = Decision.TAKE
        if not len(table.structure):
            winners = _leaders(state, range(progress.players))
            progress.end(Outcome.CLEARED, winners, set(range(progress.players)) - set(winners))


def _end_foundation_turn(state: State) -> None:
    _next_turn(state)
    if len(state.placers) < state.options.players:
        state.progress.decision = Decision.STANCE
    else:
        state.phase = Phase.BUILD_UP
        begin_placement(state)


def _end_building_turn(state: State) -> None:
    state.passes = 0 if state.turn.placed else state.passes + 1
    _next_turn(state)
    if state.passes == state.options.players or len(state.placers) == state.options.blocks:
        begin_build_down(state)
    else:
        begin_placement(state)


def _next_turn(state: State) -> None:
    state.progress.turn += 1
    state.progress.mover, state.turn = state.next_seat, Turn()


def _stands(state: State, report: Report, stood: int) -> bool:
    """Whether the game goes on. `stood` counts the blocks in the structure before the move."""
    foundations, size = range(state.options.players), state.options.field_size
    if report.fallen:
        _fault(state, Outcome.FALL, stood)
    elif state.phase != Phase.BUILD_DOWN and off_field(state.table.structure, foundations, size):
        _fault(state, Outcome.OFF_FIELD, stood)
    return state.progress.ending is None


def _fault(state: State, outcome: Outcome, stood: int) -> None:
    progress, culprit = state.progress, state.progress.mover
    others = progress.others(culprit)
    if state.options.buy_in:
        share, left_over = divmod(stood, len(others))
        for seat in others:
            progress.scores[seat] += share
        if state.options.remainder == "culprit":
            progress.scores[culprit] += left_over
    progress.end(outcome, _leaders(state, others), [culprit])


def _leaders(state: State, seats: Iterable[int]) -> list[int]:
    scores = {seat: state.progress.scores[seat] for seat in seats}
    return [seat for seat, score in scores.items() if score == max(scores.values())]


RULES = Rules(
    new_game,
    place,
    legal_moves,
    play,
    outcomes=tuple(Outcome),
    preliminary=(Decision.TARGET, Decision.STANCE, Decision.REGION, Decision.TAKE),
    in_range=in_range,
)
