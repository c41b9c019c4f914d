"""Playing the learner's games, for any algorithm. This is what a worker does for the loop."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from teeter.agents.loading import resolve_agent
from teeter.agents.policy import Policy
from teeter.configs.training import TrainingConfig
from teeter.envs.adapters.lockstep import Outcome, Play
from teeter.envs.arrays import Arrays, Floats
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.core.progress import Result
from teeter.envs.errors import SimulationError
from teeter.envs.spaces import actions
from teeter.envs.spaces.layout import Observation
from teeter.experiments.evaluation.playing import Fixture, Players, decisions, play_out
from teeter.experiments.execution.runner import in_tasks
from teeter.experiments.execution.seeds import Purpose, derive_seed
from teeter.experiments.training.league import Pairing

# Turns for which a truncated game may go on, until each of the learner's seats is to move again.
OVERTIME = 100


class Chosen(NamedTuple):
    action: int
    value: float  # What the game is thought to be worth to the mover.
    note: Any  # What else the collector worked out as it chose.


@dataclass
class Transition:
    """One of the learner's decisions."""

    observation: Observation
    action: int
    value: float
    note: Any
    seat: int
    turn: int
    rewards: Floats  # What each seat earned from here to the learner's next decision.
    # Whether it came after `max_turns`. It then only shows what the game was still worth.
    is_overtime: bool


@dataclass(frozen=True)
class Episode:
    """The learner's decisions from one start to the end, in their order."""

    transitions: list[Transition]
    result: Result
    # If the learner had every seat, those that are on the side of the first.
    first_side: Collection[int] | None


class Collector(ABC):
    """An algorithm's way of playing the learner's seats, and of making samples from that."""

    def __init__(self, config: TrainingConfig, game: Game, policy: Policy) -> None:
        self.config, self.game, self.policy = config, game, policy
        self.network = policy.network(game)

    @abstractmethod
    def decide(
        self, match: Match, observation: Observation, rng: np.random.Generator
    ) -> Play[Chosen]:
        """The mover's action. The match must stay as it is."""

    @abstractmethod
    def samples(self, episode: Episode) -> list[dict[str, Any]]:
        """Each is an observation with further numbers or arrays, and counts as a step."""


@dataclass(frozen=True)
class TrainingGame:
    result: Result
    # The learner's share of the game, from 0 to 1, and whom it was against. It follows the payoff,
    # since that averages a half among equals however many play, and a count of wins does not.
    points: float
    opponent: str | None
    samples: Arrays  # From the game itself, and then from its rewinds and its tour.


def stacked(samples: Sequence[Mapping[str, Any]]) -> Arrays:
    return {key: np.array([each[key] for each in samples]) for key in next(iter(samples), ())}


def joined(parts: Sequence[Arrays]) -> Arrays:
    parts = [part for part in parts if part]
    return {key: np.concatenate([part[key] for part in parts]) for key in next(iter(parts), ())}


def or_error(play: Callable[..., Play[Outcome]], *given: Any) -> Play[Outcome | SimulationError]:
    """A game that cannot be simulated gives its error, and the others of its group go on."""
    try:
        return (yield from play(*given))
    except SimulationError as error:
        return error


def demonstration(game: Game, fixture: Fixture) -> Play[Arrays]:
    """A teacher's game: each observation, with the action that it chose."""
    match, samples = Match(game, fixture.seed), []
    players = Players(match, dict(enumerate(fixture.seating)))
    while not match.is_over:
        action = yield from players.decide()
        choice, _ = actions.parts(action, game.is_continuous)
        samples.append({**match.observe(match.mover), "action": choice})
        match.apply_action(action)
    return stacked(samples)


def collect(
    kind: type[Collector],
    config: TrainingConfig,
    game: Game,
    policy: Policy,
    pairings: Sequence[Pairing],
) -> tuple[list[TrainingGame | SimulationError], dict[str, float]]:
    """Play these games in the config's groups.

    It also gives the CPU time: "physics" is all that the games took, and "inference" is the rest.
    """
    collector, games, in_games = kind(config, game, policy), [], list[float]()
    started, cpu_started = time.perf_counter(), time.thread_time()
    for group in in_tasks(pairings, config.collection.group_size):
        plays = (_timed(or_error(_Deal(collector, each).play), in_games) for each in group)
        rivals = (each.opponent.factory for each in group if each.opponent)
        games += play_out(plays, [policy, *rivals], group[0].seed)
    share = sum(in_games) / (time.perf_counter() - started)
    cpu = time.thread_time() - cpu_started
    return games, {"physics": share * cpu, "inference": (1 - share) * cpu}


def _timed(play: Play[Outcome], seconds: list[float]) -> Play[Outcome]:
    """Notes how long it runs between its queries. A CPU clock would take a system call for each."""
    answer = None
    while True:
        started = time.perf_counter()
        try:
            query = play.send(answer)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        finally:
            seconds.append(time.perf_counter() - started)
        answer = yield query


class _Deal:
    """One pairing: a whole game, and then the rewinds and the tour that the config asks for."""

    def __init__(self, collector: Collector, pairing: Pairing) -> None:
        self._collector, self._pairing = collector, pairing
        self._game, self._settings = collector.game, collector.config.collection
        self._rng = np.random.default_rng(derive_seed(Purpose.AGENT, pairing.seed))

    def play(self) -> Play[TrainingGame]:
        (seed, seat, opponent), settings = self._pairing, self._settings
        match, starts = Match(self._game, seed), list[Match]()
        episodes = [(yield from self._episode(match, starts if settings.rewinds else None))]
        for _ in range(settings.rewinds):
            again = self._play_on(starts, settings.rewind_turns, settings.chain_rewinds)
            episodes.append((yield from again))
        if settings.tour_share and self._rng.random() < settings.tour_share:
            tour = self._tour()
            for _ in range(settings.tour_starts):
                episodes.append((yield from self._play_on(tour, len(tour), chains=False)))
        samples = stacked([each for e in episodes for each in self._collector.samples(e)])
        result = episodes[0].result
        points = (1 + result.payoff(match.side(seat))) / 2
        return TrainingGame(result, points, opponent.name if opponent else None, samples)

    def _tour(self) -> list[Match]:
        """The start of each turn when `careful` plays this deal in every seat."""
        match, starts = Match(self._game, self._pairing.seed), list[Match]()
        for action in decisions(match, [resolve_agent("careful", self._game)]):
            _keep_turn_start(match, starts)
            match.apply_action(action)
        return starts

    def _play_on(self, starts: list[Match], among: int, chains: bool) -> Play[Episode]:
        """Play from one of the last so many starts, with new chance.

        If it chains, the starts of its own turns take the place of those after that one.
        """
        drawn = int(self._rng.integers(max(len(starts) - among, 0), len(starts)))
        if chains:
            del starts[drawn + 1 :]
        return self._episode(starts[drawn].imagine(self._seed()), starts if chains else None)

    def _episode(self, match: Match, turn_starts: list[Match] | None) -> Play[Episode]:
        (_, seat, opponent), everyone = self._pairing, range(self._game.players)
        others = {n: opponent for n in everyone if opponent and n not in match.side(seat)}
        rivals = Players(match, others, {n: self._seed() for n in others}) if others else None
        made: list[Transition] = []

        def choose(is_overtime: bool) -> Play[int]:
            if rivals and match.mover in others:
                return (yield from rivals.decide())
            observation = match.observe(match.mover)
            chosen = yield from self._collector.decide(match, observation, self._rng)
            where, rewards = (match.mover, match.progress.turn), np.zeros(len(everyone))
            made.append(Transition(observation, *chosen, *where, rewards, is_overtime))
            return chosen.action

        while not match.is_over:
            if turn_starts is not None:
                _keep_turn_start(match, turn_starts)
            action, leads = (yield from choose(False)), self._leads(match)
            match.apply_action(action)
            self._pay(made, match, leads)
        result = match.result()

        # A network only knows what a game is worth to its mover, so the others must get to move.
        if waiting := {decision.seat for decision in made if match.is_truncated}:
            leads = self._leads(match)
            match.prolong(OVERTIME)
            self._pay(made, match, leads)
        while waiting and not match.is_over:
            waiting.discard(match.mover)
            action, leads = (yield from choose(True)), self._leads(match)
            if waiting:
                match.apply_action(action)
                self._pay(made, match, leads)
        return Episode(made, result, None if opponent else match.side(0))

    def _pay(self, made: Sequence[Transition], match: Match, leads_before: Floats | float) -> None:
        if made:
            gained = self._leads(match) - leads_before
            made[-1].rewards += np.add(match.rewards, self._settings.lead_weight * gained)

    def _leads(self, match: Match) -> Floats | float:
        if not self._settings.lead_weight:
            return 0.0
        return np.array([match.lead(seat) for seat in range(self._game.players)])

    def _seed(self) -> int:
        return int(self._rng.integers(2**53))


def _keep_turn_start(match: Match, starts: list[Match]) -> None:
    if not starts or match.progress.turn != starts[-1].progress.turn:
        starts.append(match.clone())
