"""Games as training data. This is what a worker does for the trainer."""

import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from teeter.agents.network import RowNetwork, draw
from teeter.agents.weights import Arrays
from teeter.configs.training import TrainingConfig
from teeter.envs.aec import Observation, TeeterEnv
from teeter.envs.core.arrays import Floats, Ints, Vector
from teeter.experiments.matches import Purpose, Result, agent_seed, derive_seed, take_step
from teeter.experiments.training.league import Pairing


@dataclass(frozen=True)
class Collect:
    """A task: play these games, with these weights in the learner's seats."""

    config: TrainingConfig
    options: Mapping[str, Any]
    weights: Arrays
    pairings: Sequence[Pairing]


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


def collect(task: Collect) -> list[Rollout]:
    torch.set_num_threads(1)  # The same bits, wherever the task runs.
    env = TeeterEnv(task.config.game, **task.options)
    network = RowNetwork.of(env.layout, task.weights)
    return [_Sitting(network, pairing, task.config).rollout(env) for pairing in task.pairings]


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


class _Sitting:
    """One pairing: a whole game, and then its ending again as often as the config says."""

    def __init__(self, network: RowNetwork, pairing: Pairing, config: TrainingConfig) -> None:
        self._network, self._pairing, self._config = network, pairing, config
        self._chance = np.random.default_rng(derive_seed(Purpose.AGENT, pairing.seed))
        self._seconds = {"physics": 0.0, "inference": 0.0}

    def rollout(self, env: TeeterEnv) -> Rollout:
        seed, seat, opponent = self._pairing
        with self._timed("physics"):
            env.reset(seed=seed)
        late: deque[TeeterEnv] = deque(maxlen=self._config.rewind_turns)
        made = self._play(env, late if self._config.rewinds else None)
        for _ in range(self._config.rewinds):
            made += self._play(late[self._chance.integers(len(late))].imagine(self._seed()), None)
        result = Result.of(env)
        return Rollout(
            result,
            (1 + result.payoff(env.game.side(seat))) / 2,
            opponent.name if opponent else None,
            self._seconds,
            np.array([d.observation["observation"] for d in made]).reshape(-1, env.layout.size),
            np.array([d.observation["action_mask"] for d in made], np.int8),
            np.array([d.action for d in made], np.intp),
            np.array([d.log_prob for d in made]),
            np.array([d.value for d in made]),
            np.array([d.advantage for d in made]),
        )

    def _play(self, env: TeeterEnv, turn_starts: deque[TeeterEnv] | None) -> list[_Decision]:
        """Play to the end, and give the learner's decisions with their advantages."""
        progress, opponent, everyone = env.game.progress, self._pairing.opponent, env.agents
        own = env.game.side(self._pairing.seat) if opponent else range(len(everyone))
        seats: dict[str, list[_Decision]] = {everyone[seat]: [] for seat in own}
        rivals = {
            player: opponent.recipe(env, agent_seed(self._seed(), seat))
            for seat, player in enumerate(everyone)
            if opponent and player not in seats
        }
        turn = -1
        while progress.ending is None:
            player = env.agent_selection
            with self._timed("physics"):
                if turn_starts is not None and progress.turn != turn:
                    turn = progress.turn
                    turn_starts.append(env.imagine(0))
                observation = env.observe(player)
            with self._timed("inference"):
                if player in rivals:
                    action = rivals[player].act(observation)
                else:
                    seats[player].append(self._decide(observation, progress.turn))
                    action = seats[player][-1].action
            leads = [env.game.lead(seat) for seat in own]
            with self._timed("physics"):
                take_step(env, opponent.name if opponent else "", action)
            for seat, lead in zip(own, leads, strict=True):
                if made := seats[everyone[seat]]:
                    bonus = self._config.lead_weight * (env.game.lead(seat) - lead)
                    made[-1].reward += env.rewards[everyone[seat]] + bonus
        for player, made in seats.items():
            self._credit(made, self._final_value(env, player, made))
        return [decision for made in seats.values() for decision in made]

    def _decide(self, observation: Observation, turn: int) -> _Decision:
        log_probs, value = self._network.judge(observation)
        action = draw(log_probs, self._chance)
        return _Decision(observation, action, log_probs[action], value, turn)

    def _credit(self, made: Sequence[_Decision], final_value: float) -> None:
        rewards, values = [d.reward for d in made], [d.value for d in made]
        factors = self._config.gamma, self._config.gae_lambda
        found = advantages(rewards, values, [d.turn for d in made], final_value, *factors)
        for decision, advantage in zip(made, found, strict=True):
            decision.advantage = advantage

    def _final_value(self, env: TeeterEnv, player: str, made: Sequence[_Decision]) -> float:
        """What a seat could still have earned, had the game not been truncated.

        The network only learns values for whoever is to move, so others keep their last estimate.
        """
        if not (made and env.truncations[player]):
            return 0.0
        if player != env.agent_selection:
            return made[-1].value
        return self._network.judge(env.observe(player))[1]

    def _seed(self) -> int:
        return int(self._chance.integers(2**53))

    @contextmanager
    def _timed(self, work: str) -> Iterator[None]:
        started = time.thread_time()
        yield
        self._seconds[work] += time.thread_time() - started
