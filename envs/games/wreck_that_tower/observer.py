"""What a Wreck That Tower player sees: everything but the order of the deck."""

from functools import lru_cache

import numpy as np

from teeter.envs.arrays import Floats, Records
from teeter.envs.compiled import kernel
from teeter.envs.games.wreck_that_tower import rules
from teeter.envs.games.wreck_that_tower.cards import CARDS, Card
from teeter.envs.games.wreck_that_tower.column import Column
from teeter.envs.games.wreck_that_tower.options import MAX_SEATS, WreckOptions
from teeter.envs.games.wreck_that_tower.pieces import (
    BASE,
    BASE_SIZE,
    PLACER,
    SIDES,
    SPOTS,
    STANCES,
    block_of,
)
from teeter.envs.games.wreck_that_tower.rules import Decision, State
from teeter.envs.geometry.balance import LEAST_MASS, borne, load_of, margin
from teeter.envs.geometry.block import BlockId
from teeter.envs.geometry.footprints import all_by_eye, by_eye
from teeter.envs.geometry.loads import by_lever, joints_of
from teeter.envs.geometry.points import plus
from teeter.envs.geometry.structure import Structure, Supports
from teeter.envs.spaces import placing_rows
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

_BY_SEAT = "for each player in the order of play, from the observer on and padded to four"
_HEADER = (
    Field("teams", "1 if the seat opposite is a partner, with the same hand."),
    Field("hands", f"Blocks in hand, {_BY_SEAT}.", 10, MAX_SEATS),
    Field("card", f"One-hot, the card in play: {', '.join(CARDS)}.", width=len(CARDS)),
    Field("to_go", "Blocks that the card has still to place or remove.", 3),
    Field("discards", "How many of each card are face up, the one in play too.", 8, len(CARDS)),
    Field("next_card", "The chance that each card is drawn next, by counting.", 0.25, len(CARDS)),
    Field("tower", "Blocks in the tower.", 20),
    Field("height", "z of the top face.", 0.5),
    Field("top_extent", "The length and width of that face.", 0.075, 2),
    Hint("balance", "The least distance by which a load bears inside its joint.", 0.015),
)
_BLOCK = (
    *placing_rows.BLOCK_FIELDS,
    Field("level", "0 for the base, 1 for the block on it, and so on.", 20),
    Field("is_top", "1 if the next block goes on this one."),
    Field("round", "1 for a cylinder."),
    Field("mass", "Its own mass.", 0.3),
)
_KIND = (
    Field("size", "Its edges, longest first; d, d, h for a cylinder.", 0.075, 3),
    Field("round", "1 for a cylinder."),
    Field("mass", "The mass of one.", 0.02),
    Field("in_hands", f"How many are in hand, {_BY_SEAT}.", 4, MAX_SEATS),
    Field("in_pile", "How many are still to be drafted.", 4),
    Field("chosen", "1 if the mover has picked one to place."),
)
_SPOT = (
    *placing_rows.SPOT_FIELDS,
    Margin("balance", placing_rows.SPOT_BALANCE, 0.015),
    Hint("lean", "The level distance from the centre of the tower's weight.", 0.03),
)
_SIDE = (
    Field("direction", "x and y of the way that the side faces.", width=2),
    Hint("tips_toward", "The slope toward the ball at which part of the tower would tip.", 0.2),
    Hint("tips_away", "The same away from the ball. Both are at most 1.", 0.2),
)
_CARD_VERBS = (
    Verb("remove", "Lift off as many blocks as the card says."),
    Verb("pass", "Do nothing, when Remove or Swap finds the tower empty."),
)
_BLOCK_ROW, _KIND_ROW = row_type(_BLOCK), row_type(_KIND)


def layout(options: WreckOptions) -> Layout:
    pick = Choice("pick", "Draft a block of this kind, or pick one from the hand to put on.")
    hold = Choice("hold", "Hold the block flat, on edge or on end, along or across the top one.")
    rows = (
        Rows("block", 1 + 2 * options.set_size, _BLOCK),
        Rows("kind", len(options.blocks), _KIND, (pick,)),
        Rows("stance", len(STANCES), placing_rows.STANCE_FIELDS, (hold,)),
        Rows("spot", len(SPOTS), _SPOT, (Verb("place", "Set the block down on this spot."),)),
        Rows("side", len(SIDES), _SIDE, (Verb("swing", "Swing the ball at this side."),)),
        Rows("card", 1, (), _CARD_VERBS),
    )
    about = "The face-down cards from the next on, as 1 to 8 in the order of `card`, and then 0."
    deck = Hidden("deck", about, (len(options.deck.cards()),), len(CARDS))
    return Layout(Decision, _HEADER, rows, [deck])


def write(features: Features, state: State, seat: int) -> None:
    players = state.options.players
    seats = state.in_turn(seat)
    hands = [state.hands[state.pool(each)] for each in seats]
    if state.lot:  # The referee wrote these by seat, but whoever is listed next must move next.
        features.header["mover"][:players] = [each == state.progress.mover for each in seats]
        features.header["scores"][:players] = [state.progress.scores[each] for each in seats]
    standing = state.table.supports, [BASE, *state.tower], len(features["block"])
    rows, column, balance = state.table.structure.derived(_survey, *standing)
    copy_rows(features["block"], rows)
    _write_kinds(features["kind"], state, hands)
    _write_header(features.header, state, column)
    features.header["balance"] = balance
    features.header["hands"][:players] = [len(hand) for hand in hands]
    if state.progress.is_decided:
        return
    match state.progress.decision:
        case Decision.STANCE:
            assert state.chosen is not None
            piece = state.piece(state.chosen)
            shown = PLACER.distinct_stances(piece)
            placing_rows.write_stances(features["stance"], piece, STANCES, shown)
        case Decision.SPOT:
            _write_spots(features, state, column)
        case Decision.SIDE:
            _write_sides(features["side"], state, column)
        case Decision.REMOVE | Decision.PASS:
            features["card"]["present"] = 1


def hidden(state: State) -> Floats:
    order = [(CARDS.index(card) + 1) / len(CARDS) for card in state.deck.face_down]
    return np.array(order + [0.0] * len(state.deck.discards))


def _write_header(header: Records, state: State, column: Column) -> None:
    deck = state.deck
    header["teams"] = state.options.teams
    if state.card:
        header["card"][CARDS.index(state.card)] = 1
    header["to_go"] = state.to_go
    header["discards"] = _counts(deck.discards)
    unseen = deck.face_down or deck.discards
    header["next_card"] = [count / len(unseen) for count in _counts(unseen)]
    header["tower"] = len(state.tower)
    header["height"] = column.position[-1, 2] + column.half[-1, 2]
    header["top_extent"] = 2 * column.half[-1, :2]


def _survey(
    structure: Structure, supports: Supports, upward: list[BlockId], blocks: int
) -> tuple[Records, Column, float]:
    """The block rows, the column and its balance. They serve until a block moves."""
    rows, joints = np.zeros(blocks, _BLOCK_ROW), joints_of(structure, supports)
    placing_rows.write_blocks(rows, structure, joints, by_lever(structure.solids, joints))
    rows["level"][upward] = np.arange(len(upward))
    rows["is_top"][upward[-1]] = 1
    rows["round"][structure.ids], rows["mass"][structure.ids] = structure.cylinder, structure.mass
    column = Column.read(rows)
    return rows, column, by_eye(min([BASE_SIZE[0] / 2, *column.margins().tolist()]))


@lru_cache(maxsize=32)
def _kind_rows(options: WreckOptions) -> Records:
    """What is the same throughout a game."""
    blocks = [block_of(piece, options) for piece in options.blocks]
    rows = np.zeros(len(blocks), _KIND_ROW)
    rows["present"] = 1
    rows["round"] = [block.shape == "cylinder" for block in blocks]
    rows["size"] = [b.size if b.shape == "cylinder" else sorted(b.size)[::-1] for b in blocks]
    rows["mass"] = [block.mass for block in blocks]
    return rows


def _write_kinds(rows: Records, state: State, hands: list[list[int]]) -> None:
    def count(blocks: list[int]) -> list[int]:
        counts = [0] * len(rows)
        for block in blocks:
            counts[state.kinds[block]] += 1
        return counts

    copy_rows(rows, _kind_rows(state.options))
    rows["in_hands"].T[: len(hands)] = [count(hand) for hand in hands]
    if state.pile:
        rows["in_pile"] = count(state.pile)
    if state.chosen is not None:
        rows["chosen"][state.kinds[state.chosen]] = 1


def _write_spots(features: Features, state: State, column: Column) -> None:
    """The stance that was chosen keeps its row."""
    rows, spots = features["spot"], state.spots
    assert spots is not None
    placing_rows.write_stances(
        features["stance"], spots.piece, STANCES, [STANCES.index(spots.stance)]
    )
    placing_rows.write_spots(rows, state.table.structure, spots)
    _write_balance(rows, column.balance.loads, column.balance.footings, spots.piece.mass)
    weighed = slice(1 if state.tower else 0, None)
    mass = column.mass[weighed, None]
    centre = (column.position[weighed, :2] * mass).sum(axis=0) / mass.sum(axis=0)
    x, y = rows["position"][:, 0] - centre[0], rows["position"][:, 1] - centre[1]
    rows["lean"] = all_by_eye(np.sqrt(x * x + y * y)) * spots.fits


@kernel
def _write_balance(rows: Records, loads: Floats, footings: Floats, mass: float) -> None:
    for row in rows:
        if row.present:
            x, y = np.float64(row.position[0]), np.float64(row.position[1])
            least, added = np.inf, load_of(mass, x, y)
            for joint in range(len(loads)):
                load = plus(borne(loads, joint), added)
                least = min(least, margin(footings, joint, load, LEAST_MASS))
            row.balance = by_eye(least)


def _write_sides(rows: Records, state: State, column: Column) -> None:
    directions = [rules.side_direction(state, side)[:2] for side in range(len(SIDES))]
    rows["present"], rows["direction"] = 1, directions
    slopes, opposite = column.tipping_slopes(directions), len(SIDES) // 2
    rows["tips_toward"], rows["tips_away"] = slopes, slopes[opposite:] + slopes[:opposite]


def _counts(cards: list[Card]) -> list[int]:
    counts = dict.fromkeys(CARDS, 0)
    for card in cards:
        counts[card] += 1
    return list(counts.values())


OBSERVER = Observer(layout, write, hidden)
