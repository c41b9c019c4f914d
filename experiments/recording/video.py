"""A replay as a video file, through ffmpeg, in memory that does not grow with its length.

A video is drawn and encoded in parts, which any process can make, and these are then joined.
"""

import math
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import TemporaryDirectory

from imageio_ffmpeg import get_ffmpeg_exe
from pydantic import Field

from teeter.envs.arrays import Pixels
from teeter.envs.errors import InputError
from teeter.envs.files import check_output, replacing
from teeter.envs.render.director import Camera, Director, Frame
from teeter.envs.render.lens import parse_size
from teeter.envs.settings import Settings
from teeter.experiments.execution.runner import Runner, checked_workers, in_tasks
from teeter.experiments.progress import OnProgress
from teeter.experiments.recording.replays import Replay

MIN_PIXELS, MAX_PIXELS = 64, 4096
# s. How long the first view is shown.
OPENING = 1.0
# Frames in each part that a worker draws. It is fixed, so that any workers give the same file.
PART = 150
# A worker takes seconds to start, so it is worth one only for this many pixels of frames. A small
# frame counts as this large, since it has costs besides its pixels.
WORTH_A_WORKER, _LEAST_FRAME = 100_000_000, 100_000
FPS = {".mp4": 30, ".gif": 15}
# Without these tags, players guess how the colours were coded, and some guess wrong.
_COLOURS = (
    "scale=out_color_matrix=bt709:out_range=tv:flags=area,format=yuv420p,"
    "setparams=colorspace=bt709:range=tv:color_primaries=bt709:color_trc=iec61966-2-1"
)
_CODECS = {
    ".mp4": ["-vf", _COLOURS, "-c:v", "libx264", "-crf", "20", "-preset", "veryfast"],
    # A GIF's palette is known only after its last frame, so until then nothing may be lost.
    ".gif": ["-c:v", "libx264rgb", "-qp", "0", "-preset", "ultrafast"],
}
# With more threads, the file would depend on the machine's cores.
_ONE_THREAD = ["-threads", "1", "-filter_threads", "1"]
# Through a pipe of the usual 64 kB, encoding takes a quarter longer.
_PIPE_BYTES = 1 << 20
# One palette for the whole animation, from what changes between frames.
_MAKE_PALETTE = ["-vf", "palettegen=stats_mode=diff"]
_USE_PALETTE = ["-lavfi", "paletteuse=dither=bayer:bayer_scale=5"]

# Frames, each with the share of the steps that have been shown by the end of its own.
_Part = list[tuple[Frame, float]]


class _Pace(Settings):
    speed: float = Field(ge=0.1, le=100)
    last_turns: int | None = Field(ge=1)


class Video:
    """Checks all that it is given at once, so that nothing fails late."""

    def __init__(
        self,
        path: Path,
        size: object,
        overwrite: bool,
        speed: float = 1,
        last_turns: int | None = None,
        workers: int | None = 1,
    ) -> None:
        check_output(path, overwrite, FPS)
        self._path, self._suffix = path, path.suffix.lower()
        self._size = parse_size(size, MIN_PIXELS, MAX_PIXELS)
        if any(side % 2 for side in self._size):
            raise InputError(f"a video's sides are even numbers from {MIN_PIXELS} to {MAX_PIXELS}")
        self._pace = _Pace.parse({"speed": speed, "last_turns": last_turns}, "a video", "argument")
        self._workers = checked_workers(workers)

    def write(self, replay: Replay, progress: OnProgress) -> float:
        """Write it whole or not at all, and give its length in seconds."""
        parts = in_tasks(self._frames(replay), PART)
        each = math.ceil(WORTH_A_WORKER / (PART * max(_LEAST_FRAME, math.prod(self._size))))
        first = list(islice(parts, each * self._workers))
        with (
            replacing(self._path.absolute()) as scratch,
            TemporaryDirectory(".partial", ".", scratch.parent) as folder,
            Runner(max(1, len(first) // each)) as runner,
        ):
            work, files, frames = partial(_draw, self._size, self._suffix, Path(folder)), [], 0
            for file, count, done in runner.map(work, enumerate(chain(first, parts))):
                files.append(file)
                frames += count
                progress(done, "")
            join(files, scratch)
        return frames / FPS[self._suffix]

    def _frames(self, replay: Replay) -> Iterator[tuple[Frame, float]]:
        steps = list(zip(replay.views, replay.steps, strict=False))
        if self._pace.last_turns is not None:
            earlier = steps[-1][0].turn - self._pace.last_turns
            steps = [(before, step) for before, step in steps if before.turn > earlier]
        director = Director(self._size, FPS[self._suffix], self._pace.speed, replay.names)
        yield from ((frame, 0.0) for frame in director.hold(steps[0][0], "", OPENING))
        for done, (before, step) in enumerate(steps, 1):
            frames = director.step(before, step.motions, step.view, step.words)
            yield from ((frame, done / len(steps)) for frame in frames)
        if not step.view.result:  # A game that goes on ends on its last view, at any speed.
            yield from ((frame, 1.0) for frame in director.hold(step.view, step.words, 0))


def _draw(
    size: tuple[int, int], suffix: str, folder: Path, task: tuple[int, _Part]
) -> tuple[Path, int, float]:
    """Draw and encode a part. Gives its file, its number of frames, and the share then done."""
    (number, part), camera = task, Camera(size)
    file = folder / f"{number}-{os.getpid()}.mp4"  # A dead worker's encoder may still be writing.
    encode((camera.draw(frame) for frame, _ in part), size, suffix, file)
    return file, len(part), part[-1][1]


def encode(frames: Iterable[Pixels], size: tuple[int, int], suffix: str, part: Path) -> None:
    """Write one part of a video whose name ends in `suffix`."""
    source = f"-f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r {FPS[suffix]} -i -".split()
    _ffmpeg([*source, *_CODECS[suffix], *_ONE_THREAD, "-f", "mp4", part], frames)


def join(parts: Sequence[Path], path: Path) -> None:
    """The parts have plain names, in a folder of their own in which more may be written."""
    listing, palette = parts[0].with_name("parts.txt"), parts[0].with_name("palette.png")
    listing.write_text("".join(f"file {part.name}\n" for part in parts))
    whole, out = ["-f", "concat", "-i", listing.name], f"file:{path.absolute()}"
    if path.suffix.lower() == ".mp4":  # Its index goes first, so that it plays while it loads.
        _ffmpeg([*whole, "-c", "copy", "-movflags", "+faststart", out], folder=listing.parent)
        return
    _ffmpeg([*whole, *_MAKE_PALETTE, palette.name], folder=listing.parent)
    _ffmpeg([*whole, "-i", palette.name, *_USE_PALETTE, out], folder=listing.parent)


def _ffmpeg(
    arguments: Sequence[str | Path], frames: Iterable[Pixels] = (), folder: Path | None = None
) -> None:
    encoder = Popen([get_ffmpeg_exe(), "-v", "error", "-y", *arguments], stdin=PIPE, cwd=folder)
    assert encoder.stdin is not None
    try:
        if sys.platform == "linux":
            import fcntl

            with suppress(OSError):
                fcntl.fcntl(encoder.stdin, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        with suppress(BrokenPipeError), encoder.stdin as pipe:
            pipe.writelines(frame.data for frame in frames)
        if encoder.wait():
            raise OSError("ffmpeg failed")
    finally:
        encoder.kill()  # Or else it might make its file again after that has been removed.
        encoder.wait()
