"""What the studies share: two-player series, and tables in Markdown."""

from collections.abc import Iterator, Sequence

import numpy as np

from teeter.agents.loading import Recipe
from teeter.envs.aec import TeeterEnv
from teeter.envs.core.arrays import Bools
from teeter.experiments.matches import Purpose, decisions, derive_seed


def duel(env: TeeterEnv, agents: Sequence[Recipe], number: int, seed: int = 0) -> Iterator[int]:
    """The actions of one game of a series. The first agent sits in seat `number` modulo 2."""
    seated = [agents[(seat + number) % 2] for seat in range(2)]
    return decisions(env, seated, derive_seed(Purpose.EVALUATION, seed, number))


def head(*titles: str) -> None:
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def share(facts: Sequence[bool] | Bools, counted: bool = False) -> str:
    return f"{100 * np.mean(facts):.0f} %" + (f" of {len(facts)}" if counted else "")
