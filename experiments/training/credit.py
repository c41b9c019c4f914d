"""Crediting the learner's decisions with what followed them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from teeter.agents.planning import choices
from teeter.configs.training import PpoSettings
from teeter.envs.arrays import Floats
from teeter.envs.core.game import Game
from teeter.envs.spaces.layout import Layout
from teeter.experiments.training.episodes import Episode, Transition


def credited(
    episode: Episode, game: Game, settings: PpoSettings, negamax: bool
) -> list[tuple[Transition, float]]:
    """Each decision, and by how much it did better than its value.

    Each seat's decisions are credited as one chain. Under negamax, all seats share one.
    """
    made, side, seats = episode.transitions, episode.first_side, range(game.players)
    is_zero_sum = game.options.reward == "outcome" and 2 * len(side or ()) == len(seats)
    if negamax and side and is_zero_sum:
        signs = {seat: 1 if seat in side else -1 for seat in seats}
        return _chain(_once_spots_are_seen(made, game.layout), signs, settings)
    return [each for seat in seats for each in _chain(made, {seat: 1}, settings)]


def _once_spots_are_seen(made: Sequence[Transition], layout: Layout) -> list[Transition]:
    """The choices that open a turn are counted with the turn before.

    A turn is then judged by the next player's value with their spots in view. Before that, a
    network cannot tell that it is in a trap.
    """
    counted, turn = [], -1
    for decision in made:
        turn = turn if choices(layout)[decision.action] else decision.turn
        counted.append(replace(decision, turn=turn))
    return counted


def _chain(
    made: Sequence[Transition], signs: dict[int, int], settings: PpoSettings
) -> list[tuple[Transition, float]]:
    """The decisions of the seats that have a sign, which puts them all on one side's scale."""
    chain, rewards, final_value = list[Transition](), list[float](), 0.0
    for decision in made:
        if decision.seat in signs:
            if decision.is_overtime:
                final_value = signs[decision.seat] * decision.value
                break
            chain.append(decision)
            rewards.append(0.0)
        if chain:
            rewards[-1] += signs[chain[-1].seat] * decision.rewards[chain[-1].seat]
    values, turns = [signs[d.seat] * d.value for d in chain], [d.turn for d in chain]
    found = advantages(rewards, values, turns, final_value, settings.gamma, settings.gae_lambda)
    return [(d, signs[d.seat] * advantage) for d, advantage in zip(chain, found, strict=True)]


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
