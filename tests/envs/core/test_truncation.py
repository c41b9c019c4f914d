"""A learner values a truncated game by its last observation, so that must be an ordinary one."""

import numpy as np
import pytest
from playing import actions, variants

import teeter
from teeter.envs.core.game import Game

TURNS = 12


def seen(match):
    return [match.observe(seat)["observation"] for seat in range(match.game.players)]


def truncated_and_not(game, options):
    """At the start of each turn, the match that `max_turns` ends there and the one that goes on."""
    env = teeter.make(game, **options)
    env.reset(seed=1)
    for action in actions(env, daring=0.05):
        cut, whole = env.match.clone(), env.match
        env.step(action)
        if whole.is_over or whole.progress.turn > TURNS:
            return
        if whole.progress.turn > cut.progress.turn:
            cut.game = Game(game, options | {"max_turns": whole.progress.turn})
            cut.apply_action(action)
            yield cut, whole


@pytest.mark.parametrize("game", teeter.GAMES)
def test_a_truncated_position_looks_like_the_same_position_untruncated(game):
    compared = 0
    for options in variants(game):
        for cut, whole in truncated_and_not(game, options):
            assert cut.is_truncated
            if cut.progress.decision != whole.progress.decision:
                continue  # The match that goes on has played a forced move.
            assert np.array_equal(seen(cut), seen(whole)), (options, whole.progress)
            compared += 1
    assert compared >= 3
