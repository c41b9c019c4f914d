"""The styles of Agnej's gauntlet. Each defends and carries as `careful` does, but has an idea."""

import math

import numpy as np

from teeter.agents.scripted.agnej import columns
from teeter.agents.scripted.agnej.careful import Careful
from teeter.agents.scripted.base import Mask
from teeter.envs.arrays import Floats, Records
from teeter.envs.compiled import kernel
from teeter.envs.games.agnej.offers import PIECE, STANCES
from teeter.envs.geometry.nudging import MAX_NUDGES
from teeter.envs.geometry.placements import Posture, Stance, half_extents
from teeter.envs.spaces.layout import Features

IN_LINE, CROSSWISE = (STANCES.index(Stance(Posture.ON_END, turn)) for turn in (0, math.pi / 2))
# A style keeps to its idea while the move stands at least this often.
SAFE = 0.98
# m. What `ThinMargin` leaves.
THIN = 0.0035
# Each stance's half extents and turn.
_PIECES = np.array([(*half_extents(PIECE, posture), turn) for posture, turn in STANCES])
# The stances that are square to the target, of which the trapper plans to end its turn on end.
_SQUARE = [i for i, stance in enumerate(STANCES) if stance.turn in (0, math.pi / 2)]
_SPIKES = _PIECES[[IN_LINE, CROSSWISE]]
# The share of rivals that the trapper expects to find the nudges that save them.
_ALERT = 0.8


class EarlyVote(Careful):
    """Never nudges, and proposes to end the build-up at its first chance."""

    def choose_stance(self, features: Features, mask: Mask) -> int:
        propose = self.layout.action("propose")
        return propose if mask[propose] else super().choose_stance(features, mask)

    def helpful_nudge(self, features: Features, mask: Mask, column: Records, chance: float) -> None:
        return None


class OnEnd(Careful):
    """Stacks both blocks of its turn on end, so that the next player must build high and narrow."""

    def choose_stance(self, features: Features, mask: Mask) -> int:
        if features["block"]["chosen"].any():
            column, miss = self.column(features), self.options.hand_error
            for verb, weight in (("hold_stacked", 2.0), ("hold_one", 1.0)):
                action = self.layout.action(verb, IN_LINE)
                if mask[action] and columns.best_chance(column, weight, miss) > SAFE:
                    return action
        return super().choose_stance(features, mask)


class ThinMargin(Careful):
    """Builds on end and off centre, and leaves the column as near to 3.5 mm of margin as it can."""

    def rate_targets(self, features: Features) -> Floats:
        worth, blocks = super().rate_targets(features), features["block"]
        column = columns.column_under(blocks, int(blocks["is_last"].argmax()))
        if columns.best_chance(column, 1.0, self.options.hand_error) > SAFE:
            worth[column["row"][-1]] = np.inf
        return worth

    def choose_stance(self, features: Features, mask: Mask) -> int:
        on_end = self.layout.action("hold_one", CROSSWISE)
        if features["block"]["chosen"].any() and mask[on_end]:
            return on_end
        return super().choose_stance(features, mask)

    def choose_spot(self, features: Features, mask: Mask) -> int:
        if features["block"]["chosen"].any():
            chance = self.spot_chances(features, self.column(features))
            margin = features["spot"]["balance"]
            if (allowed := (chance > SAFE) & (margin >= THIN)).any():
                return self._best(mask, "place", np.where(allowed, -margin, -1))
        return super().choose_spot(features, mask)


class Trapper(Careful):
    """Plans its two blocks so that they stand, and the next player's, even with nudges, may not."""

    def rate_targets(self, features: Features) -> Floats:
        blocks, worth = features["block"], super().rate_targets(features)
        for row in np.flatnonzero((blocks["present"] > 0) & (blocks["carries"] == 0)):
            column = columns.column_under(blocks, int(row))
            best = max(self._prospects(features, column, stance).max() for stance in _SQUARE)
            worth[row] += 1e5 * best
        return worth

    def choose_stance(self, features: Features, mask: Mask) -> int:
        stances = [i for i in _SQUARE if mask[self.layout.action("hold_one", i)]]
        if not stances or not features["block"]["chosen"].any():
            return super().choose_stance(features, mask)
        column = self.column(features)
        stance = max(stances, key=lambda i: self._prospects(features, column, i).max())
        return self.layout.action("hold_one", stance)

    def choose_spot(self, features: Features, mask: Mask) -> int:
        if not features["block"]["chosen"].any():
            return super().choose_spot(features, mask)
        column = self.column(features)
        chance = self.spot_chances(features, column)
        if (nudge := self.helpful_nudge(features, mask, column, chance.max())) is not None:
            return nudge
        points = features["spot"]["position"][:, :2].astype(float)
        stance = int(features["stance"]["present"].argmax())
        return self._best(mask, "place", chance * self._sequels(features, column, stance, points))

    def _prospects(self, features: Features, column: Records, stance: int) -> Floats:
        """The chance to win by each spot of the column's top, before the spots are on offer."""
        points = columns.own_spots(column)
        chance = columns.bears(column, points, 1.0, self.options.hand_error)
        prospects: Floats = chance * self._sequels(features, column, stance, points)
        return prospects

    def _sequels(self, features: Features, column: Records, stance: int, points: Floats) -> Floats:
        is_second, miss = bool(features.header["placed"]), self.options.hand_error
        return _sequels(column, points, _PIECES[stance], is_second, self.friction, miss)


@kernel
def _left_to_rival(column: Records, nudges: int, friction: float, miss: float) -> float:
    """The chance to win when the rival must build here. If they manage, the game is even."""
    plain = alert = columns.best_chance(column, 1.0, miss)
    if plain < SAFE:
        for chance in columns.nudge_chances(column, nudges, friction, miss).flat:
            alert = max(alert, chance)
    return 1 - (_ALERT * alert + (1 - _ALERT) * plain) / 2


@kernel
def _sequels(
    column: Records, points: Floats, piece: Floats, is_second: bool, friction: float, miss: float
) -> Floats:
    """The chance to win once the piece stands at each point."""
    worth, firsts = np.full(len(points), 0.5), columns.bears(column, points, 1.0, miss)
    for i in range(len(points)):
        if firsts[i] < 0.6:
            continue
        after = columns.topped(column, points[i, 0], points[i, 1], piece)
        if is_second:
            worth[i] = _left_to_rival(after, MAX_NUDGES, friction, miss)
            continue
        spots = columns.own_spots(after)
        for spot, chance in enumerate(columns.bears(after, spots, 1.0, miss)):
            for spike in _SPIKES:
                if chance > worth[i]:
                    trap = columns.topped(after, spots[spot, 0], spots[spot, 1], spike)
                    worth[i] = max(worth[i], chance * _left_to_rival(trap, 1, friction, miss))
    return worth
