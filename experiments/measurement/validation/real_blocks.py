"""Fresh Jenga towers against real ones.

The real figures are from the measurements published with svetliy95/JengaRobot on GitHub.
"""

from collections import Counter

import numpy as np

from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.games.jenga.rules import TAP_LIMIT
from teeter.envs.geometry.footprints import EYE
from teeter.envs.physics.table import Physics
from teeter.experiments.execution.seeds import Purpose, derive_seed
from teeter.experiments.measurement.validation.check import Check, share_between
from teeter.experiments.measurement.validation.positions import table_of
from teeter.experiments.measurement.validation.theory import push_force

# N. Nine in ten of the real blocks that count as loose slid at less than this.
LOOSE = 0.125
# N. A real block was given up at this force, so the measured pushes are all below it.
GIVEN_UP = 0.41
REAL_MEDIAN_PUSH = 0.055
REAL_PATTERNS = {"the middle": 0.54, "both sides": 0.28, "one side": 0.08, "none": 0.11}
# The real shares are from few towers, and real blocks are not flat, so these bounds are wide.
PATTERN_TOLERANCE, PUSH_TOLERANCE = 0.12, 0.5
# N. A reading is right if it is this near the force of a push, up to the tap's limit.
TAP_TOLERANCE = 0.04
# m. A tower has not drifted if it moves by less than a player could see.
UNSEEN = EYE / 2


def fresh_towers(physics: Physics, towers: int, seed: int) -> list[Check]:
    game = Game("jenga", {"physics": physics})
    rng = np.random.default_rng(seed)
    forces, drifts, pushes, readings = [], [], [], []
    for number in range(towers):
        match = Match(game, derive_seed(Purpose.VALIDATION, seed, number))
        table = table_of(match)
        # The top level carries nothing whatever its blocks are like, and cannot be taken.
        below_top = table.structure.ids[:-3].tolist()
        forces.append([table.resistance[block] for block in below_top])
        block = int(rng.choice(below_top))
        pushes.append(push_force(table.structure, block, table.world, steadied=True))
        readings.append(match.state.readings[block].force)
        before = table.structure.position
        fell = table.wait().fallen
        drifts.append(np.inf if fell else np.abs(table.structure.position - before).max())
    loose = np.reshape(forces, (-1, 3)) < LOOSE
    patterns = Counter(map(_pattern, loose.tolist()))
    slid = np.array([force for force in pushes if force < GIVEN_UP])
    median = float(np.median(slid)) if len(slid) else np.nan
    agree = np.abs(np.minimum(pushes, TAP_LIMIT) - readings) < TAP_TOLERANCE
    return [
        Check(
            f"{physics}: most that a fresh tower moves in the wait",
            f"under {UNSEEN * 1000} mm",
            f"{max(drifts) * 1000:.3f} mm",
            towers,
            bool(max(drifts) < UNSEEN),
        ),
        share_between(f"{physics}: loose blocks", int(loose.sum()), loose.size, 0.3, 0.48, "39%"),
        *(
            share_between(
                f"{physics}: levels with {name} loose",
                patterns[name],
                len(loose),
                max(0, real - PATTERN_TOLERANCE),
                real + PATTERN_TOLERANCE,
                f"{real:.0%}",
            )
            for name, real in REAL_PATTERNS.items()
        ),
        Check(
            f"{physics}: median push of a loose block",
            f"{REAL_MEDIAN_PUSH} N within {PUSH_TOLERANCE:.0%}",
            f"{median:.3f} N",
            len(slid),
            abs(median / REAL_MEDIAN_PUSH - 1) < PUSH_TOLERANCE,
        ),
        share_between(
            f"{physics}: loose pushes under {LOOSE} N",
            int((slid < LOOSE).sum()),
            len(slid),
            0.7,
            1,
            "90%",
        ),
        share_between(
            f"{physics}: taps within {TAP_TOLERANCE} N of a push",
            int(agree.sum()),
            len(agree),
            0.9,
            1,
        ),
    ]


def _pattern(loose: list[bool]) -> str:
    right, middle, left = loose
    return "the middle" if middle else ("none", "one side", "both sides")[right + left]
