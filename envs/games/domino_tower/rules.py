"""The domino tower's rules, over an explicit state and any table."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.core.progress import Progress
from teeter.envs.core.spec import Rules
from teeter.envs.games.domino_tower import fouls, taking
from teeter.envs.games.domino_tower.bans import ELSEWHERE, Origin
from teeter.envs.games.domino_tower.offers import RUN_UP, SIDES, UPRIGHT, Offers, ways_in
from teeter.envs.games.domino_tower.options import MAX_STICKS, DominoTowerOptions
from teeter.envs.games.domino_tower.pieces import STICK, Tunnel, sticks, top_two
from teeter.envs.geometry.block import Block, BlockId, Placement
from teeter.envs.geometry.nudging import MAX_NUDGES, nudge_direction, open_nudges
from teeter.envs.geometry.placements import Spots
from teeter.envs.geometry.structure import EMPTY, Structure, Supports
from teeter.envs.physics.table import Report, Table
from teeter.envs.spaces.layout import Move


class TunnelTable(Table, Protocol):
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


@dataclass
class Turn:
    """The turn so far."""

    # The table as the turn began.
    structure: Structure = EMPTY
    supports: Supports = field(default_factory=dict)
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


def legal_moves(state: State) -> Iterator[Move]:
    structure, turn = state.table.structure, state.turn
    match state.progress.decision:
        case Decision.TAKE:
            for stick in takeable(state):
                for way in taking.ways_out(structure, state.table.supports, stick):
                    yield Move(way, stick)
        case Decision.TARGET:
            yield from _targets(state, structure, turn.stick, turn.origin)
            if turn.nudges < MAX_NUDGES:
                yield from (
                    Move(*nudge) for nudge in open_nudges(structure) if nudge[1] < MAX_STICKS
                )
        case Decision.STANCE:
            assert turn.target is not None
            for stance in offers(state).open_stances(structure, STICK, turn.target):
                yield Move("stance", stance)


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


def spots(state: State) -> Spots:
    """The spots in the chosen tunnel, or on the chosen target in the chosen stance."""
    turn = state.turn
    if turn.storey is not None:
        return offers(state).through(state.table.structure, turn.storey)
    assert turn.target is not None
    assert turn.stance is not None
    return offers(state).on(state.table.structure, turn.target, turn.stance)


def takeable(state: State) -> Iterator[BlockId]:
    """Any stick but the one placed last, if there is somewhere else for it to go."""
    structure = state.table.structure
    highest = max(sticks(structure), key=lambda stick: structure.top[structure.row(stick)])
    # A post on the highest stick will do for nearly all of them, which saves a search for each.
    summit = offers(state).on(structure, highest, UPRIGHT)
    rise = summit.position[summit.fits, 2].max(initial=0) - structure.position[:, 2]

    def has_a_place(stick: BlockId) -> bool:
        if stick != highest and rise[structure.row(stick)] >= ELSEWHERE:
            return True
        return any(_targets(state, structure.without([stick]), stick, Origin.of(structure, stick)))

    return (s for s in sticks(structure) if s != state.last_placed and has_a_place(s))


def moved_sticks(state: State) -> set[BlockId]:
    """The sticks, other than the one in hand, that this turn has moved so far."""
    turn = state.turn
    before = turn.structure.without([] if turn.stick is None else [turn.stick])
    return fouls.moved(before, turn.supports, state.table.structure)


def _targets(
    state: State, structure: Structure, stick: BlockId | None, origin: Origin | None
) -> Iterator[Move]:
    offered = Offers(state.options, state.table.supports, origin)
    filled = {storey for other, storey in state.through.items() if other != stick}
    for storey in top_two(state.options):
        if storey not in filled and offered.through(structure, storey).fits.any():
            yield Move("through", storey)
    for target in reversed(sticks(structure)):
        if offered.fits(structure, STICK, target):
            yield Move("on", target)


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
    if not any(legal_moves(state)):
        _lose(state, Outcome.NO_MOVE)


def _stands(state: State, report: Report) -> bool:
    if report.fallen:
        _lose(state, Outcome.FALL)
    return not report.fallen


def _lose(state: State, outcome: Outcome) -> None:
    loser = state.progress.mover
    state.progress.end(outcome, state.progress.others(loser), [loser])


RULES = Rules(new_game, place, legal_moves, play, outcomes=tuple(Outcome))
