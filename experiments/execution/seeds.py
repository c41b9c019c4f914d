"""Every seed follows from the user's and some counters, so no result depends on the workers."""

from enum import IntEnum

import numpy as np


class Purpose(IntEnum):
    """Seeds for different purposes come from different streams, so evaluation sees new games."""

    TRAINING = 0
    EVALUATION = 1
    AGENT = 2
    BENCHMARK = 3
    VALIDATION = 4
    IMITATION = 5
    BASELINE = 6


def derive_seed(purpose: Purpose, seed: int, *counters: int) -> int:
    words = np.random.SeedSequence(seed, spawn_key=(purpose, *counters)).generate_state(
        1, np.uint64
    )
    return int(words[0]) >> 11  # 53 bits, which any JSON reader keeps whole.


def agent_seed(game_seed: int, seat: int) -> int:
    return derive_seed(Purpose.AGENT, game_seed, seat) % 2**32
