"""Games as training data. This is what a worker does for the trainer."""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from teeter.agents.loading import resolve_agent
from teeter.agents.networks.inference import Predictions, pictures, sample
from teeter.agents.policy import Policy
from teeter.configs.training import TrainingConfig
from teeter.envs.adapters.lockstep import Play, Query
from teeter.envs.arrays import Floats, Ints, Pixels, Vector
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.core.progress import Result
from teeter.envs.spaces.layout import Observation
from teeter.experiments.evaluation.playing import Players, play_out
from teeter.experiments.execution.runner import in_tasks
from teeter.experiments.execution.seeds import Purpose, derive_seed
from teeter.experiments.training.league import Pairing


@dataclass(frozen=True)
class Rollout:
    """The learner's decisions in one game, seat after seat, and then those of its other starts."""

    result: Result
    # The learner's share of the game, from 0 to 1, and whom it was against. It follows the payoff,
    # since that averages a half among equals however many play, and a count of wins does not.
    points: float
    opponent: str | None
    observations: Vector
    masks: NDArray[np.int8]
    actions: Ints
    log_probs: Floats
    values: Floats
    advantages: Floats
    pixels: tuple[Pixels, ...] = ()  # One array, if the observations have pictures.


@dataclass(frozen=True)
class Collected:
    rollouts: list[Rollout]
    # CPU time: "physics" is all that the games took, and "inference" is the rest.
    seconds: dict[str, float]


@dataclass
class _Decision:
    observation: Observation
    action: int
    log_prob: float
    value: float
    turn: int
    seat: int
    reward: float = 0.0  # All that the seat earns before the next decision of its chain.
    advantage: float = 0.0


def collect(
    config: TrainingConfig, game: Game, policy: Policy, pairings: Sequence[Pairing]
) -> Collected:
    """Play these games in the config's groups, with the policy in the learner's seats."""
    judge, rollouts = Predictions(policy.network(game)), []
    in_games, started, cpu_started = _Stopwatch(), time.perf_counter(), time.thread_time()
    for group in in_tasks(pairings, config.collection.group_size):
        plays = (_Collector(config, game, judge, each, in_games).rollout() for each in group)
        rivals = (each.opponent.factory for each in group if each.opponent)
        rollouts += play_out(plays, [policy, *rivals], group[0].seed)
    share = in_games.seconds / (time.perf_counter() - started)
    cpu = time.thread_time() - cpu_started
    return Collected(rollouts, {"physics": share * cpu, "inference": (1 - share) * cpu})


def advantages(
    rewards: Sequence[float],
    values: Sequence[float],
    turns: Sequence[int],
    final_value: float,
    gamma: float,
    gae_lambda: float,
) -> Floats:
    """GAE over a chain of decisions. Inside a turn both factors are 1, so none is taxed."""
    result = np.zeros(len(rewards))
    next_value, next_advantage = final_value, 0.0
    for n in reversed(range(len(rewards))):
        same_turn = n + 1 < len(turns) and turns[n + 1] == turns[n]
        discount, trace = (1.0, 1.0) if same_turn else (gamma, gae_lambda)
        surprise = rewards[n] + discount * next_value - values[n]
        result[n] = next_advantage = surprise + discount * trace * next_advantage
        next_value = values[n]
    return result


class _Stopwatch:
    """It adds up the time of its `with` blocks. A CPU clock would take a system call for each."""

    seconds = 0.0

    def __enter__(self) -> None:
        self._started = time.perf_counter()

    def __exit__(self, *exception: object) -> None:
        self.seconds += time.perf_counter() - self._started


class _Collector:
    """One pairing: a whole game, and then the rewinds and the tour that the config asks for."""

    def __init__(
        self,
        config: TrainingConfig,
        game: Game,
        judge: Predictions,
        pairing: Pairing,
        in_games: _Stopwatch,
    ) -> None:
        self._config, self._game, self._pairing = config, game, pairing
        self._judge, self._in_games = judge, in_games
        self._rng = np.random.default_rng(derive_seed(Purpose.AGENT, pairing.seed))

    def rollout(self) -> Play[Rollout]:
        (seed, seat, opponent), settings = self._pairing, self._config.collection
        with self._in_games:
            match = Match(self._game, seed)
        late: deque[Match] = deque(maxlen=settings.rewind_turns)
        made = yield from self._play(match, late if settings.rewinds else None)
        made += yield from self._play_on(late, settings.rewinds)
        if settings.tour_share and self._rng.random() < settings.tour_share:
            made += yield from self._play_on(self._tour(), settings.tour_starts)
        result, size = match.result(), self._game.layout.size
        return Rollout(
            result,
            (1 + result.payoff(match.side(seat))) / 2,
            opponent.name if opponent else None,
            np.array([d.observation["observation"] for d in made]).reshape(-1, size),
            np.array([d.observation["action_mask"] for d in made], np.int8),
            np.array([d.action for d in made], np.intp),
            np.array([d.log_prob for d in made]),
            np.array([d.value for d in made]),
            np.array([d.advantage for d in made]),
            pictures([d.observation for d in made]),
        )

    def _tour(self) -> list[Match]:
        """The start of each turn when `careful` plays this deal in every seat."""
        careful, starts = resolve_agent("careful", self._game), list[Match]()
        with self._in_games:
            match = Match(self._game, self._pairing.seed)
            players = Players(match, dict.fromkeys(range(self._game.players), careful))
            while not match.is_over:
                if not starts or match.progress.turn != starts[-1].progress.turn:
                    starts.append(match.clone())
                match.apply_action(players.choose())
        return starts

    def _play_on(self, starts: Sequence[Match], count: int) -> Play[list[_Decision]]:
        """Play from this many starts that are drawn from these, each with new chance."""
        made = []
        for _ in range(count):
            start = starts[int(self._rng.integers(len(starts)))].imagine(self._seed())
            made += yield from self._play(start, None)
        return made

    def _play(self, match: Match, turn_starts: deque[Match] | None) -> Play[list[_Decision]]:
        """Play to the end, and give the learner's decisions with their advantages."""
        opponent, everyone = self._pairing.opponent, range(self._game.players)
        own = match.side(self._pairing.seat) if opponent else everyone
        signs = self._signs(match)
        # Each seat's decisions are credited as one chain. Under negamax, all seats share one.
        chains: dict[int, list[_Decision]] = {seat: [] for seat in ([0] if signs else own)}
        others = {seat: opponent for seat in everyone if opponent and seat not in own}
        rivals = Players(match, others, {seat: self._seed() for seat in others}) if others else None
        lead_weight, turn = self._config.collection.lead_weight, -1
        while not match.is_over:
            with self._in_games:
                if turn_starts is not None and match.progress.turn != turn:
                    turn = match.progress.turn
                    turn_starts.append(match.clone())
            if rivals and match.mover in others:
                action = yield from rivals.decide()
            else:
                with self._in_games:
                    observation = match.observe(match.mover)
                decision = yield from self._decide(observation, match)
                chains[0 if signs else match.mover].append(decision)
                action = decision.action
            leads = {seat: match.lead(seat) for seat in own} if lead_weight else {}
            with self._in_games:
                match.apply_action(action)
            for made in chains.values():
                if made:
                    seat = made[-1].seat
                    bonus = lead_weight * (match.lead(seat) - leads[seat]) if leads else 0
                    made[-1].reward += match.rewards[seat] + bonus
        for seat, made in chains.items():
            last = match.mover if signs else seat
            final_value = yield from self._final_value(match, last, made)
            self._credit(made, last, final_value, signs or [1] * len(everyone))
        return [decision for made in chains.values() for decision in made]

    def _signs(self, match: Match) -> list[int]:
        """Under negamax, 1 for each seat of the first side, and -1 for each of the other."""
        seats, first = range(self._game.players), match.side(0)
        is_zero_sum = self._game.options.reward == "outcome" and 2 * len(first) == len(seats)
        if self._config.ppo.negamax and is_zero_sum and not self._pairing.opponent:
            return [1 if seat in first else -1 for seat in seats]
        return []

    def _decide(self, observation: Observation, match: Match) -> Play[_Decision]:
        log_probs, value = yield Query(self._judge, observation)
        action = sample(log_probs, self._rng)
        return _Decision(
            observation, action, log_probs[action], value, match.progress.turn, match.mover
        )

    def _credit(
        self, made: Sequence[_Decision], last: int, final_value: float, signs: Sequence[int]
    ) -> None:
        """`final_value` is that of the seat `last`. The signs put all on one side's scale."""
        rewards = [signs[d.seat] * d.reward for d in made]
        values, final_value = [signs[d.seat] * d.value for d in made], signs[last] * final_value
        factors = self._config.ppo.gamma, self._config.ppo.gae_lambda
        found = advantages(rewards, values, [d.turn for d in made], final_value, *factors)
        for decision, advantage in zip(made, found, strict=True):
            decision.advantage = signs[decision.seat] * advantage

    def _final_value(self, match: Match, seat: int, made: Sequence[_Decision]) -> Play[float]:
        """What a seat could still have earned, had the game not been truncated.

        The network only learns values for whoever is to move, so others keep their last estimate.
        """
        if not (made and match.is_truncated):
            return 0.0
        if seat != match.mover:
            return made[-1].value
        _, value = yield Query(self._judge, match.observe(seat))
        return float(value)

    def _seed(self) -> int:
        return int(self._rng.integers(2**53))
