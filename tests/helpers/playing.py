"""Helpers for tests that play whole games."""

import tomllib
from pathlib import Path

import numpy as np

import teeter


def variants(game):
    """The option sets that the generic suite plays. The first is the smallest."""
    file = Path(__file__).parents[1] / "envs" / "games" / game / "variants.toml"
    return tomllib.loads(file.read_text())["variant"] if file.exists() else [{}]


def small(game, **options):
    return teeter.make(game, **{**variants(game)[0], **options})


def over(env):
    return env.terminations[env.agent_selection] or env.truncations[env.agent_selection]


def actions(env, seed=0, daring=0.3):
    """Actions to the end of the game: careful ones, and this share at random."""
    rng = np.random.default_rng(seed)
    careful, random = (teeter.agents.load(name, env, seed) for name in ("careful", "random"))
    while not over(env):
        yield (random if rng.random() < daring else careful).act(env.last()[0])


def snapshot(env):
    """All that can be seen of a game, to the bit."""
    observation, *rest = env.last()
    seen = [array.tobytes() for array in (*observation.values(), env.state())]
    return env.agent_selection, seen, rest, env.blocks()


def play(env, seed=0, daring=0.3):
    """Play to the end, and return each action with what followed it."""
    history = []
    for action in actions(env, seed, daring):
        env.step(action)
        history.append((action, snapshot(env)))
    return history
