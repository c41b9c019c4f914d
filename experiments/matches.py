"""Playing whole games between named agents."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy as np

from teeter.agents.loading import Recipe, recipe
from teeter.envs.aec import TeeterEnv
from teeter.envs.core.errors import InputError


class Purpose(IntEnum):
    """Seeds for different purposes come from different streams, so evaluation sees new games."""

    TRAINING = 0
    EVALUATION = 1
    AGENT = 2
    BENCHMARK = 3
    VALIDATION = 4


def derive_seed(purpose: Purpose, seed: int, *counters: int) -> int:
    words = np.random.SeedSequence(seed, spawn_key=(purpose, *counters)).generate_state(
        1, np.uint64
    )
    return int(words[0]) >> 11  # 53 bits, which any JSON reader keeps whole.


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
    agents = [
        make(env, derive_seed(Purpose.AGENT, seed, n) % 2**32) for n, make in enumerate(recipes)
    ]
    while env.game.progress.ending is None:
        yield agents[env.game.progress.mover].act(env.observe(env.agent_selection))


def take_step(env: TeeterEnv, entrants: Sequence[Entrant], action: int) -> None:
    """Step, and name the agent if its action is refused."""
    name = entrants[env.game.progress.mover].name
    try:
        env.step(action)
    except InputError as error:
        raise InputError(f'agent "{name}": {error}') from None


def play_matches(task: Matches) -> list[Result]:
    env, results = TeeterEnv(task.game, **task.options), []
    for seed, entrants in task.games:
        for action in decisions(env, [entrant.recipe for entrant in entrants], seed):
            take_step(env, entrants, action)
        results.append(Result.of(env))
    return results
