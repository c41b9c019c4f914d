"""The styles of Wreck That Tower's gauntlet."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from teeter.agents.scripted.wreck_that_tower.careful import Careful
from teeter.envs.arrays import Floats
from teeter.envs.games.wreck_that_tower.cards import CARDS, Card
from teeter.envs.games.wreck_that_tower.column import Column
from teeter.envs.games.wreck_that_tower.options import WreckOptions
from teeter.envs.games.wreck_that_tower.pieces import PLACER, SPOTS, STANCES
from teeter.envs.games.wreck_that_tower.rules import Decision
from teeter.envs.geometry.block import Block
from teeter.envs.geometry.footprints import EYE, in_frame
from teeter.envs.geometry.placements import Posture, half_extents
from teeter.envs.spaces.layout import Features, Observation

# m. What `ThinMargin` leaves.
THIN = 0.0035
# In blocks. What a Place card sheds on average, and the least that a trap must promise.
PLACED, WORTH_TRYING = 1.8, 0.3
# The share of a trap's blocks that a swing at it is taken to drop.
FRAILTY = 0.5
# The chances of falling by itself between which a tower may be a trap.
DARING = 1e-6, 0.3

# The trapper thinks of the spots on the top block's two centre lines, and of five for a footing.
_CROSS = np.flatnonzero((SPOTS == 0).any(axis=1))
_MIDDLE = _CROSS[np.isin(np.abs(SPOTS[_CROSS]).sum(axis=1), [0, 0.3])]
_VERBS: dict[str, str] = {Decision.BLOCK: "pick", Decision.STANCE: "hold", Decision.SPOT: "place"}


class OnEnd(Careful):
    """Stands the last block of its turn on end, so that the next player builds high and narrow."""

    def rate_stances(self, features: Features) -> Floats:
        lowest = super().rate_stances(features)
        return -lowest if _ends_the_turn(features) else lowest


class ThinMargin(Careful):
    """Lays the last block of its turn to leave as near to 3.5 mm of margin as it can."""

    def rate_spots(self, features: Features) -> Floats:
        balance = features["spot"]["balance"]
        if not _ends_the_turn(features):
            return super().rate_spots(features)
        return np.where(balance >= THIN, 1 - balance, balance)


class TallFirst(Careful):
    """Gets rid of its tall blocks while the tower is low, and keeps the flat ones for the top."""

    def rate_kinds(self, features: Features) -> Floats:
        size = features["kind"]["size"]
        tallness: Floats = size[:, 2] / size[:, 1]
        return tallness


class _Plan(NamedTuple):
    """The lead in blocks that a placing promises, and the row for each of its verbs."""

    worth: float
    pick: int
    hold: int
    place: int


class Trapper(Careful):
    """Plays as `careful` does, unless the last one or two blocks of its turn can make a trap.

    A trap is a narrow block so far out that its whole top lies beyond a joint below.
    """

    options: WreckOptions

    def act(self, observation: Observation) -> int:
        features = self.layout.read(observation["observation"])
        verb = _VERBS.get(self.layout.decision(features))
        to_go = round(float(features.header["to_go"]))
        if verb and to_go <= 2 and features.header["hands"][0] > to_go + 0.5:
            best = max(
                self._traps(features) if to_go == 1 else self._footings(features), default=None
            )
            if best and best.worth > WORTH_TRYING:
                action = self.layout.action(verb, getattr(best, verb))
                if observation["action_mask"][action]:
                    return action
        return super().act(observation)

    def _open(self, features: Features) -> Iterator[tuple[int, Block, int]]:
        """Each kind, with its piece, and each stance that is still to be had."""
        kinds, stances = features["kind"], features["stance"]["present"]
        held = kinds["chosen"] if kinds["chosen"].any() else kinds["in_hands"][:, 0]
        for kind in np.flatnonzero(held).tolist():
            piece = self.options.blocks[kind].block()
            for stance in PLACER.distinct_stances(piece):
                if stances[stance] or not stances.any():
                    yield kind, piece, stance

    def _traps(self, features: Features) -> Iterator[_Plan]:
        column = Column.read(features["block"])
        for kind, piece, stance in self._open(features):
            worth = self._worth(features, column, piece, stance)
            yield _Plan(worth.max(), kind, stance, int(_CROSS[worth.argmax()]))

    def _footings(self, features: Features) -> Iterator[_Plan]:
        """A long block is laid flat, for the trap that a narrow one could then make on it."""
        column, hand = Column.read(features["block"]), features["kind"]["in_hands"][:, 0].round()
        points = column.points_on_top(SPOTS[_MIDDLE])
        for kind, piece, stance in self._open(features):
            if STANCES[stance].posture != Posture.FLAT or max(piece.size) == min(piece.size):
                continue
            left = np.flatnonzero(hand - (np.arange(len(hand)) == kind))
            pieces = [self.options.blocks[other].block() for other in left]
            lost = self._own_fall(column, piece, points)[1]
            for spot, point, loss in zip(_MIDDLE, points, lost, strict=True):
                higher = column.topped(piece, STANCES[stance], point)
                traps = (self._worth(features, higher, p, s) for p in pieces for s in _narrowest(p))
                yield _Plan(max(worth.max() for worth in traps) - loss, kind, stance, int(spot))

    def _worth(self, features: Features, column: Column, piece: Block, stance: int) -> Floats:
        """The lead in blocks to expect from ending the turn on each spot."""
        points = column.points_on_top(SPOTS[_CROSS])
        risk, lost = self._own_fall(column, piece, points)
        worth = -lost
        if (daring := (DARING[0] < risk) & (risk < DARING[1])).any():
            gain = self._gain(features, column, piece, stance, points[daring])
            worth[daring] += (1 - risk[daring]) * gain
        return worth

    def _gain(
        self, features: Features, column: Column, piece: Block, stance: int, points: Floats
    ) -> Floats:
        """What the next card brings, if its player weighs the tower back as well as can be."""
        kinds, cards = features["kind"], features.header["next_card"]
        theirs = float(np.average(kinds["mass"], weights=kinds["in_hands"][:, 1]))
        both, half = piece.mass + theirs, half_extents(piece, STANCES[stance].posture)[:2]
        offsets = SPOTS[_CROSS] * half
        shifts = theirs / both * in_frame(offsets, -column.heading[-1] - STANCES[stance].turn)
        lower = column.margins_with(both, points[:, None] + shifts)
        top = (half - np.abs(offsets)).min(axis=1)
        reply = np.minimum(lower.min(axis=2), top).argmax(axis=1)
        lower = lower[np.arange(len(points)), reply]
        borne = np.append(column.balance.loads[:, 0] + both, theirs)
        chance, taken = self._odds(np.column_stack([lower, top[reply]]), theirs / borne)
        places = sum(share for card, share in zip(CARDS, cards, strict=True) if card.places)
        at_stake = lower.shape[1] - lower.argmin(axis=1)
        swung = cards[CARDS.index(Card.WRECKING_BALL)] * FRAILTY * at_stake
        gain: Floats = places * (taken + (PLACED - 1) * chance) - swung
        return gain

    def _own_fall(self, column: Column, piece: Block, points: Floats) -> tuple[Floats, Floats]:
        borne = column.balance.loads[:, 0] + piece.mass
        return self._odds(column.margins_with(piece.mass, points), piece.mass / borne)

    def _odds(self, margins: Floats, shares: Floats) -> tuple[Floats, Floats]:
        """The chance of a fall and the blocks to expect in it, from each joint's margin.

        `shares` are the parts of the joints' loads that the hand's error moves.
        """
        gives = ndtr(-margins / np.hypot(self.options.hand_error * shares, EYE / 2))
        down = np.maximum.accumulate(gives, axis=-1)
        return down[..., -1], down.sum(axis=-1)


@cache
def _narrowest(piece: Block) -> list[int]:
    """The two stances in which it is narrowest, and then lowest."""
    stances = PLACER.distinct_stances(piece)
    return sorted(stances, key=lambda s: tuple(half_extents(piece, STANCES[s].posture)[1:]))[:2]


def _ends_the_turn(features: Features) -> bool:
    """Whether the next block is the last of the turn, but not the one that would win."""
    return bool(features.header["to_go"] < 1.5 < features.header["hands"][0])
