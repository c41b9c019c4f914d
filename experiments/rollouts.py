"""Self-play games as training data. This is what a worker does for the trainer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from teeter.agents.network import RowNetwork
from teeter.configs.training import TrainingConfig
from teeter.envs.aec import Observation, TeeterEnv
from teeter.envs.core.arrays import Floats, Ints, Vector
from teeter.experiments.matches import Purpose, Result, derive_seed


@dataclass(frozen=True)
class Collect:
    """A task: play these games, with these weights in every seat."""

    config: TrainingConfig
    weights: dict[str, Vector]
    seeds: Sequence[int]


@dataclass(frozen=True)
class Rollout:
    """One game's decisions, seat after seat."""

    result: Result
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


def collect(task: Collect) -> list[Rollout]:
    env = TeeterEnv(task.config.game, **task.config.options)
    network = RowNetwork.of(env.layout, task.weights)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # The same bits, wherever the task runs.
    try:
        return [_play(env, network, seed, task.config) for seed in task.seeds]
    finally:
        torch.set_num_threads(threads)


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


def _play(env: TeeterEnv, network: RowNetwork, seed: int, config: TrainingConfig) -> Rollout:
    env.reset(seed=seed)
    chance = np.random.default_rng(derive_seed(Purpose.AGENT, seed))
    progress = env.game.progress
    seats: dict[str, list[_Decision]] = {player: [] for player in env.agents}
    while progress.ending is None:
        observation = env.observe(env.agent_selection)
        log_probs, value = network.judge(observation)
        action = int((log_probs + chance.gumbel(size=len(log_probs))).argmax())
        decision = _Decision(observation, action, log_probs[action], value, progress.turn)
        seats[env.agent_selection].append(decision)
        env.step(action)
        for player, made in seats.items():
            if made:
                made[-1].reward += env.rewards[player]
    estimates = [
        advantages(
            [d.reward for d in made],
            [d.value for d in made],
            [d.turn for d in made],
            _final_value(env, network, player, made),
            config.gamma,
            config.gae_lambda,
        )
        for player, made in seats.items()
    ]
    every = [decision for made in seats.values() for decision in made]
    return Rollout(
        Result.of(env),
        np.array([d.observation["observation"] for d in every]),
        np.array([d.observation["action_mask"] for d in every]),
        np.array([d.action for d in every]),
        np.array([d.log_prob for d in every]),
        np.array([d.value for d in every]),
        np.concatenate(estimates),
    )


def _final_value(env: TeeterEnv, network: RowNetwork, player: str, made: list[_Decision]) -> float:
    """What a seat could still have earned, had the game not been truncated.

    The network only learns values for whoever is to move, so the others keep their last estimate.
    """
    if not (made and env.truncations[player]):
        return 0.0
    return (
        network.judge(env.observe(player))[1] if player == env.agent_selection else made[-1].value
    )
