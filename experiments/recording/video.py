"""A replay as a video file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from teeter.envs.arrays import Pixels
from teeter.envs.errors import InputError
from teeter.envs.files import check_output
from teeter.envs.render.director import Director
from teeter.experiments.progress import OnProgress
from teeter.experiments.recording.encoding import FPS, encode
from teeter.experiments.recording.replays import Replay

MIN_PIXELS, MAX_PIXELS = 64, 4096


class Video:
    """Checks the name and size and starts the graphics at once, so that nothing fails late."""

    def __init__(self, path: Path, size: str | Sequence[int], overwrite: bool) -> None:
        self.path = path
        check_output(path, overwrite, FPS)
        self._size = _parse_size(size)
        self._director = Director(*self._size, FPS[path.suffix.lower()])

    def close(self) -> None:
        self._director.close()

    def write(self, replay: Replay, progress: OnProgress) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        encode(self._frames(replay, progress), self._size, self.path)

    def _frames(self, replay: Replay, progress: OnProgress) -> Iterator[Pixels]:
        director = self._director
        director.names = [Path(name).name or name for name in replay.agents]
        yield from director.hold(replay.start, "", 1.0)
        for done, (before, step) in enumerate(zip(replay.views, replay.steps, strict=False), 1):
            yield from director.step(before, step.motions, step.view, step.words)
            progress(done / len(replay.steps), "")


def _parse_size(size: str | Sequence[int]) -> tuple[int, int]:
    try:
        width, height = map(int, size.lower().split("x") if isinstance(size, str) else size)
    except (TypeError, ValueError):
        raise InputError(f'a size is written like 960x720, not "{size}"') from None
    if not all(MIN_PIXELS <= side <= MAX_PIXELS and side % 2 == 0 for side in (width, height)):
        raise InputError(f"a video's sides are even numbers from {MIN_PIXELS} to {MAX_PIXELS}")
    return width, height
