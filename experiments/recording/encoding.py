"""Frames to a video file, through ffmpeg, in memory that does not grow with their number."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import TemporaryDirectory

from imageio_ffmpeg import get_ffmpeg_exe

from teeter.envs.arrays import Pixels
from teeter.envs.files import replacing

FPS = {".mp4": 30, ".gif": 15}
_MP4 = ["-c:v", "libx264", "-pix_fmt", "yuv420p", "-crf", "20", "-preset", "veryfast"]
_LOSSLESS = ["-c:v", "libx264rgb", "-qp", "0", "-preset", "ultrafast"]
# One palette for the whole animation, from what changes between frames.
_MAKE_PALETTE = ["-vf", "palettegen=stats_mode=diff"]
_USE_PALETTE = ["-lavfi", "paletteuse=dither=bayer:bayer_scale=5"]


def encode(frames: Iterable[Pixels], size: tuple[int, int], path: Path) -> None:
    """The file is written whole or not at all."""
    suffix, (width, height) = path.suffix.lower(), size
    source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {FPS[suffix]} -i -".split()
    with replacing(path.absolute()) as scratch:
        if suffix == ".mp4":
            _ffmpeg([*source, *_MP4, scratch], frames)
            return
        # The palette is known only after the last frame, so until then the frames wait on disk.
        with TemporaryDirectory(".partial", ".", scratch.parent) as folder:
            film, palette = Path(folder, "film.nut"), Path(folder, "palette.png")
            _ffmpeg([*source, *_LOSSLESS, film], frames)
            _ffmpeg(["-i", film, *_MAKE_PALETTE, palette])
            _ffmpeg(["-i", film, "-i", palette, *_USE_PALETTE, scratch])


def _ffmpeg(arguments: list[str | Path], frames: Iterable[Pixels] = ()) -> None:
    encoder = Popen([get_ffmpeg_exe(), "-v", "error", "-y", *arguments], stdin=PIPE)
    assert encoder.stdin is not None
    try:
        with suppress(BrokenPipeError), encoder.stdin as pipe:
            pipe.writelines(frame.tobytes() for frame in frames)
        if encoder.wait():
            raise OSError("ffmpeg failed")
    finally:
        encoder.kill()  # Or else it might make its file again after that has been removed.
        encoder.wait()
