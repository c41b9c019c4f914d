"""Jenga's rules, over an explicit state and any table."""

import itertools
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from teeter.envs.core.progress import Progress
from teeter.envs.core.spec import Rules
from teeter.envs.games.jenga.options import JengaOptions
from teeter.envs.games.jenga.tower import LENGTH, Place, Site, Tower, direction
from teeter.envs.geometry.block import Block, BlockId, Placement
from teeter.envs.physics.table import Report, Table
from teeter.envs.spaces.layout import Move, moves_on

# m. Easing takes a block a quarter of the way out, and a pull takes it just clear.
EASE, CLEAR = LENGTH / 4, LENGTH + 0.005
# The last of these many blocks in a turn must be finished. With no limit, a player could shift the
# tower with every block in it before taking one.
TRIES = 3
# N. A tap is gentle, so it cannot tell tight from tighter.
TAP_LIMIT = 0.4
# A reading is off by this share of the force, and by this much more (N).
TAP_NOISE, TAP_FLOOR = 0.05, 0.005
ENDS = {"ease_minus": -1, "ease_plus": 1}


class Decision(StrEnum):
    PICK = "pick"  # Tap a block, or ease one out.
    COMMIT = "commit"  # Finish the pull, push the block back or leave it.
    PLACE = "place"
    TOUCH = "touch"  # Wait the ten seconds out, or touch at once.


class Outcome(StrEnum):
    FALL = "fall"
    NO_MOVE = "no_move"


class Reading(NamedTuple):
    force: float
    turn: int


class Pull(NamedTuple):
    """How far out a block is, and toward which end."""

    end: int
    distance: float
    stuck: bool = False


@dataclass
class State:
    options: JengaOptions
    progress: Progress
    table: Table
    rng: np.random.Generator
    tower: Tower
    readings: dict[BlockId, Reading] = field(default_factory=dict)
    taps: int = 0  # In this turn.
    tried: list[BlockId] = field(default_factory=list)  # In this turn. The last is the one held.
    pulls: dict[BlockId, Pull] = field(default_factory=dict)  # Blocks that stick out.
    in_hand: Block | None = None
    last_to_place: int | None = None  # The seat that last completed a turn.


def new_game(options: JengaOptions, table: Table, rng: np.random.Generator) -> State:
    progress = Progress(options.players, Decision.PICK)
    state = State(options, progress, table, rng, Tower.full(options.levels))
    begin_turn(state)
    return state


def lowest_forbidden(tower: Tower, top_rule: str) -> int:
    """The lowest level from which no block may be pulled."""
    return tower.highest_complete_level if top_rule == "official" else tower.top_level


def takeable(tower: Tower, top_rule: str) -> list[BlockId]:
    """The blocks that a player may pull."""
    limit = lowest_forbidden(tower, top_rule)
    return [block for block, (level, _) in tower.places.items() if level < limit]


def untried(state: State) -> list[BlockId]:
    return [b for b in takeable(state.tower, state.options.top_rule) if b not in state.tried]


def may_leave(state: State) -> bool:
    """Whether the held block may stay where it is, since pushing it back would drag others along.

    The hand can feel that.
    """
    block = state.tried[-1]
    return state.pulls[block].stuck or any(block in s for s in state.table.supports.values())


def may_give_up(state: State) -> bool:
    """Whether another block may be tried in place of the one that is held."""
    return len(state.tried) < TRIES and bool(untried(state))


def legal_moves(state: State) -> list[Move]:
    match state.progress.decision:
        case Decision.PICK:
            may_tap, blocks = state.taps < (state.options.max_taps or 0), untried(state)
            moves = moves_on("tap", state.tower.places) if may_tap else []
            for verb, end in ENDS.items():
                other_way = {block for block, pull in state.pulls.items() if pull.end != end}
                moves += moves_on(verb, itertools.filterfalse(other_way.__contains__, blocks))
            return moves
        case Decision.COMMIT if may_give_up(state):
            return [Move("finish"), Move("push_back"), *[Move("leave")] * may_leave(state)]
        case Decision.COMMIT:
            return [Move("finish")]
        case Decision.TOUCH:
            return [Move("wait"), Move("touch")]
    return []


def play(state: State, move: Move) -> None:
    match move.verb:
        case "tap":
            state.taps += 1
            _tap(state, [move.row])
        case "ease_minus" | "ease_plus":
            _ease(state, move.row, ENDS[move.verb])
        case "finish":
            _finish(state)
        case "push_back":
            _push_back(state)
        case "leave":
            _let_go(state)
        case "wait":
            state.progress.mover = state.progress.next_seat(-1)
            _wait_out(state)
        case "touch":
            _touch(state)


def place(state: State, placement: Placement) -> None:
    block, tower, [aim] = state.tried[-1], state.tower, placement.blocks
    slot = Site.of(tower, state.table.structure).slot_of(aim)
    state.table.set_down({block: aim}, keep_clear(state, slot))
    tower.places[block], state.in_hand = Place(tower.open_level, slot), None
    if state.options.early_touch:
        state.progress.mover, state.progress.decision = state.progress.next_seat(), Decision.TOUCH
    else:
        _wait_out(state)


def keep_clear(state: State, slot: int) -> list[Block]:
    """The second side block of a level must leave room for the middle one."""
    second_side = sorted(state.tower.free_slots) == sorted([0, slot])
    return [Site.of(state.tower, state.table.structure).room_for_middle()] if second_side else []


def begin_turn(state: State) -> None:
    state.progress.decision = Decision.PICK
    state.taps, state.tried = 0, []
    if not untried(state):
        _lose(state, Outcome.NO_MOVE)
    elif state.options.max_taps is None:
        _tap(state, list(state.tower.places))


def in_range(state: State) -> bool:
    blocks, places = range(3 * state.options.levels), state.tower.places
    named = {*state.table.structure.ids.tolist(), *places, *state.readings}
    return named.issubset(blocks) and all(level in blocks for level, _ in places.values())


def _tap(state: State, blocks: list[BlockId]) -> None:
    resistance, turn = state.table.resistance, state.progress.turn
    force = np.array([resistance[block] for block in blocks])
    share, floor = state.rng.normal(size=(2, len(blocks)))
    felt = (force * (1 + TAP_NOISE * share) + TAP_FLOOR * floor).clip(0, TAP_LIMIT)
    for block, reading in zip(blocks, felt.tolist(), strict=True):
        state.readings[block] = Reading(reading, turn)


def _ease(state: State, block: BlockId, end: int) -> None:
    state.tried.append(block)
    state.progress.decision = Decision.COMMIT
    if block not in state.pulls:  # A block that was left cannot be eased further.
        report = state.table.slide(block, end * direction(state.table.structure, block), EASE)
        state.pulls[block] = Pull(end, report.travelled, report.stuck)
        _stands(state, report)


def _finish(state: State) -> None:
    block, table = state.tried[-1], state.table
    pull, taken = state.pulls.pop(block), table.structure.block(block)
    outward = pull.end * direction(table.structure, block)
    if _stands(state, table.pull_out(block, outward, CLEAR - pull.distance)):
        del state.tower.places[block]
        state.in_hand = taken
        state.progress.decision = Decision.PLACE


def _push_back(state: State) -> None:
    block, table = state.tried[-1], state.table
    pull = state.pulls.pop(block)
    inward = -pull.end * direction(table.structure, block)
    if _stands(state, table.slide(block, inward, pull.distance, gently=False)):
        _let_go(state)


def _let_go(state: State) -> None:
    if _stands(state, state.table.wait()):
        state.progress.decision = Decision.PICK


def _wait_out(state: State) -> None:
    if _stands(state, state.table.wait()):
        _complete_turn(state, state.progress.mover)
        state.progress.mover = state.progress.next_seat()
        begin_turn(state)


def _touch(state: State) -> None:
    """The placer's turn ends here, so whatever still falls is the toucher's doing."""
    _complete_turn(state, state.progress.next_seat(-1))
    if _stands(state, state.table.wait()):
        begin_turn(state)


def _complete_turn(state: State, seat: int) -> None:
    state.progress.turn += 1
    state.progress.scores[seat] += 1
    state.last_to_place = seat


def _stands(state: State, report: Report) -> bool:
    if report.fallen:
        _lose(state, Outcome.FALL)
    return not report.fallen


def _lose(state: State, outcome: Outcome) -> None:
    loser = state.progress.mover
    winners = state.progress.others(loser)
    if state.options.winner == "last_placed" and state.last_to_place in winners:
        winners = [seat for seat in winners if seat == state.last_to_place]
    state.progress.end(outcome, winners, [loser])


RULES = Rules(new_game, place, legal_moves, play, outcomes=tuple(Outcome), in_range=in_range)
