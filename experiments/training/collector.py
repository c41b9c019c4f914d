"""Games as training data. This is what a worker does for the trainer."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from teeter.agents.networks.inference import predict, sample, torch_threads
from teeter.agents.policy import Policy
from teeter.configs.training import TrainingConfig
from teeter.envs.arrays import Floats, Ints, Vector
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.core.progress import Result
from teeter.envs.spaces.layout import Observation
from teeter.experiments.evaluation.playing import Players
from teeter.experiments.execution.seeds import Purpose, derive_seed
from teeter.experiments.training.league import Pairing


@dataclass(frozen=True)
class Rollout:
    """The learner's decisions in one game, seat after seat, and then those of its rewinds."""

    result: Result
    # The learner's share of the game, from 0 to 1, and whom it was against. It follows the payoff,
    # since that averages a half among equals however many play, and a count of wins does not.
    points: float
    opponent: str | None
    seconds: dict[str, float]
    observations: Vector
    masks: NDArray[np.int8]
    actions: Ints
    log_probs: Floats
    values: Floats
    advantages: Floats


@dataclass
class _Decision:
    observation: Observation
    action: int
    log_prob: float
    value: float
    turn: int
    reward: float = 0.0  # All that the seat earns before its next decision.
    advantage: float = 0.0


def collect(
    config: TrainingConfig, game: Game, policy: Policy, pairings: Sequence[Pairing]
) -> list[Rollout]:
    """Play these games, with the policy in the learner's seats."""
    with torch_threads(1):
        return [_Collector(config, game, policy, pairing).rollout() for pairing in pairings]


def advantages(
    rewards: Sequence[float],
    values: Sequence[float],
    turns: Sequence[int],
    final_value: float,
    gamma: float,
    gae_lambda: float,
) -> Floats:
    """GAE over one seat's decisions. Inside a turn both factors are 1, so none is taxed."""
    result = np.zeros(len(rewards))
    next_value, next_advantage = final_value, 0.0
    for n in reversed(range(len(rewards))):
        same_turn = n + 1 < len(turns) and turns[n + 1] == turns[n]
        discount, trace = (1.0, 1.0) if same_turn else (gamma, gae_lambda)
        surprise = rewards[n] + discount * next_value - values[n]
        result[n] = next_advantage = surprise + discount * trace * next_advantage
        next_value = values[n]
    return result


class _Collector:
    """One pairing: a whole game, and then its ending again as often as the config says."""

    def __init__(
        self, config: TrainingConfig, game: Game, policy: Policy, pairing: Pairing
    ) -> None:
        self._config, self._game, self._pairing = config, game, pairing
        self._network = policy.network(game.layout)
        self._rng = np.random.default_rng(derive_seed(Purpose.AGENT, pairing.seed))
        self._seconds = {"physics": 0.0, "inference": 0.0}

    def rollout(self) -> Rollout:
        (seed, seat, opponent), settings = self._pairing, self._config.collection
        with self._timed("physics"):
            match = Match(self._game, seed)
        late: deque[Match] = deque(maxlen=settings.rewind_turns)
        made = self._play(match, late if settings.rewinds else None)
        for _ in range(settings.rewinds):
            made += self._play(late[self._rng.integers(len(late))].imagine(self._seed()), None)
        result, size = match.result(), self._game.layout.size
        return Rollout(
            result,
            (1 + result.payoff(match.side(seat))) / 2,
            opponent.name if opponent else None,
            self._seconds,
            np.array([d.observation["observation"] for d in made]).reshape(-1, size),
            np.array([d.observation["action_mask"] for d in made], np.int8),
            np.array([d.action for d in made], np.intp),
            np.array([d.log_prob for d in made]),
            np.array([d.value for d in made]),
            np.array([d.advantage for d in made]),
        )

    def _play(self, match: Match, turn_starts: deque[Match] | None) -> list[_Decision]:
        """Play to the end, and give the learner's decisions with their advantages."""
        opponent, everyone = self._pairing.opponent, range(self._game.players)
        own = match.side(self._pairing.seat) if opponent else everyone
        seats: dict[int, list[_Decision]] = {seat: [] for seat in own}
        others = {seat: opponent for seat in everyone if opponent and seat not in own}
        rivals, turn = Players(match, others, {seat: self._seed() for seat in others}), -1
        while not match.is_over:
            with self._timed("physics"):
                if turn_starts is not None and match.progress.turn != turn:
                    turn = match.progress.turn
                    turn_starts.append(match.clone())
                observation = match.observe(match.mover)
            with self._timed("inference"):
                if match.mover in others:
                    action = rivals.choose(observation)
                else:
                    seats[match.mover].append(self._decide(observation, match.progress.turn))
                    action = seats[match.mover][-1].action
            leads = [match.lead(seat) for seat in own]
            with self._timed("physics"):
                match.apply_action(action)
            for seat, lead in zip(own, leads, strict=True):
                if made := seats[seat]:
                    bonus = self._config.collection.lead_weight * (match.lead(seat) - lead)
                    made[-1].reward += match.rewards[seat] + bonus
        for seat, made in seats.items():
            self._credit(made, self._final_value(match, seat, made))
        return [decision for made in seats.values() for decision in made]

    def _decide(self, observation: Observation, turn: int) -> _Decision:
        [log_probs], [value] = predict(self._network, [observation])
        action = sample(log_probs, self._rng)
        return _Decision(observation, action, log_probs[action], value, turn)

    def _credit(self, made: Sequence[_Decision], final_value: float) -> None:
        rewards, values = [d.reward for d in made], [d.value for d in made]
        factors = self._config.ppo.gamma, self._config.ppo.gae_lambda
        found = advantages(rewards, values, [d.turn for d in made], final_value, *factors)
        for decision, advantage in zip(made, found, strict=True):
            decision.advantage = advantage

    def _final_value(self, match: Match, seat: int, made: Sequence[_Decision]) -> float:
        """What a seat could still have earned, had the game not been truncated.

        The network only learns values for whoever is to move, so others keep their last estimate.
        """
        if not (made and match.is_truncated):
            return 0.0
        if seat != match.mover:
            return made[-1].value
        return float(predict(self._network, [match.observe(seat)])[1][0])

    def _seed(self) -> int:
        return int(self._rng.integers(2**53))

    @contextmanager
    def _timed(self, work: str) -> Iterator[None]:
        started = time.thread_time()
        yield
        self._seconds[work] += time.thread_time() - started
