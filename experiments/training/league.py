"""Whom the learner meets: itself, its frozen past selves, and fixed opponents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from teeter.agents.loading import Entrant
from teeter.agents.policy import Policy
from teeter.configs.training import LeagueSettings
from teeter.envs.core.game import Game

# Elo points that one game can move the learner's rating by, and those that make the odds tenfold.
ELO_STEP, ELO_SCALE = 16, 400
# The share of a running result that the newest game makes up.
RECENT = 0.05
# A past self that always loses is still met this often, beside 1 for one that always wins.
LEAST_WEIGHT = 0.01

# The agent that a name in the config stands for.
Agents = Callable[[str], Entrant]


@dataclass(frozen=True)
class Member:
    """An opponent. One with no policy is a script or an object, and is found by its name."""

    name: str
    policy: Policy | None
    is_past_self: bool
    rating: float = 0.0
    # The learner's running result against it, with 1 for a win and a half for a draw.
    beaten: float = 0.5

    def entrant(self, agents: Agents) -> Entrant:
        return Entrant(self.name, self.policy) if self.policy else agents(self.name)


class Pairing(NamedTuple):
    """A game: the learner has this seat and its partners', and the opponent has the others."""

    seed: int
    seat: int
    opponent: Entrant | None  # With none, the learner has every seat.


@dataclass(frozen=True)
class League:
    members: tuple[Member, ...] = ()
    # Elo, from games against past selves, whose own ratings are frozen with them. It starts at 0.
    rating: float = 0.0

    @staticmethod
    def of(opponents: Sequence[Entrant]) -> "League":
        """A league of fixed opponents. Their weights are copied, so they stay as they are now."""
        policies = {name: made if isinstance(made, Policy) else None for name, made, _ in opponents}
        return League(tuple(Member(name, policy, False) for name, policy in policies.items()))

    @property
    def pool(self) -> list[Member]:
        return [member for member in self.members if member.is_past_self]

    @property
    def fixed(self) -> list[Member]:
        return [member for member in self.members if not member.is_past_self]

    def pair(self, seed: int, config: LeagueSettings, agents: Agents, game: Game) -> Pairing:
        rng, players = np.random.default_rng([seed, 3]), game.players
        seat, draw = int(rng.integers(players)), rng.random()
        fixed_share = config.opponent_share if self.fixed else 0
        rivals = self.fixed if draw < fixed_share else self.pool
        if players == 1 or not rivals or draw >= fixed_share + config.pool_share:
            return Pairing(seed, seat, None)
        odds = np.array([(1 - rival.beaten) ** 2 + LEAST_WEIGHT for rival in rivals])
        rival = rivals[rng.choice(len(rivals), p=odds / odds.sum())]
        return Pairing(seed, seat, rival.entrant(agents))

    def after(self, name: str, points: float) -> "League":
        """The league once the learner has taken these points from a game against a member."""
        rival = next(member for member in self.members if member.name == name)
        met = replace(rival, beaten=rival.beaten + RECENT * (points - rival.beaten))
        expected = 1 / (1 + 10 ** ((rival.rating - self.rating) / ELO_SCALE))
        gain = ELO_STEP * (points - expected) if rival.is_past_self else 0
        return League(tuple(met if m is rival else m for m in self.members), self.rating + gain)

    def joined_by(self, policy: Policy, update: int, pool_size: int) -> "League":
        """With the learner's present self frozen. A full pool loses its most beaten member."""
        kept = sorted(self.pool, key=lambda member: member.beaten)[: pool_size - 1]
        new = Member(f"<update {update}>", replace(policy, greedy=False), True, self.rating)
        return replace(self, members=(*self.fixed, *kept, new))
