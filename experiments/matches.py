"""Playing whole games between named agents."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import count, cycle, islice, takewhile
from typing import Any, NamedTuple

import numpy as np

from teeter.agents.loading import Recipe, recipe
from teeter.envs.aec import TeeterEnv
from teeter.envs.core.errors import InputError
from teeter.envs.core.progress import Ending

VERDICTS = ("wins", "losses", "draws")


class Purpose(IntEnum):
    """Seeds for different purposes come from different streams, so evaluation sees new games."""

    TRAINING = 0
    EVALUATION = 1
    AGENT = 2
    BENCHMARK = 3
    VALIDATION = 4
    IMITATION = 5
    BASELINE = 6


def derive_seed(purpose: Purpose, seed: int, *counters: int) -> int:
    words = np.random.SeedSequence(seed, spawn_key=(purpose, *counters)).generate_state(
        1, np.uint64
    )
    return int(words[0]) >> 11  # 53 bits, which any JSON reader keeps whole.


def agent_seed(game_seed: int, seat: int) -> int:
    return derive_seed(Purpose.AGENT, game_seed, seat) % 2**32


@dataclass(frozen=True)
class Result:
    """A finished game. Seats count from 0."""

    outcome: str
    winners: tuple[int, ...]
    losers: tuple[int, ...]
    scores: tuple[float, ...]
    turns: int

    @staticmethod
    def of(env: TeeterEnv) -> "Result":
        progress = env.game.progress
        ending = progress.ending
        assert ending is not None
        scores = tuple(progress.scores)
        return Result(ending.outcome, ending.winners, ending.losers, scores, progress.turn)

    def verdict(self, seat: int) -> str:
        """A game that nobody lost is a draw, and so is one that this seat neither won nor lost."""
        if not (self.winners and self.losers):
            return "draws"
        return "wins" if seat in self.winners else "losses" if seat in self.losers else "draws"

    def payoff(self, seats: Collection[int]) -> float:
        """What these seats are paid together for the outcome, from -1 to 1."""
        paid = Ending(self.outcome, self.winners, self.losers).payoffs(len(self.scores))
        return round(sum(paid[seat] for seat in seats), 9)

    def points(self, seats: Collection[int]) -> float:
        """1 if these seats together are paid more than the others, 0 if less, or else a half."""
        return float(1 + np.sign(self.payoff(seats))) / 2


class Entrant(NamedTuple):
    name: str
    recipe: Recipe


@dataclass(frozen=True)
class Matches:
    """A task: for each game, its seed and the agent in each seat."""

    game: str
    options: Mapping[str, Any]
    games: Sequence[tuple[int, Sequence[Entrant]]]


def line_up(names: Sequence[str], env: TeeterEnv) -> list[Entrant]:
    """An agent for each seat. Too few are repeated in order, so two make the teams A, B, A, B.

    Weights are read here, once, so a run that is still training enters as one policy.
    """
    players = env.options.players
    if len(names) > players:
        hint = f"give --option players={len(names)}"
        raise InputError(f"{len(names)} agents for {players} seats; {hint}")
    entrants = {name: Entrant(name, recipe(name, env)) for name in dict.fromkeys(names)}
    return [entrants[name] for name in islice(cycle(names), players)]


def decisions(env: TeeterEnv, recipes: Sequence[Recipe], seed: int) -> Iterator[int]:
    """Deal a game, and give each action that its agents choose. The caller takes the step."""
    env.reset(seed=seed)
    agents = [make(env, agent_seed(seed, seat)) for seat, make in enumerate(recipes)]
    progress = env.game.progress
    going_on = takewhile(lambda _: progress.ending is None, count())
    return (agents[progress.mover].act(env.observe(env.agent_selection)) for _ in going_on)


def take_step(env: TeeterEnv, name: str, action: int) -> None:
    """Step, and name the agent if its action is refused."""
    try:
        env.step(action)
    except InputError as error:
        raise InputError(f'agent "{name}": {error}') from None


def play_matches(task: Matches) -> list[Result]:
    env, results = TeeterEnv(task.game, **task.options), []
    for seed, entrants in task.games:
        for action in decisions(env, [entrant.recipe for entrant in entrants], seed):
            take_step(env, entrants[env.game.progress.mover].name, action)
        results.append(Result.of(env))
    return results
