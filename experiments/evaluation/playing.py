"""Who sits where and on which deal, and playing those games."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from itertools import cycle, islice
from typing import NamedTuple

from teeter.agents.loading import Entrant, SharedObject
from teeter.agents.policy import Policy
from teeter.agents.protocol import AgentFactory, Player, make_player
from teeter.envs.adapters.lockstep import Outcome, Play, alone, together
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.errors import InputError, about
from teeter.envs.spaces.actions import Action, parts
from teeter.experiments.evaluation.records import GameRecord
from teeter.experiments.execution.seeds import Purpose, agent_seed, derive_seed

Seating = Sequence[Entrant]


class Fixture(NamedTuple):
    """A game to be played."""

    seed: int
    seating: Seating


def line_up(entrants: Sequence[Entrant], game: Game) -> Seating:
    """An agent for each seat. Too few are repeated in order, so two make the teams A, B, A, B."""
    if (count := len(entrants)) > game.players:
        raise InputError(
            f"{count} agents for {game.players} seats; set players={count} with", "options"
        )
    return list(islice(cycle(entrants), game.players))


def rotations(seating: Seating) -> list[Seating]:
    """The distinct rotations. In the nth, whoever had seat i has seat i + n."""
    names, count = [entrant.name for entrant in seating], len(seating)
    period = next(n for n in range(1, count + 1) if names[n:] + names[:n] == names)
    return [[seating[(seat - n) % count] for seat in range(count)] for n in range(period)]


def schedule(seatings: Sequence[Seating], games: int, seed: int) -> Iterator[Fixture]:
    """The seatings in turn. They share each deal, so that luck falls on all agents alike."""
    for number in range(games):
        deal, place = divmod(number, len(seatings))
        yield Fixture(derive_seed(Purpose.EVALUATION, seed, deal), seatings[place])


class Players:
    """The agents in some seats of one match. The caller applies what they choose."""

    def __init__(
        self, match: Match, entrants: Mapping[int, Entrant], seeds: Mapping[int, int] | None = None
    ) -> None:
        """Each seat's agent is seeded from its own seed in `seeds`, or else from the match's."""
        self._match, self.by_seat = match, dict[int, Player]()
        self._names = {seat: f'agent "{entrant.name}"' for seat, entrant in entrants.items()}
        for seat, entrant in entrants.items():
            seed = agent_seed((seeds or {}).get(seat, match.seed), seat)
            self.by_seat[seat] = make_player(entrant.factory, self._names[seat], match, seed)

    def choose(self) -> int:
        """The mover's action. If it would be refused, an `InputError` names the agent."""
        return alone(self.decide())

    def decide(self) -> Play[int]:
        """As `choose`, for a game that is one of many."""
        match = self._match
        action = yield from self.by_seat[match.mover].decide(match)
        with about(self._names[match.mover]):
            match.check_action(action)
        return action


def decisions(match: Match, seating: Seating) -> Iterator[int]:
    """Each action that the agents choose, until the match is over. The caller applies it."""
    players = Players(match, dict(enumerate(line_up(seating, match.game))))
    return (players.choose() for _ in iter(lambda: match.is_over, True))


def play_out(
    plays: Iterable[Play[Outcome]], agents: Sequence[AgentFactory], seed: int
) -> list[Outcome]:
    """Play games at once, unless an object is among the agents: it may remember its game."""
    with _networks_seeded(agents, seed):
        if any(isinstance(agent, SharedObject) for agent in agents):
            return [alone(each) for each in plays]
        return together(plays)


def play_fixtures(
    play: Callable[[Game, Fixture], Play[Outcome]], game: Game, fixtures: Sequence[Fixture]
) -> list[Outcome]:
    """One task for a worker: what `play` makes of each of these games."""
    agents = [entrant.factory for _, seating in fixtures for entrant in seating]
    return play_out((play(game, fixture) for fixture in fixtures), agents, fixtures[0].seed)


def _networks_seeded(agents: Sequence[AgentFactory], seed: int) -> AbstractContextManager[None]:
    """A user's network may draw random numbers as it plays."""
    if not any(isinstance(each, Policy) and each.architecture.user_class for each in agents):
        return nullcontext()
    from teeter.agents.networks.torch_calls import torch_seed

    return torch_seed(seed)


def game_record(game: Game, fixture: Fixture) -> Play[GameRecord]:
    match = Match(game, fixture.seed)
    players = Players(match, dict(enumerate(fixture.seating)))
    actions: list[Action] = []
    while not match.is_over:
        action = yield from players.decide()
        match.apply_action(action)
        choice, adjust = parts(action, game.is_continuous)
        assert choice is not None
        actions.append({"choice": choice, "adjust": tuple(adjust)} if adjust else choice)
    seats, result = tuple(entrant.name for entrant in fixture.seating), asdict(match.result())
    replies = {seat: dict(each.replies) for seat, each in players.by_seat.items() if each.replies}
    return GameRecord(**result, seed=match.seed, seats=seats, actions=(*actions,), replies=replies)
