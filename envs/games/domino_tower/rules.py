"""The domino tower's rules, over an explicit state and any table."""

import itertools
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Protocol

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.core.progress import Progress
from teeter.envs.core.spec import Rules
from teeter.envs.games.domino_tower import fouls, taking
from teeter.envs.games.domino_tower.bans import ELSEWHERE, Origin
from teeter.envs.games.domino_tower.offers import RUN_UP, SIDES, UPRIGHT, Offers, ways_in
from teeter.envs.games.domino_tower.options import DominoTowerOptions
from teeter.envs.games.domino_tower.pieces import Tunnel, sticks, top_two
from teeter.envs.geometry.block import Block, BlockId, Placement
from teeter.envs.geometry.nudging import MAX_NUDGES, NUDGES, nudge_direction, open_nudges
from teeter.envs.geometry.placements import Spots
from teeter.envs.geometry.stored import StoredStructure, StoredSupports
from teeter.envs.geometry.structure import EMPTY, Structure
from teeter.envs.physics.table import Report, Table
from teeter.envs.spaces.layout import Move, moves_on


class TunnelTable(Table, Protocol):
    # Whether nothing came down after the last fall began. A table that does not look says no.
    only_leant: bool

    def push_in(self, block: BlockId, aim: Block, came_from: Floats) -> None:
        """Push a block in from that offset, guided by what is beside it, and let go."""


class Decision(StrEnum):
    TAKE = "take"  # Which stick comes out, once the pile is empty.
    TARGET = "target"  # A tunnel or a stick to build on, or first a nudge.
    STANCE = "stance"
    SPOT = "spot"


class Outcome(StrEnum):
    FALL = "fall"
    FOUL = "foul"
    NO_MOVE = "no_move"
    WEDGED = "wedged"


@dataclass
class Turn:
    """The turn so far."""

    # The table as the turn began.
    structure: StoredStructure = EMPTY
    supports: StoredSupports = field(default_factory=dict)
    stick: BlockId | None = None  # In hand.
    origin: Origin | None = None  # Where it was, unless it is from the pile.
    nudges: int = 0
    storey: int | None = None  # Either this is chosen, or a target and a stance are.
    target: BlockId | None = None
    stance: int | None = None


@dataclass
class State:
    options: DominoTowerOptions
    progress: Progress
    table: TunnelTable
    placed: int = 0  # Sticks that have left the pile. Their ids count from 0.
    last_placed: BlockId | None = None
    through: dict[BlockId, int] = field(default_factory=dict)  # The storey that a stick is in.
    turn: Turn = field(default_factory=Turn)


def new_game(options: DominoTowerOptions, table: TunnelTable, rng: np.random.Generator) -> State:
    state = State(options, Progress(options.players, Decision.TARGET), table)
    begin_turn(state)
    return state


def begin_turn(state: State) -> None:
    state.turn = Turn(state.table.structure, state.table.supports)
    if state.placed < state.options.sticks:
        state.turn.stick = state.placed
        _ask(state, Decision.TARGET)
    else:
        _ask(state, Decision.TAKE)


def legal_moves(state: State) -> list[Move]:
    structure, turn = state.table.structure, state.turn
    match state.progress.decision:
        case Decision.TAKE:
            return [
                *structure.derived(_takes, offers(state), dict(state.through), state.last_placed)
            ]
        case Decision.TARGET:
            targets = structure.derived(_targets, offers(state), _filled(state.through, turn.stick))
            return targets + (_nudges(structure) if turn.nudges < MAX_NUDGES else [])
        case Decision.STANCE:
            return moves_on("stance", stances(state))
    return []


def play(state: State, move: Move) -> None:
    turn = state.turn
    match move.verb:
        case "lift" | "pull_forward" | "pull_back":
            _take(state, move.row, move.verb)
        case "through":
            turn.storey, state.progress.decision = move.row, Decision.SPOT
        case "on":
            turn.target, state.progress.decision = move.row, Decision.STANCE
        case "stance":
            turn.stance, state.progress.decision = move.row, Decision.SPOT
        case _:
            _nudge(state, move.row, move.verb)


def place(state: State, placement: Placement) -> None:
    table, turn, progress = state.table, state.turn, state.progress
    assert turn.stick is not None
    [aim] = placement.blocks
    if turn.storey is None:
        table.set_down({turn.stick: aim})
    else:
        side = SIDES[ways_in(table.structure, turn.storey, np.array([aim.position])).argmax()]
        outside = side * RUN_UP * Tunnel.of(table.structure, turn.storey).direction
        table.push_in(turn.stick, aim, outside)
        state.through[turn.stick] = turn.storey
    state.placed += turn.origin is None
    state.last_placed = turn.stick
    if not _stands(state, table.wait()):
        return
    too_many = len(moved_sticks(state)) > fouls.MAX_MOVED
    if too_many or fouls.on_the_roof(table.supports, state.options.storeys):
        _lose(state, Outcome.FOUL)
        return
    progress.turn += 1
    progress.scores[progress.mover] += 1
    progress.mover = progress.next_seat()
    begin_turn(state)


def offers(state: State) -> Offers:
    return Offers(state.options, state.table.supports, state.turn.origin)


def stances(state: State) -> list[int]:
    """The stances in which the stick in hand fits on the chosen target."""
    return state.table.structure.derived(_stances, offers(state), state.turn.target)


def spots(state: State) -> Spots:
    """The spots in the chosen tunnel, or on the chosen target in the chosen stance."""
    choices = state.turn.storey, state.turn.target, state.turn.stance
    return state.table.structure.derived(_spots, offers(state), *choices)


def moved_sticks(state: State) -> set[BlockId]:
    """The sticks, other than the one in hand, that this turn has moved so far."""
    turn = state.turn
    return fouls.moved(turn.structure, turn.supports, state.table.structure, turn.stick)


def in_range(state: State) -> bool:
    named = {*sticks(state.table.structure), state.turn.stick or 0, max(state.placed - 1, 0)}
    return state.placed >= 0 and named.issubset(range(state.options.sticks))


def _stances(structure: Structure, offered: Offers, target: BlockId) -> list[int]:
    return offered.open_stances(structure, target)


def _spots(
    structure: Structure, offered: Offers, storey: int | None, target: BlockId, stance: int
) -> Spots:
    if storey is not None:
        return offered.through(structure, storey)
    return offered.on(structure, target, stance)


def _takes(
    structure: Structure, offered: Offers, through: dict[BlockId, int], last_placed: BlockId | None
) -> list[Move]:
    """Any stick but the one placed last may come out, if there is somewhere else for it to go."""
    standing = sticks(structure)
    highest = standing[structure.top[: len(standing)].argmax()]
    # A post on the highest stick will do for nearly all of them, which saves a search for each.
    summit = offered.on(structure, highest, UPRIGHT)
    rises = summit.position[summit.fits, 2].max(initial=0) - structure.position[:, 2]

    def has_a_place(stick: BlockId, rise: float) -> bool:
        if stick != highest and rise >= ELSEWHERE:
            return True
        once_out = replace(offered, origin=Origin.of(structure, stick))
        return bool(_targets(structure.without([stick]), once_out, _filled(through, stick)))

    each = zip(standing, rises.tolist(), strict=False)
    takeable = [stick for stick, rise in each if stick != last_placed and has_a_place(stick, rise)]
    lifts = moves_on(taking.LIFT, taking.liftable(structure, offered.supports, takeable))
    return lifts + [move for pull in taking.PULLS for move in moves_on(pull, takeable)]


def _filled(through: dict[BlockId, int], in_hand: BlockId | None) -> set[int]:
    """The storeys that have their stick."""
    return {storey for stick, storey in through.items() if stick != in_hand}


def _targets(structure: Structure, offered: Offers, filled: set[int]) -> list[Move]:
    free = (storey for storey in top_two(offered.options) if storey not in filled)
    tunnels = [storey for storey in free if offered.through(structure, storey).fits.any()]
    return moves_on("through", tunnels) + moves_on("on", offered.open_targets(structure))


def _nudges(structure: Structure) -> list[Move]:
    standing, moves = sticks(structure), []
    for verb, is_open in zip(NUDGES, open_nudges(structure).tolist(), strict=True):
        moves += moves_on(verb, itertools.compress(standing, is_open))
    return moves


def _take(state: State, stick: BlockId, way: str) -> None:
    structure = state.table.structure
    state.turn.stick, state.turn.origin = stick, Origin.of(structure, stick)
    if _stands(state, state.table.pull_out(stick, *taking.path_out(structure, stick, way))):
        state.through.pop(stick, None)
        _ask(state, Decision.TARGET)


def _nudge(state: State, stick: BlockId, verb: str) -> None:
    state.turn.nudges += 1
    if _stands(
        state, state.table.nudge(stick, nudge_direction(state.table.structure, stick, verb))
    ):
        _ask(state, Decision.TARGET)


def _ask(state: State, decision: Decision) -> None:
    state.progress.decision = decision
    if not legal_moves(state):
        _lose(state, Outcome.NO_MOVE)


def _stands(state: State, report: Report) -> bool:
    if report.fallen:
        _lose(state, Outcome.WEDGED if _wedged(state, report) else Outcome.FALL)
    return not report.fallen


def _wedged(state: State, report: Report) -> bool:
    """Whether a stick tipped in its tunnel, and yet nothing came down."""
    tipped = not report.fallen.isdisjoint(state.through)
    return tipped and state.table.only_leant


def _lose(state: State, outcome: Outcome) -> None:
    loser = state.progress.mover
    state.progress.end(outcome, state.progress.others(loser), [loser])


RULES = Rules(new_game, place, legal_moves, play, outcomes=tuple(Outcome), in_range=in_range)
