"""The careful Agnej player of v1."""

import numpy as np
from scipy.special import erf, ndtr

from teeter.agents.scripted import agnej_columns as columns
from teeter.agents.scripted.agnej import (
    GOOD_MARGIN,
    GRIP_FORCE,
    GRIP_TORQUE,
    WOBBLE,
    Careful,
    Mask,
)
from teeter.envs.arrays import Bools, Floats, Records
from teeter.envs.games.agnej.field import THICKNESS, WIDTH
from teeter.envs.games.agnej.offers import PIECE
from teeter.envs.geometry.nudging import NUDGES
from teeter.envs.spaces.layout import Features

# m. Where all blocks lie flat and some spot leaves this margin, the hints are good enough.
PLAIN_MARGIN = 0.006
# A nudge must add this much to the chance of getting through the placement.
WORTH_A_NUDGE = 0.02
# That of the blocks, where the options give none.
FRICTION = 0.4
# How many of the blocks that look best to build on it examines.
EXAMINED = 4


class CarefulV1(Careful):
    """Plays as `Careful` does on tidy stacks. Elsewhere, it weighs the chance of each move."""

    def choose_spot(self, features: Features, mask: Mask) -> int:
        spots, blocks = features["spot"], features["block"]
        under = blocks["under_target"] > 0
        if not under.any() or (spots["balance"].max() >= PLAIN_MARGIN and _flat(blocks, under)):
            return super().choose_spot(features, mask)
        column = self.column(features)
        chance, margin = self.spot_chances(features, column)
        if (nudge := self.helpful_nudge(features, mask, column, chance.max())) is not None:
            return nudge
        tidiness = np.minimum(margin, GOOD_MARGIN) - 0.01 * spots["distance"]
        return self._best(mask, "place", chance + 0.1 * tidiness)

    def rate_targets(self, features: Features) -> Floats:
        blocks, worth = features["block"], super().rate_targets(features).astype(float)
        present = blocks["present"] > 0
        worth[~present] = -np.inf
        if _flat(blocks, present) and blocks["balance_with"][worth.argmax()] >= PLAIN_MARGIN:
            return worth
        for row in np.argsort(-worth)[: min(EXAMINED, present.sum())]:
            column = columns.column_under(blocks, row)
            worth[row] += 1000 * columns.best_chance(column, 1.0, self.options.hand_error) ** 0.1
        return worth

    def odds(self, features: Features) -> Floats:
        blocks, odds = features["block"], super().odds(features)
        if _flat(blocks, blocks["present"] > 0):
            return odds
        tips_at, height, margin = columns.carry_limits(blocks)
        weight = (blocks["riders"].round() + 1) * PIECE.mass * float(features.header["gravity"])
        slips_at = (GRIP_TORQUE / weight - np.linalg.norm(blocks["load_offset"], axis=1)) / height
        bearable = np.minimum(tips_at, slips_at).clip(0)
        arrives = erf(bearable / (WOBBLE * np.sqrt(2 * weight))) ** 2 * (weight < GRIP_FORCE)
        least: Floats = np.minimum(odds, arrives) * ndtr(margin / columns.DOUBT)
        return least

    def choose_push(self, features: Features, mask: Mask) -> int:
        nudged = features["nudged"][0]
        if not nudged["under_target"]:
            return super().choose_push(features, mask)
        chances = self.nudge_chances(features, self.column(features))[round(nudged["beneath"])]
        actions = [self.layout.action(verb) for verb in NUDGES]
        return actions[np.where(mask[actions], chances, -1).argmax()]

    def column(self, features: Features) -> Records:
        """The column under the block that is being built on."""
        return columns.column_under(features["block"], int(features["block"]["chosen"].argmax()))

    def spot_chances(self, features: Features, column: Records) -> tuple[Floats, Floats]:
        """For each spot, the chance that what the hand holds stands there, and the least margin."""
        spots, miss = features["spot"], self.options.hand_error
        weight = 1.0 if features.header["hold"][0] else 2.0
        chance, margin = columns.bears_each(column, spots["position"].astype(float), weight, miss)
        # A column says nothing of a bridge, whether the new block makes one or it starts on one.
        hinted = ndtr(spots["balance"] / (columns.DOUBT + miss / 2))
        chance = np.where(spots["bridges"], np.maximum(chance, 0.9 * hinted), chance)
        if not features["block"]["on_table"][column["row"][0]]:
            chance, margin = np.minimum(chance, hinted), np.minimum(margin, spots["balance"])
        return chance * spots["present"], margin

    def nudge_chances(self, features: Features, column: Records) -> Floats:
        left = round(float(features.header["nudges_left"]))
        return columns.nudge_chances(column, left, self.friction, self.options.hand_error)

    def helpful_nudge(
        self, features: Features, mask: Mask, column: Records, chance: float
    ) -> int | None:
        """The nudge that does most for a placement that now has this chance, if any is worth it."""
        actions = self.layout.action("nudge") + column["row"]
        if chance > 1 - WORTH_A_NUDGE or not mask[actions].any():
            return None
        chances = self.nudge_chances(features, column).max(axis=1) * mask[actions]
        return int(actions[chances.argmax()]) if chances.max() > chance + WORTH_A_NUDGE else None

    @property
    def friction(self) -> float:
        """The most that the options allow."""
        return float(np.max(self.options.friction or FRICTION))


def _flat(blocks: Records, among: Bools) -> bool:
    return bool(blocks["extent"][among, 2].max() < (WIDTH + THICKNESS) / 2)
