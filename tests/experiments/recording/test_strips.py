from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from teeter.experiments.recording.replays import as_json


@pytest.fixture
def replay(cleared, command):
    Path("game.json").write_bytes(as_json(cleared))
    return lambda flags, status=0: command(f"replay game.json {flags}", status)


def opened(name):
    with Image.open(name) as image:
        return np.array(image, int)


def test_a_strip_goes_from_the_deal_to_the_end_at_one_scale(replay, cleared):
    made = replay("--out new/a.PNG --strip 3 --size 81x60 --camera top --background white --json")
    last = len(cleared.steps)
    assert made["steps"] == [0, round(last / 2), last]
    deal, middle, end = np.hsplit(opened(made["picture"]), 3)
    assert (deal.shape, deal[0, 0].tolist()) == ((60, 81, 3), [255] * 3)
    assert (deal == end).all()  # The field is bare again, with no block left hanging over it.
    assert (middle[..., 0] > middle[..., 1] + 10).any()


def test_a_still_is_of_the_end_unless_steps_are_named(replay, cleared):
    last = len(cleared.steps)
    assert replay("--out a.png --size 64x48 --json")["steps"] == [last]
    flags = "--step -2 --step 0 --size 64x48 --captions --background transparent --camera -30,20"
    assert replay(f"--out b.png {flags} --json")["steps"] == [last - 1, 0]
    assert opened("b.png").shape == (48, 128, 4)
    assert "a.png exists" in replay("--out a.png", 2)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--out a.png --step 999", "--step is 0 to"),
        ("--out a.png --step -999", "from its end"),
        ("--out a.png --step 1 --strip 2", "not both"),
        ("--out a.png --strip 1", "--strip is 2 to 64"),
        ("--out a.png --strip 5 --size 4096x4096", "smaller --size"),
        ("--out a.png --camera under", "a camera is"),
        ("--out a.png --speed 2", "--speed goes with --out FILE.mp4"),
        ("--out a.mp4 --step 0", "--step goes with --out FILE.png"),
        ("--out a.jpg --step 0", ".png"),
        ("--captions", "--captions goes with"),
        ("--last-turns 2", "--last-turns goes with"),
        ("--out a.mp4 --speed 0", "speed=0"),
    ],
)
def test_a_bad_flag_is_named_and_nothing_is_written(flags, message, replay):
    assert message in replay(flags, 2)
    assert [file.name for file in Path().iterdir()] == ["game.json"]
