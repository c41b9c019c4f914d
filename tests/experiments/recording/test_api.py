import pytest
from PIL import Image

import teeter
from teeter.agents.scripted.jenga.careful import Careful
from teeter.experiments.recording.replays import read_replay

TINY = {"options": {"levels": 2, "max_turns": 1}, "size": (96, 64)}


def test_a_video_and_its_replay_are_written_and_kept(tmp_path):
    done, out = [], tmp_path / "new" / "game.gif"
    made = teeter.record(
        "jenga", [Careful, "random"], str(out), progress=lambda *a: done.append(a), **TINY
    )
    with Image.open(made.video) as video:
        assert (made.video, video.size, done[-1][0]) == (out, (96, 64), 1)
    assert read_replay(made.replay).agents == [
        "teeter.agents.scripted.jenga.careful:Careful",
        "random",
    ]
    with pytest.raises(ValueError, match=r"exists; .* with the argument overwrite"):
        teeter.record("jenga", "random", out, **TINY)
    teeter.record("jenga", "random", out, overwrite=True, **TINY)
    assert read_replay(made.replay).agents == ["random", "random"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"size": 0.5}, "960x720"),
        ({"size": (62, 64)}, "64 to 4096"),
        ({"size": (65, 64)}, "even"),
        ({"speed": 0}, "speed=0"),
        ({"speed": float("nan")}, "speed=nan"),
        ({"last_turns": 0}, "last_turns=0"),
        ({"last_turns": 1.5}, "last_turns=1.5"),
        ({"workers": 0}, "workers must be"),
        ({"seed": -1}, "seed"),
        ({"out": None}, "out is a path"),
        ({"progress": True}, "progress is a function"),
    ],
)
def test_a_bad_argument_is_named_and_nothing_is_written(arguments, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        teeter.record("jenga", "random", **{"out": tmp_path / "a.mp4", **arguments})
    assert not list(tmp_path.iterdir())
