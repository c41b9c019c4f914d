"""A careful Wreck That Tower player."""

from teeter.agents.scripted.base import Scripted
from teeter.envs.arrays import Floats
from teeter.envs.games.wreck_that_tower.rules import Decision
from teeter.envs.spaces.layout import Features, Observation

# How much a spot's distance from the tower's weight counts against it, beside its balance.
LEAN_COST = 0.2


class Careful(Scripted):
    """Lays each block flat where the tower balances best, and swings to do the most harm."""

    TIE = 1e-7

    def act(self, observation: Observation) -> int:
        features, mask = self.layout.read(observation["observation"]), observation["action_mask"]
        match self.layout.decision(features):
            case Decision.DRAFT | Decision.BLOCK | Decision.SWAP:
                return self._best(mask, "pick", self.rate_kinds(features))
            case Decision.STANCE:
                return self._best(mask, "hold", self.rate_stances(features))
            case Decision.SPOT:
                return self._best(mask, "place", self.rate_spots(features))
            case Decision.SIDE:
                return self._best(mask, "swing", self.rate_sides(features))
        return int(mask.argmax())

    def rate_kinds(self, features: Features) -> Floats:
        """Squat blocks first, which keeps the tower steady; but tall ones first when behind.

        A player who trails has more to gain from a collapse than to lose by one.
        """
        size, hands = features["kind"]["size"], features.header["hands"].round()
        squatness: Floats = size[:, 1] / size[:, 2]
        behind = hands[0] > hands[: self.options.players].min()
        drafting = self.layout.decision(features) == Decision.DRAFT
        return -squatness if behind and not drafting else squatness

    def rate_stances(self, features: Features) -> Floats:
        """The lowest, and of those the one along the top block, which shares the most with it."""
        stances = features["stance"]
        rating: Floats = 1e-4 * stances["turn"][:, 0] - stances["extent"][:, 2]
        return rating

    def rate_spots(self, features: Features) -> Floats:
        rating: Floats = features["spot"]["balance"] - LEAN_COST * features["spot"]["lean"]
        return rating

    def rate_sides(self, features: Features) -> Floats:
        """The base is knocked from under the tower, which therefore tips toward the ball."""
        rating: Floats = -features["side"]["tips_toward"]
        return rating
