import numpy as np
import psutil
import pytest
from PIL import Image

from teeter.experiments.recording.encoding import encode

SIZE = (320, 240)


def stripe(number):
    frame = np.zeros((*SIZE[::-1], 3), np.uint8)
    frame[:, number % SIZE[0]] = 200, 120, 40
    return frame


@pytest.mark.parametrize("name", ["a.gif", "a.mp4"])
def test_memory_does_not_grow_with_the_frames(name, tmp_path):
    others, held = set(psutil.Process().children()), []

    def frames():
        for number in range(301):
            yield stripe(number)
            if number in (100, 300):
                [encoder] = set(psutil.Process().children()) - others
                held.append(encoder.memory_info().rss)

    encode(frames(), SIZE, tmp_path / name)
    assert held[1] - held[0] < 100 * stripe(0).nbytes  # Half of what came between.
    assert [file.name for file in tmp_path.iterdir()] == [name]


def test_a_gif_has_each_frame_in_its_colours(tmp_path):
    encode(map(stripe, range(5)), SIZE, tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as animation:
        assert animation.n_frames == 5
        animation.seek(4)
        assert np.abs(np.array(animation.convert("RGB"), int) - stripe(4)).max() <= 4
