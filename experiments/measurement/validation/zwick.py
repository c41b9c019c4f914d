"""Jenga solved with our rules, against Zwick's theorem ("Jenga", SODA 2002)."""

from collections.abc import Collection

from teeter.envs.games.jenga.rules import takeable
from teeter.envs.games.jenga.tower import SLOTS, Place, Tower
from teeter.envs.physics.table import Physics
from teeter.experiments.measurement.validation.check import Check
from teeter.experiments.measurement.validation.theory import standing_patterns

LEVELS = range(2, 8)


def winners(physics: Physics) -> list[Check]:
    standing = standing_patterns(physics)
    right = [n for n in LEVELS if n == 2 or (n >= 4 and n % 3 != 0)]
    ours = [n for n in LEVELS if mover_wins(Tower.full(n), standing, {})]
    name = f"{physics}: of 2 to 7 levels, the first player wins"
    return [Check(name, str(right), str(ours), len(LEVELS), ours == right)]


def mover_wins(tower: Tower, standing: Collection[str], known: dict[object, bool]) -> bool:
    """With equal blocks, a perfect hand and the official rule. A level must be a standing one."""
    patterns = [_pattern(tower, level) for level in range(tower.top_level + 1)]
    # The order of the levels under the top does not matter, and neither does left or right.
    key = *sorted(min(p, p[::-1]) for p in patterns[:-1]), patterns[-1]
    if key not in known:
        known[key] = False
        for block in takeable(tower, "official"):
            after = Tower({**tower.places, block: Place(tower.open_level, tower.free_slots[0])})
            if _pattern(after, tower.places[block].level) in standing and not mover_wins(
                after, standing, known
            ):
                known[key] = True
                break
    return known[key]


def _pattern(tower: Tower, level: int) -> str:
    places = set(tower.places.values())
    return "".join("#" if Place(level, slot) in places else "." for slot in SLOTS)
