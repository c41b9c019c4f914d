"""`teeter.evaluate`."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from pydantic import Field

from teeter.agents.loading import Entrant, as_list, resolve_agents
from teeter.agents.networks.architecture import Networks
from teeter.agents.protocol import AgentLike
from teeter.agents.weights import CHECKPOINTS
from teeter.envs.core.game import Game
from teeter.envs.errors import InputError
from teeter.envs.settings import Settings
from teeter.experiments.evaluation.duels import Arena
from teeter.experiments.evaluation.results import Evaluation
from teeter.experiments.evaluation.tournaments import round_robin, tournament
from teeter.experiments.execution.runner import Runner
from teeter.experiments.progress import OnProgress, checked_progress

MAX_GAMES, MAX_AGENTS = 10_000_000, 64
# Of a folder of checkpoints, this many play, evenly spaced from the first to the last.
CHECKPOINTS_ENTERED = 6


class _Arguments(Settings):
    games: int = Field(ge=1, le=MAX_GAMES)
    seed: int = Field(ge=0)


def evaluate(
    game: str,
    agents: AgentLike | Sequence[AgentLike],
    games: int = 100,
    *,
    options: Mapping[str, object] | None = None,
    seed: int = 0,
    network: Networks = None,
    workers: int | None = 1,
    cluster: str | None = None,
    progress: OnProgress | None = None,
) -> Evaluation:
    """Play a seat-balanced tournament or, with more agents than seats, a round robin.

    Args:
        game: As for `teeter.make`.
        agents: Names, paths, runs, classes or objects. Fewer than the seats are repeated in order.
            A run's folder of checkpoints enters six of them in a round robin.
        games: How many in all, or in a round robin for each pair.
        options: The game's options.
        seed: Seeds the deals and the agents.
        network: The class, or a list of the classes, that paths to your own network's weights need.
        workers: Processes that play. One means this process, and None one for each core.
        cluster: The address of a Dask scheduler, whose workers then play.
        progress: Called after each game with the share that is done, and a note.

    Returns:
        `.games` has a record of each game, and `.summary()` the statistics.

    Raises:
        ValueError: An argument cannot be used, or an agent chose an illegal action.
        RuntimeError: An agent raised something, the workers keep dying, or
            MuJoCo cannot simulate a step.
    """
    chosen, given, runner = Game(game, options), as_list(agents), Runner(workers, cluster)
    progress = checked_progress(progress)
    checked = _Arguments.parse({"games": games, "seed": seed}, "evaluate", "argument")
    entrants, kind = resolve_agents(with_checkpoints(given), chosen, network), tournament
    if len(entrants) > min(chosen.players, len(given)):
        _check_round_robin(entrants)
        kind = round_robin
    with runner:
        return kind(Arena(chosen, entrants, checked.seed, runner, progress), checked.games)


def with_checkpoints(agents: Sequence[AgentLike]) -> list[AgentLike]:
    """The agents, with each run's folder of checkpoints replaced by some of its files."""
    entered: list[AgentLike] = []
    for agent in agents:
        folder = Path(os.path.expanduser(agent) if isinstance(agent, str | os.PathLike) else "")
        files = sorted(folder.glob("[!.]*.safetensors")) if folder.name == CHECKPOINTS else []
        picks = np.linspace(0, len(files) - 1, min(len(files), CHECKPOINTS_ENTERED)).round()
        entered += [str(files[int(pick)]) for pick in picks] or [agent]
    return entered


def _check_round_robin(entrants: Sequence[Entrant]) -> None:
    if len(entrants) > MAX_AGENTS:
        raise InputError(f"a round robin takes 2 to {MAX_AGENTS} agents, not {len(entrants)}")
    [(name, count)] = Counter(entrant.name for entrant in entrants).most_common(1)
    if count > 1:
        raise InputError(f'agent "{name}" is entered twice in the round robin')
