"""Wreck That Tower's rules, over an explicit state and any table."""

import itertools
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol

import numpy as np

from teeter.envs.arrays import Floats
from teeter.envs.core.progress import Progress
from teeter.envs.core.spec import Rules
from teeter.envs.games.wreck_that_tower import pieces
from teeter.envs.games.wreck_that_tower.cards import Card, Deck
from teeter.envs.games.wreck_that_tower.options import WreckOptions
from teeter.envs.games.wreck_that_tower.pieces import BASE, PLACER, SIDES, STANCES
from teeter.envs.geometry.block import Block, BlockId, Placement
from teeter.envs.geometry.placements import Spots
from teeter.envs.physics.table import Report, Table
from teeter.envs.spaces.layout import Move, moves_on


class Decision(StrEnum):
    DRAFT = "draft"  # Take a block from the pile.
    BLOCK = "block"  # Pick a block to place.
    SWAP = "swap"  # Pick the block that will replace the top one.
    STANCE = "stance"
    SPOT = "spot"
    REMOVE = "remove"  # Lift the top block off.
    SIDE = "side"  # Pick the side of the base that the ball strikes.
    PASS = "pass"  # The card wants a block off the tower, and there is none.


class Outcome(StrEnum):
    ALL_PLACED = "all_placed"


class BallTable(Table, Protocol):
    def swing(self, outward: Floats) -> Report:
        """Let the ball go at the side of the base that faces this way, and wait for rest."""


@dataclass
class State:
    options: WreckOptions
    progress: Progress
    table: BallTable
    rng: np.random.Generator
    deck: Deck
    kinds: dict[BlockId, int]
    # One for each player, or for each team. A block is in a hand until it is let go.
    hands: list[list[BlockId]]
    pile: list[BlockId] = field(default_factory=list)  # Still to be drafted.
    tower: list[BlockId] = field(default_factory=list)  # From the base up, without the base.
    dealt: list[int] = field(default_factory=list)  # How many each hand held at the first card.
    card: Card | None = None
    to_go: int = 0  # Blocks that the card has still to place or remove.
    chosen: BlockId | None = None
    stance: int | None = None  # That of the chosen block, once it is held.
    # The seats from the starter on, once a lot is drawn.
    lot: list[int] = field(default_factory=list)

    def in_turn(self, seat: int) -> list[int]:
        """All the seats in the order of play, from this one on."""
        order = self.lot or list(range(self.options.players))
        first = order.index(seat)
        return order[first:] + order[:first]

    def pool(self, seat: int) -> int:
        return seat % len(self.hands)

    @property
    def hand(self) -> list[BlockId]:
        """The mover's blocks."""
        return self.hands[self.pool(self.progress.mover)]

    @property
    def top(self) -> BlockId:
        return self.tower[-1] if self.tower else BASE

    def piece(self, block: BlockId) -> Block:
        return pieces.block_of(self.options.blocks[self.kinds[block]], self.options)

    @property
    def spots(self) -> Spots | None:
        """Where the block that is held can go."""
        if self.chosen is None or self.stance is None:
            return None
        held = self.piece(self.chosen), STANCES[self.stance], self.top
        return self.table.structure.derived(PLACER.spots, *held)


def new_game(options: WreckOptions, table: BallTable, rng: np.random.Generator) -> State:
    """Two players or teams get a set each. Three or four players draft both sets."""
    kinds, deck = pieces.kinds(options), Deck(options.deck.cards())
    deck.shuffle(rng)
    progress, blocks = Progress(options.players, Decision.DRAFT), list(kinds)
    state = State(options, progress, table, rng, deck, kinds, [])
    if options.pools == 2:
        state.hands = [blocks[: options.set_size], blocks[options.set_size :]]
    else:
        state.hands, state.pile = [[] for _ in range(options.pools)], blocks
    begin_turn(state)
    return state


def side(state: State, seat: int) -> list[int]:
    """This seat, and its partner if it has one."""
    return [s for s in range(state.options.players) if state.pool(s) == state.pool(seat)]


def side_direction(state: State, side: int) -> Floats:
    structure = state.table.structure
    return pieces.outward(side, float(structure.heading[structure.row(BASE)]))


def legal_moves(state: State) -> list[Move]:
    match state.progress.decision:
        case Decision.DRAFT | Decision.BLOCK | Decision.SWAP:
            blocks = state.pile or state.hand
            return moves_on("pick", sorted({state.kinds[b] for b in blocks}))
        case Decision.STANCE:
            assert state.chosen is not None
            # Nothing is higher than the top block, so every stance has room there.
            return moves_on("hold", PLACER.distinct_stances(state.piece(state.chosen)))
        case Decision.REMOVE:
            return [Move("remove")]
        case Decision.SIDE:
            return moves_on("swing", range(len(SIDES)))
        case Decision.PASS:
            return [Move("pass")]
    return []


def play(state: State, move: Move) -> None:
    match state.progress.decision:
        case Decision.DRAFT:
            _draft(state, move.row)
        case Decision.BLOCK:
            _choose(state, move.row)
        case Decision.SWAP:
            _swap(state, move.row)
        case Decision.STANCE:
            _hold(state, move.row)
        case Decision.REMOVE:
            _remove(state)
        case Decision.SIDE:
            _swing(state, move.row)
        case Decision.PASS:
            _end_turn(state)
    _score(state)


def place(state: State, placement: Placement) -> None:
    assert state.chosen is not None
    [aim] = placement.blocks
    state.table.set_down({state.chosen: aim})
    state.hand.remove(state.chosen)
    state.tower.append(state.chosen)
    state.chosen, state.stance, state.to_go = None, None, state.to_go - 1
    stood = _stands(state, state.table.wait())
    if not state.hand:
        _win(state)
    elif stood and state.to_go:
        state.progress.decision = Decision.BLOCK
    else:
        _end_turn(state)
    _score(state)


def redraw(state: State) -> None:
    """The lot needs nothing: it is not drawn until the draft ends, and is public from then on."""
    state.deck.shuffle(state.rng)


def in_range(state: State) -> bool:
    is_a_column = state.table.structure.ids.tolist() == sorted([BASE, *state.tower])
    is_the_set = state.kinds == pieces.kinds(state.options)
    is_an_order = sorted(state.lot) in ([], list(range(state.options.players)))
    return is_a_column and is_the_set and is_an_order and state.kinds.keys() >= set(state.tower)


def begin_turn(state: State) -> None:
    """Draw a card, unless there are blocks left to draft."""
    if state.pile:
        return
    state.dealt = state.dealt or [len(hand) for hand in state.hands]
    card = state.card = state.deck.draw(state.rng)
    if card.places:
        decision, to_go = Decision.BLOCK, min(card.places, len(state.hand))
    elif card == Card.WRECKING_BALL:
        decision, to_go = Decision.SIDE, 0
    elif not state.tower:
        decision, to_go = Decision.PASS, 0
    elif card == Card.SWAP:
        decision, to_go = Decision.SWAP, 1
    else:
        decision, to_go = Decision.REMOVE, min(card.removes, len(state.tower))
    state.progress.decision, state.to_go = decision, to_go


def _draft(state: State, kind: int) -> None:
    block = _one_of(state, kind, state.pile)
    state.pile.remove(block)
    state.hand.append(block)
    _end_turn(state)


def _choose(state: State, kind: int) -> None:
    state.chosen = _one_of(state, kind, state.hand)
    state.progress.decision = Decision.STANCE


def _swap(state: State, kind: int) -> None:
    _choose(state, kind)
    if not _lift_top(state):
        _end_turn(state)


def _hold(state: State, stance: int) -> None:
    state.stance, state.progress.decision = stance, Decision.SPOT


def _remove(state: State) -> None:
    state.to_go -= 1
    if not (_lift_top(state) and state.to_go):
        _end_turn(state)


def _lift_top(state: State) -> bool:
    """Take the top block into the mover's hand. Says whether the rest stands."""
    state.hand.append(state.tower.pop())
    return _stands(state, state.table.clear_away(state.hand[-1:]))


def _swing(state: State, side: int) -> None:
    """What falls is dealt out from the next player on, and none of it to the swinger's side."""
    fallen = _pick_up(state, state.table.swing(side_direction(state, side)))
    takers = [
        state.pool(seat) for seat in state.in_turn(state.progress.mover)[1 : len(state.hands)]
    ]
    for block, taker in zip(fallen, itertools.cycle(takers)):
        state.hands[taker].append(block)
    _end_turn(state)


def _stands(state: State, report: Report) -> bool:
    """Give the mover whatever their own hand brought down."""
    fallen = _pick_up(state, report)
    state.hand.extend(fallen)
    return not fallen


def _pick_up(state: State, report: Report) -> list[BlockId]:
    """Clear away all that is no longer in the column, and list it from the top down.

    That can bring down more: a block that was propped up, or weighed down, by a fallen one.
    """
    fallen: list[BlockId] = []
    while (height := _still_standing(state, report)) < len(state.tower):
        state.tower, down = state.tower[:height], state.tower[height:]
        fallen += reversed(down)
        state.table.fallen |= set(down)
        report = state.table.clear_away(down)
    return fallen


def _still_standing(state: State, report: Report) -> int:
    """The column ends below the first block that fell, or that left the one it was put on."""
    for height, (below, block) in enumerate(itertools.pairwise([BASE, *state.tower])):
        if block in report.fallen or below not in state.table.supports[block]:
            return height
    return len(state.tower)


def _one_of(state: State, kind: int, blocks: list[BlockId]) -> BlockId:
    return next(block for block in blocks if state.kinds[block] == kind)


def _end_turn(state: State) -> None:
    state.chosen = None
    state.progress.turn += 1
    drafted = state.card is None and not state.pile
    state.progress.mover = _starter(state) if drafted else state.in_turn(state.progress.mover)[1]
    begin_turn(state)


def _starter(state: State) -> int:
    """Who draws the first card after a draft. A lot also settles the order of the others."""
    state.lot = state.rng.permutation(state.options.players).tolist()
    return int(state.lot[0])


def _score(state: State) -> None:
    if state.dealt:
        shed = [dealt - len(hand) for dealt, hand in zip(state.dealt, state.hands, strict=True)]
        state.progress.scores = [float(shed[state.pool(s)]) for s in range(state.options.players)]


def _win(state: State) -> None:
    winners = side(state, state.progress.mover)
    losers = set(range(state.options.players)).difference(winners)
    state.progress.turn += 1
    state.progress.end(Outcome.ALL_PLACED, winners, losers)


RULES = Rules(
    new_game,
    place,
    legal_moves,
    play,
    outcomes=tuple(Outcome),
    preliminary=(Decision.BLOCK, Decision.STANCE),
    side=side,
    redraw=redraw,
    in_range=in_range,
)
