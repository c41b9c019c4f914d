"""Who sits where, and on which deal. Every series of games is scheduled here."""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from typing import NamedTuple

from teeter.agents.entrants import Entrant, Roster
from teeter.agents.networks.architecture import Networks, named_networks
from teeter.agents.protocol import AgentLike
from teeter.envs.core.game import Game
from teeter.envs.errors import InputError
from teeter.experiments.execution.seeds import Purpose, derive_seed

Seating = Sequence[Entrant]


class Fixture(NamedTuple):
    """A game to be played."""

    seed: int
    seating: Seating


def as_list(agents: AgentLike | Sequence[AgentLike]) -> list[AgentLike]:
    listed = list(agents) if isinstance(agents, list | tuple) else [agents]
    if not listed:
        raise InputError("give at least one agent")
    return listed  # type: ignore[return-value]


def enter(agents: Sequence[AgentLike], game: Game, network: Networks = None) -> list[Entrant]:
    roster = Roster(named_networks(network))
    return [roster.entrant(agent, game) for agent in agents]


def line_up(agents: Sequence[AgentLike], game: Game, network: Networks = None) -> list[Entrant]:
    """An agent for each seat. Too few are repeated in order, so two make the teams A, B, A, B."""
    if len(agents) > game.players:
        raise InputError(
            f"{len(agents)} agents for {game.players} seats; set players={len(agents)} with",
            "options",
        )
    return list(islice(cycle(enter(agents, game, network)), game.players))


def rotations(seating: Seating) -> list[Seating]:
    """The distinct rotations. In the nth, whoever had seat i has seat i + n."""
    names, count = [entrant.name for entrant in seating], len(seating)
    period = next(n for n in range(1, count + 1) if names[n:] + names[:n] == names)
    return [[seating[(seat - n) % count] for seat in range(count)] for n in range(period)]


def alternations(pair: Sequence[Entrant], players: int) -> list[Seating]:
    """Two agents in alternate seats, and then the other way round."""
    return [[pair[(seat + n) % 2] for seat in range(players)] for n in range(2)]


def schedule(
    seatings: Sequence[Seating], games: int, seed: int, share_deals: bool = True
) -> Iterator[Fixture]:
    """The seatings in turn. If they share deals, luck falls on all agents alike."""
    for number in range(games):
        deal = number // len(seatings) if share_deals else number
        yield Fixture(derive_seed(Purpose.EVALUATION, seed, deal), seatings[number % len(seatings)])
