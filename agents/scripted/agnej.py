"""A careful Agnej player."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import erf

from teeter.agents.scripted.base import Scripted
from teeter.envs.arrays import Floats
from teeter.envs.games.agnej.field import THICKNESS, WIDTH
from teeter.envs.games.agnej.offers import PIECE
from teeter.envs.games.agnej.state import Decision
from teeter.envs.spaces.layout import Features, Observation

Mask = NDArray[np.int8]

# m. With less margin than this, a miss of the hand may well bring a placement down.
SAFE_MARGIN = 0.003
# m. A margin beyond this is no better.
GOOD_MARGIN = 0.008
# m. A foundation this far from the others leaves room to carry past it.
ELBOW_ROOM = 0.12
# What it expects of its own hand, fitted to the odds of the carry: the tilt's spread (radians)
# under a newton, and what the grip holds (N and N m).
WOBBLE, GRIP_FORCE, GRIP_TORQUE = 0.084, 6.0, 0.1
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


class Careful(Scripted):
    """Builds low, flat and centred, and carries off as much as the score makes worth the risk."""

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

    def _best(self, mask: Mask, verb: str, worth: Floats) -> int:
        rows = self.layout.open_rows(mask, verb)
        best = rows[worth[rows] >= worth[rows].max() - 1e-6]
        return self.layout.action(verb, int(self.rng.choice(best)))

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
        margin = np.minimum(spots["balance"], np.where(spots["bridges"], WIDTH, spots["margin"]))
        if margin[spots["present"] > 0].max() < SAFE_MARGIN:
            nudgeable = self.layout.open_rows(mask, "nudge")
            joints = (blocks["under_target"] > 0) & (blocks["on_table"] == 0)
            strain = np.where(joints, blocks["strain"], np.inf)
            if strain[nudgeable].min(initial=np.inf) < SAFE_MARGIN:
                return self._best(mask, "nudge", -strain)
        return self._best(mask, "place", np.minimum(margin, GOOD_MARGIN) - 0.01 * spots["distance"])

    def choose_push(self, features: Features, mask: Mask) -> int:
        """Toward the middle of the support, across whichever edge the weight is nearer to."""
        nudged = features["nudged"]
        along, across = nudged["lean"][0] / nudged["extent"][0, :2]
        gains = {
            "nudge_forward": -along,
            "nudge_back": along,
            "nudge_left": -across,
            "nudge_right": across,
        }
        open_verbs = [verb for verb in gains if mask[self.layout.action(verb)]]
        return self.layout.action(max(open_verbs, key=lambda verb: gains[verb]))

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
        footing: Floats = 4 * safety - 100 * blocks["carries"] - narrow - blocks["position"][:, 2]
        return footing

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
        odds = _arrival(blocks["riders"].round(), blocks["tips_at"], off_centre, gravity)
        sound = (blocks["shared"] == 0) & (blocks["balance_without"] > 0)
        return odds * np.where(sound, 1, 0.05)


def _arrival(riders: Floats, tips_at: Floats, off_centre: Floats | float, gravity: float) -> Floats:
    """The chance that the hand's tilt stays within what the riders and the grip can bear."""
    weight = (riders + 1) * PIECE.mass * gravity
    slips_at = (GRIP_TORQUE / weight - off_centre) / ((riders + 1) * THICKNESS / 2)
    bearable = np.minimum(tips_at, slips_at).clip(0)
    odds: Floats = erf(bearable / (WOBBLE * np.sqrt(2 * weight))) ** 2 * (weight < GRIP_FORCE)
    return odds


@lru_cache(maxsize=2)
def _duel(blocks: int, gravity: float) -> Floats:
    """What a duel over two tidy stacks is worth to the mover [0] and to the other player [1].

    The other axes are the blocks in each stack, and `blocks` plus the mover's lead.
    """
    riders = np.arange(MOST_PLANNED, dtype=float)
    tips_at = np.arctan2(USUAL_MARGIN, riders * THICKNESS / 2)
    odds = _arrival(riders, tips_at, WIDTH / 2 - USUAL_MARGIN, gravity)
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
