"""`teeter.record`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from teeter.agents.loading import as_list, resolve_agents
from teeter.agents.networks.architecture import Networks
from teeter.agents.protocol import AgentLike
from teeter.envs.core.game import Game
from teeter.envs.core.match import checked_seed
from teeter.envs.files import check_output, checked_path, write_whole
from teeter.experiments.progress import OnProgress, checked_progress

SIZE = "960x720"


@dataclass(frozen=True)
class Recording:
    """What `teeter.record` returns."""

    video: Path
    replay: Path
    turns: int
    result: str  # How the game ended, in words.
    seconds: float  # The length of the video.


def record(
    game: str,
    agents: AgentLike | Sequence[AgentLike],
    out: str | os.PathLike[str],
    *,
    options: Mapping[str, object] | None = None,
    seed: int = 0,
    network: Networks = None,
    size: str | tuple[int, int] = SIZE,
    speed: float = 1,
    last_turns: int | None = None,
    workers: int | None = 1,
    overwrite: bool = False,
    progress: OnProgress | None = None,
) -> Recording:
    """Play one game, and save it as a video with its replay beside it.

    Args:
        game: As for `teeter.make`.
        agents: One for each seat, as for `teeter.evaluate`. Fewer are repeated in order.
        out: A name that ends in .mp4 or .gif. The replay has the same name, with .json.
        options: The game's options.
        seed: Seeds the deal and the agents. A record's seed from `teeter.evaluate`, with the
            agents in the order of its seats, gives that game again.
        network: The class, or a list of the classes, that paths to your own network's weights need.
        size: The width and height in pixels, as a pair or like "960x720".
        speed: How many times as fast as life the video plays, from 0.1 to 100.
        last_turns: Show only this many turns, at the game's end. The replay is whole all the same.
        workers: Processes that draw, or None for one a core. The video is the same on any number.
        overwrite: Whether to replace a video and a replay that exist.
        progress: Called while drawing with the share that is done, and a note.

    Raises:
        ValueError: An argument cannot be used, or an agent chose an illegal action.
        RuntimeError: An agent raised something.
    """
    chosen, path, seed = Game(game, options), checked_path(out, "out"), checked_seed(seed)
    progress = checked_progress(progress)
    entrants = resolve_agents(as_list(agents), chosen, network)
    from teeter.experiments.recording import replays
    from teeter.experiments.recording.video import Video

    video = Video(path, size, overwrite, speed, last_turns, workers)
    check_output(stored := path.with_suffix(".json"), overwrite, [".json"])
    if stored.exists():
        replays.read_replay(stored)  # Nothing but a replay is overwritten by one.
    replay = replays.film(chosen, entrants, seed)
    seconds = video.write(replay, progress)  # First, so that a stop midway leaves neither file.
    write_whole(stored, replays.as_json(replay))
    return Recording(path, stored, replay.views[-1].turn, replay.views[-1].result, seconds)
