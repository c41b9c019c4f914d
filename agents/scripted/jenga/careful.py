"""A careful Jenga player."""

import numpy as np

from teeter.agents.scripted.base import Mask, Scripted
from teeter.envs.arrays import Bools, Floats, Records
from teeter.envs.games.jenga.rules import TAP_LIMIT, Decision
from teeter.envs.games.jenga.tower import PITCH, WIDTH
from teeter.envs.spaces.layout import Features, Observation

# N. A block that carries nothing slides at 0.075 N.
LOOSE = 0.1
# N. What a block with no fresh reading is taken to need. Four in ten are loose.
UNKNOWN = 0.3
# N. Blocks whose risks differ by less than this are as good as each other.
TASTE = 0.01
# Turns after which a reading is not trusted.
STALE = 4
# m. The load should bear at least this far inside what is left of the level.
SAFE_MARGIN = 0.006


class Careful(Scripted):
    """Takes the loosest block that its level can spare, and builds toward the tower's axis."""

    def act(self, observation: Observation) -> int:
        features, mask = self.layout.read(observation["observation"]), observation["action_mask"]
        match self.layout.decision(features):
            case Decision.PICK:
                return self._pick(features["block"], mask)
            case Decision.COMMIT:
                return self._commit(features, mask)
            case Decision.PLACE:
                return self.choose_spot(features["spot"])
        return self.layout.action("wait")

    def _pick(self, blocks: Records, mask: Mask) -> int:
        risk = _risk(blocks) + self.distaste(blocks)
        eases = [(v, self.layout.open_rows(mask, v)) for v in ("ease_minus", "ease_plus")]
        open_blocks = np.union1d(eases[0][1], eases[1][1])
        best = int(open_blocks[risk[open_blocks].argmin()])
        unread = open_blocks[~_fresh(blocks)[open_blocks] & (_margin(blocks)[open_blocks] > 0)]
        if risk[best] > LOOSE and len(unread) and len(self.layout.open_rows(mask, "tap")):
            return self.layout.action("tap", int(unread[risk[unread].argmin()]))
        # What is dragged along should go toward the tower's axis, not further off it.
        verbs = [verb for verb, rows in eases if best in rows]
        return self.layout.action(verbs[0 if blocks["load_offset"][best, 0] > 0 else -1], best)

    def distaste(self, blocks: Records) -> Floats:
        """What breaks the tie between loose blocks, from 0 to about `TASTE`."""
        return self.rng.uniform(0, TASTE, len(blocks))

    def _commit(self, features: Features, mask: Mask) -> int:
        push_back = self.layout.action("push_back")
        stuck = features["hand"]["stuck"][0]
        return push_back if stuck and mask[push_back] else self.layout.action("finish")

    def choose_spot(self, spots: Records) -> int:
        cost = np.abs(spots["from_axis"] + spots["lean"]).sum(axis=1)
        return self.layout.action("place", int(np.where(spots["present"], cost, np.inf).argmin()))


def _fresh(blocks: Records) -> Bools:
    fresh: Bools = (blocks["tapped"] > 0) & (blocks["tap_age"] < STALE - 0.5)
    return fresh


def _margin(blocks: Records) -> Floats:
    """How far inside the rest of its level the load would bear, without each block."""
    slot, sides = blocks["slot"], blocks["side_mates"].round()
    # Measured from the level's middle, toward the block's own side.
    load = blocks["load_offset"][:, 1] + slot * PITCH
    toward = load * slot
    without_middle = np.where(sides == 2, PITCH + WIDTH / 2 - np.abs(load), -WIDTH)
    without_side = np.minimum(WIDTH / 2 - toward, WIDTH / 2 + sides * PITCH + toward)
    return np.where(
        slot == 0, without_middle, np.where(blocks["middle_mate"], without_side, -WIDTH)
    )


def _risk(blocks: Records) -> Floats:
    """In newtons of tap reading. A block that its level cannot spare is worse than any other."""
    # Of untapped blocks, the high ones carry least if they carry anything.
    force = np.where(_fresh(blocks), blocks["tap"], UNKNOWN) + 0.0005 * blocks["depth"]
    shortfall = np.clip(1 - _margin(blocks) / SAFE_MARGIN, 0, None)
    risk: Floats = np.maximum(force, LOOSE - 0.015) + TAP_LIMIT * shortfall**2
    return risk
