"""A careful Agnej player."""

from functools import lru_cache

import numpy as np
from scipy.special import ndtr

from teeter.agents.scripted.agnej import columns
from teeter.agents.scripted.base import Mask, Scripted
from teeter.envs.arrays import Bools, Floats, Records
from teeter.envs.games.agnej.field import THICKNESS, WIDTH
from teeter.envs.games.agnej.offers import PIECE
from teeter.envs.games.agnej.risks import arrival
from teeter.envs.games.agnej.state import Decision
from teeter.envs.geometry.nudging import NUDGES
from teeter.envs.spaces.layout import Features, Observation

# m. With less margin than this, a miss of the hand may well bring a placement down.
SAFE_MARGIN = 0.003
# m. A margin beyond this is no better.
GOOD_MARGIN = 0.008
# m. A foundation this far from the others leaves room to carry past it.
ELBOW_ROOM = 0.12
# m. The margin that it expects of the stacks that are still to be carried.
USUAL_MARGIN = WIDTH / 2 - 0.002
# It plans for loads of up to this many blocks.
MOST_PLANNED = 24
# And for duels over up to this many. The plan grows as their cube.
LONGEST_DUEL = 108
# A win is worth 1 to it and a loss 0. At a half for a draw, it would only mirror its rival.
DRAW = 0.25
# It votes to end the build-up only when it then expects to win at least this often.
SURE = 0.9
# m. Where all blocks lie flat and some spot leaves this margin, the hints are good enough.
PLAIN_MARGIN = 0.006
# A nudge must add this much to the chance of getting through the placement.
WORTH_A_NUDGE = 0.02
# That of the blocks, where the options give none.
FRICTION = 0.4
# How many of the blocks that look best to build on it examines.
EXAMINED = 4


class Careful(Scripted):
    """Builds low, flat and centred, and carries off as much as the score makes worth the risk.

    On tidy stacks it goes by the hints. Elsewhere, it weighs the chance of each move.
    """

    def act(self, observation: Observation) -> int:
        features, mask = self.layout.read(observation["observation"]), observation["action_mask"]
        match self.layout.decision(features):
            case Decision.STANCE:
                return self.choose_stance(features, mask)
            case Decision.REGION:
                room = np.minimum(features["spot"]["room"], ELBOW_ROOM)
                return self._best(mask, "region", room)
            case Decision.SPOT:
                return self.choose_spot(features, mask)
            case Decision.TARGET:
                return self._best(mask, "target", self.rate_targets(features))
            case Decision.PUSH:
                return self.choose_push(features, mask)
            case Decision.VOTE:
                return self._vote(features)
            case Decision.TAKE:
                return self._best(mask, "take", self.rate_takes(features))
            case Decision.CARRY:
                ways = features["way"]
                return self._best(mask, "carry", -ways["in_the_way"] - ways["distance"])
        # A block costs a point, and the builder is no likelier than anyone else to carry it off.
        return self.layout.action("pass")

    def choose_stance(self, features: Features, mask: Mask) -> int:
        blocks, stances, passing = features["block"], features["stance"], self.layout.action("pass")
        if mask[passing] and (blocks["balance_with"][blocks["chosen"] > 0] < SAFE_MARGIN).any():
            return passing
        lowest_in_line = -stances["extent"][:, 2] + 0.001 * stances["turn"][:, 0]
        return self._best(mask, "hold_one", lowest_in_line)

    def choose_spot(self, features: Features, mask: Mask) -> int:
        spots, blocks = features["spot"], features["block"]
        if not blocks["chosen"].any():
            return self._best(mask, "place", np.minimum(spots["room"], ELBOW_ROOM))
        tidiness = np.minimum(spots["balance"], GOOD_MARGIN) - 0.01 * spots["distance"]
        if spots["balance"].max() >= PLAIN_MARGIN and _flat(blocks, blocks["under_target"] > 0):
            return self._best(mask, "place", tidiness)
        column = self.column(features)
        chance = self.spot_chances(features, column)
        if (nudge := self.helpful_nudge(features, mask, column, chance.max())) is not None:
            return nudge
        return self._best(mask, "place", chance + 0.1 * tidiness)

    def choose_push(self, features: Features, mask: Mask) -> int:
        """The way that helps its placement most, or else toward the middle of the support."""
        nudged = features["nudged"][0]
        if nudged["under_target"]:
            gains = self.nudge_chances(features, self.column(features))[round(nudged["beneath"])]
        else:
            along, across = nudged["lean"] / nudged["extent"][:2]
            gains = np.array([-along, along, -across, across])
        actions = [self.layout.action(verb) for verb in NUDGES]
        return actions[np.where(mask[actions], gains, -np.inf).argmax()]

    def _vote(self, features: Features) -> int:
        """It agrees if it would remove first, and could settle the game with that one carry."""
        header, blocks = features.header, features["block"]
        taken = blocks["riders"].round() + 1
        decisive = header["lead"] + 2 * taken > header["standing"] + 0.5
        sure = (decisive & (blocks["present"] > 0) & (self.odds(features) > SURE)).any()
        return self.layout.action("agree" if header["placed_last"][0] and sure else "refuse")

    def rate_targets(self, features: Features) -> Floats:
        """How good each block is to build on: bare, balanced, broad and low, in that order."""
        blocks = features["block"]
        safety = np.minimum(blocks["balance_with"] / SAFE_MARGIN, 1)
        narrow = blocks["extent"][:, 1] < (WIDTH + THICKNESS) / 2
        present, height = blocks["present"] > 0, blocks["position"][:, 2]
        footing = 4 * safety - 100 * blocks["carries"] - narrow - height
        worth = np.where(present, footing, -np.inf).astype(float)
        if _flat(blocks, present) and blocks["balance_with"][worth.argmax()] >= PLAIN_MARGIN:
            return worth
        for row in np.argsort(-worth)[: min(EXAMINED, present.sum())]:
            column = columns.column_under(blocks, row)
            worth[row] += 1000 * columns.best_chance(column, 1.0, self.options.hand_error) ** 0.1
        return worth

    def rate_takes(self, features: Features) -> Floats:
        """What the game is worth after each take, as if it faced the leading rival alone."""
        header, blocks = features.header, features["block"]
        most = min(len(blocks), LONGEST_DUEL)
        taken, stump = blocks["riders"].round() + 1, blocks["beneath"].round()
        elsewhere = (header["standing"].round() - taken - stump).clip(0)
        # The two of them get their share of what is left.
        left = np.ceil(np.array([stump, elsewhere]) * 2 / self.options.players).astype(np.intp)
        left = left.clip(max=most)
        lead = np.clip(header["lead"].round() + taken, -most, most).astype(np.intp)
        duel = _duel(most, round(float(header["gravity"]), 2))
        winning = duel[1, left[0], left[1], most - lead]
        # In a game that is settled either way, it still prefers points, and safe ones.
        odds = self.odds(features)
        prospects: Floats = odds * winning + 1e-4 * odds**8 * taken
        return prospects

    def odds(self, features: Features) -> Floats:
        """The chance of carrying each block off with nothing falling."""
        blocks, gravity = features["block"], float(features.header["gravity"])
        off_centre = np.linalg.norm(blocks["load_offset"], axis=1)
        odds = arrival(blocks["riders"].round(), blocks["tips_at"], off_centre, PIECE.mass, gravity)
        stays = ndtr(blocks["balance_without"] / columns.DOUBT) * (blocks["shared"] == 0)
        both: Floats = odds * np.maximum(stays, 0.05)
        return both

    def column(self, features: Features) -> Records:
        """The column under the block that is being built on."""
        return columns.column_under(features["block"], int(features["block"]["chosen"].argmax()))

    def spot_chances(self, features: Features, column: Records) -> Floats:
        """For each spot, the chance that what the hand holds stands there."""
        spots, miss = features["spot"], self.options.hand_error
        weight = 1.0 if features.header["hold"][0] else 2.0
        chance = columns.bears(column, spots["position"].astype(float), weight, miss)
        # A column says nothing of a bridge, whether the new block makes one or it starts on one.
        hinted = ndtr(spots["balance"] / (columns.DOUBT + miss / 2))
        chance = np.where(spots["bridges"], np.maximum(chance, 0.9 * hinted), chance)
        if not features["block"]["on_table"][column["row"][0]]:
            chance = np.minimum(chance, hinted)
        return np.where(spots["present"], chance, 0)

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


@lru_cache(maxsize=2)
def _duel(blocks: int, gravity: float) -> Floats:
    """What a duel over two tidy stacks is worth to the mover [0] and to the other player [1].

    The other axes are the blocks in each stack, and `blocks` plus the mover's lead.
    """
    riders = np.arange(MOST_PLANNED, dtype=float)
    tips_at = np.arctan2(USUAL_MARGIN, riders * THICKNESS / 2)
    odds = arrival(riders, tips_at, WIDTH / 2 - USUAL_MARGIN, PIECE.mass, gravity)
    leads = np.arange(-blocks, blocks + 1)
    worth = np.zeros((2, blocks + 1, blocks + 1, len(leads)))
    worth[:, 0, 0] = np.where(leads == 0, DRAW, [leads > 0, leads < 0])
    loads = np.arange(1, MOST_PLANNED + 1)[:, None]
    for high in range(1, blocks + 1):
        for low in range(min(high, blocks - high) + 1):
            taken = np.vstack([loads[:high], loads[:low]])
            from_high = np.arange(len(taken))[:, None] < len(loads[:high])
            reply = blocks - np.minimum(leads + taken, blocks)
            theirs, mine = worth[:, high - taken * from_high, low - taken * ~from_high, reply]
            arrives = odds[taken - 1]
            results = np.array([arrives * mine, arrives * theirs + 1 - arrives])
            best = results[:, results[0].argmax(axis=0), np.arange(len(leads))]
            worth[:, high, low] = worth[:, low, high] = best
    return worth
