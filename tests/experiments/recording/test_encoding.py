import subprocess

import imageio_ffmpeg
import numpy as np
import psutil
import pytest
from PIL import Image

from teeter.experiments.recording.video import encode, join

SIZE = (320, 240)


def stripe(number):
    frame = np.zeros((*SIZE[::-1], 3), np.uint8)
    frame[:, number % SIZE[0]] = 200, 120, 40
    return frame


@pytest.mark.parametrize("suffix", [".gif", ".mp4"])
def test_memory_does_not_grow_with_the_frames(suffix, tmp_path):
    others, held = set(psutil.Process().children()), []

    def frames():
        for number in range(301):
            yield stripe(number)
            if number in (100, 300):
                [encoder] = set(psutil.Process().children()) - others
                held.append(encoder.memory_info().rss)

    encode(frames(), SIZE, suffix, tmp_path / "part.mp4")
    assert held[1] - held[0] < 100 * stripe(0).nbytes  # Half of what came between.


def joined(folder, name, *parts):
    (folder := folder / "it's 100%d #1?").mkdir()
    files = [folder / f"{number}.mp4" for number in range(len(parts))]
    for frames, file in zip(parts, files, strict=True):
        encode(frames, SIZE, name[-4:], file)
    join(files, folder / name)
    return folder / name


def test_an_mp4_names_its_colours_keeps_them_and_has_its_index_first(tmp_path):
    orange = np.full((*SIZE[::-1], 3), (214, 94, 0), np.uint8)
    video = joined(tmp_path, "a.mp4", [orange] * 3, [orange] * 4)
    decode = [imageio_ffmpeg.get_ffmpeg_exe(), "-i", video, "-f", "rawvideo", "-pix_fmt", "rgb24"]
    done = subprocess.run([*decode, "-"], capture_output=True, check=True)
    assert b"yuv420p(tv, bt709/bt709/iec61966-2-1" in done.stderr
    frames = np.frombuffer(done.stdout, np.uint8).reshape(7, *orange.shape)
    assert np.abs(frames.astype(int) - orange).max() <= 3
    assert video.read_bytes().index(b"moov") < video.read_bytes().index(b"mdat")


def test_a_gif_has_each_frame_in_its_colours(tmp_path):
    video = joined(tmp_path, "a.gif", map(stripe, range(2)), map(stripe, range(2, 5)))
    with Image.open(video) as animation:
        assert animation.n_frames == 5
        animation.seek(4)
        assert np.abs(np.array(animation.convert("RGB"), int) - stripe(4)).max() <= 4
