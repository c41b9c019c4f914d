"""Frames to a video file, through ffmpeg, in memory that does not grow with their number.

A video is encoded in parts, which any process can make, and these are then joined.
"""

import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen

from imageio_ffmpeg import get_ffmpeg_exe

from teeter.envs.arrays import Pixels

FPS = {".mp4": 30, ".gif": 15}
# Without these tags, players guess how the colours were coded, and some guess wrong.
_COLOURS = (
    "scale=out_color_matrix=bt709:out_range=tv:flags=area,format=yuv420p,"
    "setparams=colorspace=bt709:range=tv:color_primaries=bt709:color_trc=iec61966-2-1"
)
_PARTS = {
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


def encode(frames: Iterable[Pixels], size: tuple[int, int], suffix: str, part: Path) -> None:
    """Write one part of a video whose name ends in `suffix`."""
    source = f"-f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r {FPS[suffix]} -i -".split()
    _ffmpeg([*source, *_PARTS[suffix], *_ONE_THREAD, "-f", "mp4", part], frames)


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
