"""Agents playing matches, here or on workers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from itertools import chain

from teeter.agents.entrants import Entrant
from teeter.envs.adapters.aec import TeeterEnv
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.errors import about
from teeter.envs.spaces.layout import Observation
from teeter.experiments.evaluation.results import GameRecord
from teeter.experiments.evaluation.seating import Fixture, Seating
from teeter.experiments.execution.runner import Runner, in_tasks
from teeter.experiments.execution.seeds import agent_seed

_GAMES_PER_TASK = 4


class Players:
    """The agents in some seats of one match. The caller applies what they choose."""

    def __init__(
        self, match: Match, entrants: Mapping[int, Entrant], seeds: Mapping[int, int] | None = None
    ) -> None:
        """Each seat's agent is seeded from its own seed in `seeds`, or else from the match's."""
        self._match, self._entrants = match, entrants
        # Agents are made with an environment, and may keep it and look at it.
        self._env = TeeterEnv(match.game)
        self._env.follow(match)
        self.agents = {
            seat: entrant.factory(self._env, agent_seed((seeds or {}).get(seat, match.seed), seat))
            for seat, entrant in entrants.items()
        }

    def choose(self, observation: Observation | None = None) -> int:
        """The mover's action. If it would be refused, an `InputError` names the agent."""
        match = self._match
        self._env.follow(match)
        action = self.agents[match.mover].act(observation or match.observe(match.mover))
        with about(f'agent "{self._entrants[match.mover].name}"'):
            match.check_action(action)
        return action


def decisions(match: Match, seating: Seating) -> Iterator[int]:
    """Each action that the agents choose, until the match is over. The caller applies it."""
    players = Players(match, dict(enumerate(seating)))
    return (players.choose() for _ in iter(lambda: match.is_over, True))


def play_fixtures(game: Game, fixtures: Sequence[Fixture]) -> list[GameRecord]:
    records = []
    for seed, seating in fixtures:
        match = Match(game, seed)
        for action in decisions(match, seating):
            match.apply_action(action)
        seats = tuple(entrant.name for entrant in seating)
        records.append(GameRecord(**asdict(match.result()), seed=seed, seats=seats))
    return records


def play(game: Game, fixtures: Iterable[Fixture], runner: Runner) -> Iterator[GameRecord]:
    tasks = in_tasks(fixtures, _GAMES_PER_TASK)
    return chain.from_iterable(runner.map(partial(play_fixtures, game), tasks))
