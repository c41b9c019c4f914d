"""A replay as a video file."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen

from imageio_ffmpeg import get_ffmpeg_exe

from teeter.envs.arrays import Pixels
from teeter.envs.errors import InputError
from teeter.envs.files import check_output, replacing
from teeter.envs.render.director import Director
from teeter.experiments.progress import OnProgress
from teeter.experiments.recording.replays import Replay

MIN_PIXELS, MAX_PIXELS = 64, 4096
FPS = {".mp4": 30, ".gif": 15}
# One palette for the whole animation, from what changes between frames.
_GIF = "split[a][b];[a]palettegen=stats_mode=diff[p];[b][p]paletteuse=dither=bayer:bayer_scale=5"
_CODECS = {
    ".mp4": ["-c:v", "libx264", "-pix_fmt", "yuv420p", "-crf", "20", "-preset", "veryfast"],
    ".gif": ["-vf", _GIF],
}


class Video:
    """Checks the name and size and starts the graphics at once, so that nothing fails late."""

    def __init__(self, path: Path, size: str | Sequence[int], overwrite: bool) -> None:
        self.path, self._suffix = path, path.suffix.lower()
        check_output(path, overwrite, FPS)
        self._size = _parse_size(size)
        self._director = Director(*self._size, FPS[self._suffix])

    def close(self) -> None:
        self._director.close()

    def write(self, replay: Replay, progress: OnProgress) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        frames, (width, height) = self._frames(replay, progress), self._size
        source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {FPS[self._suffix]} -i -"
        command = [get_ffmpeg_exe(), "-v", "error", "-y", *source.split(), *_CODECS[self._suffix]]
        with replacing(self.path.absolute()) as scratch:
            with suppress(BrokenPipeError), Popen([*command, scratch], stdin=PIPE) as encoder:
                assert encoder.stdin is not None
                encoder.stdin.writelines(frame.tobytes() for frame in frames)
            if encoder.wait():
                raise OSError("ffmpeg failed")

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
