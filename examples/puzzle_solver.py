"""An agent that solves the puzzles by simulating. It has no network, and reads no hint.

From this folder:

    teeter puzzles agnej puzzle_solver:Solver --grade hard --option physics=full
"""

import copy

import numpy as np

WORLDS = 4


class Solver:
    """Tries the moves in one imagined world after another, and keeps those that do best in each."""

    def __init__(self, env, seed):
        self.env, self.rng = env, np.random.default_rng(seed)

    def act(self, observation):
        left = np.flatnonzero(observation["action_mask"])
        for seed in self.rng.integers(2**31, size=WORLDS):
            if len(left) > 1:
                world = self.env.imagine(seed, observer=self.env.agent_selection)
                worth = np.array([worth_of(action, copy.deepcopy(world)) for action in left])
                left = left[worth == worth.max()]
        return left[0]


def worth_of(action, world):
    """A swing should bring many blocks down, and any other move none."""
    world.step(action)
    info = world.last()[4]
    if info["decision"] == "commit" and "outcome" not in info:  # A Jenga block comes right out.
        world.step(world.layout.action("finish"))
    fallen = world.last()[4]["fallen"]
    return fallen if world.layout.moves[action].verb == "swing" else -min(fallen, 1)
