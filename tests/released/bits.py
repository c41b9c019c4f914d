"""Prints digests of some games of the installed Teeter, with every pose to its last bit.

    python tests/released/bits.py > tests/released/COMMIT/bits.json

Run it once for each release, on that release. It uses the public interface alone. Given a stored
file, it plays the versions that the file names. The simulation is chaotic, so a difference in the
last bit of a pose can grow until a game ends otherwise.
"""

import hashlib
import json
import math
import os
import platform
import sys
from pathlib import Path

# Every x86 processor with AVX2 then rounds alike. Numpy reads these when it is imported.
os.environ["OPENBLAS_CORETYPE"] = "Haswell"
os.environ["NPY_DISABLE_CPU_FEATURES"] = "X86_V4 AVX512_ICL AVX512_SPR"

import mujoco
import numpy as np

import teeter

# Each game's options, and the share of its actions that are random. The rest are careful's.
GAMES = [
    ("jenga", {"levels": 7, "max_turns": 6, "hand_error": 0.003}, 0.1),
    ("jenga", {"levels": 3, "max_turns": 1, "physics": "full"}, 0),
    ("agnej", {"blocks": 12}, 0),
    ("agnej", {"max_turns": 14}, 0.3),
    ("domino_tower", {"storeys": 4, "sticks": 6, "twist": True, "max_turns": 14}, 0.05),
    ("wreck_that_tower", {"max_turns": 24}, 0.2),
    ("jenga", {"levels": 30, "max_turns": 3}, 1),
]


def digest(values):
    # Adding zero makes the two signs of zero one.
    return hashlib.sha256((np.hstack(values) + 0.0).tobytes()).hexdigest()[:8]


def arithmetic():
    """What decides the last bits, other than Teeter."""
    numbers = np.random.default_rng(0).normal(size=(48, 48))
    results = [numbers[:rows, :16] @ numbers[:16, :9] for rows in range(1, 8)]
    results += [numbers[:, :2] @ numbers[0, :2], np.linalg.inv(numbers)]
    results += [np.einsum("ab,bc", numbers, numbers), np.arctan2(numbers, numbers.T)]
    results += [np.vectorize(work)(numbers) for work in (math.sin, math.cos)]
    results += [work(numbers) for work in (np.sin, np.cos, np.exp)]
    return [platform.system(), mujoco.__version__, digest([each.ravel() for each in results])]


def play(name, options, daring, seed):
    """The game's version, and each action with the digest of the poses after it."""
    env, rng = teeter.make(name, **options), np.random.default_rng(seed)
    careful, random = (teeter.agents.load(agent, env, seed) for agent in ("careful", "random"))
    env.reset(seed=seed)
    steps = []
    while not any(env.last()[2:4]):
        action = (random if rng.random() < daring else careful).act(env.last()[0])
        env.step(action)
        poses = [block.position + block.quaternion for block in env.blocks()]
        steps.append(f"{action} {digest([[], *poses])}")
    return {"id": env.metadata["name"], "steps": steps}


if __name__ == "__main__":
    names = [name for name, *_ in GAMES]
    if len(sys.argv) > 1:
        names = [game["id"] for game in json.loads(Path(sys.argv[1]).read_text())["games"]]
    games = [play(name, *GAMES[seed][1:], seed) for seed, name in enumerate(names)]
    print(json.dumps({"arithmetic": arithmetic(), "games": games}))
