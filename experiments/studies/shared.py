"""What the studies share: two-player series, and tables in Markdown."""

from collections.abc import Iterator, Sequence

import numpy as np

from teeter.agents.loading import resolve_agents
from teeter.agents.protocol import AgentLike
from teeter.envs.arrays import Bools
from teeter.envs.core.game import Game
from teeter.experiments.evaluation.playing import Fixture, alternations, schedule


def alternating(
    game: Game, pair: Sequence[AgentLike], games: int, seed: int = 0
) -> Iterator[Fixture]:
    """Games on a new deal each. In game n, the first agent has seat n modulo 2."""
    return schedule(
        alternations(resolve_agents(pair, game), game.players), games, seed, share_deals=False
    )


def head(*titles: str) -> None:
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def share(facts: Sequence[bool] | Bools, counted: bool = False) -> str:
    return f"{100 * np.mean(facts):.0f} %" + (f" of {len(facts)}" if counted else "")
