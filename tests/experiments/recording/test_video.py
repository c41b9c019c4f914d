import imageio_ffmpeg
import numpy as np
import pytest

from teeter.agents.loading import resolve_agents
from teeter.envs.core.game import Game
from teeter.envs.geometry.block import Block
from teeter.envs.geometry.clearance import gaps
from teeter.envs.geometry.structure import Structure
from teeter.envs.render.director import END_PAUSE
from teeter.experiments.execution.pool import Pool
from teeter.experiments.progress import ignore_progress
from teeter.experiments.recording import video
from teeter.experiments.recording.replays import as_json, film
from teeter.experiments.recording.video import OPENING, Video


def frames(replay, folder, **pace):
    return [frame for frame, _ in Video(folder / "a.mp4", "64x64", False, **pace)._frames(replay)]


@pytest.mark.parametrize("speed", [0.5, 3, 100])
def test_speed_divides_the_play_but_not_the_opening_or_the_result(speed, cleared, tmp_path):
    still = (OPENING + END_PAUSE) * 30
    usual, other = frames(cleared, tmp_path), frames(cleared, tmp_path, speed=speed)
    assert len(other) - still == pytest.approx((len(usual) - still) / speed, abs=2)
    assert other[-1].caption == usual[-1].caption


def test_the_last_turns_alone_are_the_end_of_the_whole(cleared, tmp_path):
    def titles(**pace):
        return list(dict.fromkeys(f.caption.title for f in frames(cleared, tmp_path, **pace)))

    whole = titles()
    assert len(whole) > 3
    assert titles(last_turns=2) == whole[-3:]
    assert titles(last_turns=999) == whole


def test_nothing_hangs_over_a_field_that_was_cleared(cleared, tmp_path):
    *_, last = frames(cleared, tmp_path)
    assert len(last.shapes.shape) == len(cleared.views[-1].scenery)


@pytest.mark.parametrize(
    ("name", "options", "agent", "seed"),
    [
        ("jenga", {"levels": 6}, "random", 1),
        ("jenga", {"levels": 6}, "random", 2),
        ("agnej", {"blocks": 30}, "careful", 0),
        ("agnej", {"gravity": 0.5}, "random", 1),
    ],
)
def test_a_collapse_is_filmed_until_all_has_come_down(name, options, agent, seed):
    game = Game(name, options)
    last = film(game, resolve_agents([agent], game), seed).steps[-1]
    assert last.view.result.startswith("fall")
    motion = last.motions[-1]
    lately = np.searchsorted(motion.times, motion.times[-1] - 0.1)
    assert max(np.ptp(a.poses[lately:] or a.poses, axis=0).max() for a in motion.actors) < 1e-3
    blocks = Structure.of(
        {a.id: Block(a.size, a.poses[-1][:3], a.poses[-1][3:]) for a in motion.actors}
    )
    for block in motion.held:  # The hand has let go, so it lies on something.
        held, others = blocks.only([block]), blocks.without([block])
        assert held.lowest[0] < 1e-3 or gaps(held, others)[0].min() < 1e-3


def test_workers_write_the_same_file_with_every_frame(cleared, tmp_path, monkeypatch):
    pools, start = [], Pool.__init__
    monkeypatch.setattr(Pool, "__init__", lambda pool, n: (pools.append(n), start(pool, n))[1])
    monkeypatch.setattr(video, "WORTH_A_WORKER", 1)
    files = [tmp_path / "1.mp4", tmp_path / "2.mp4"]
    for workers, file in enumerate(files, 1):
        seconds = Video(file, "64x64", False, workers=workers).write(cleared, ignore_progress)
    assert (pools, sorted(tmp_path.iterdir())) == ([2], files)
    assert files[0].read_bytes() == files[1].read_bytes()
    count, length = imageio_ffmpeg.count_frames_and_secs(file)
    assert count == len(frames(cleared, tmp_path)) == round(seconds * 30)
    assert np.isclose(length, seconds, atol=0.15)


def test_both_commands_take_the_pace(cleared, command, tmp_path):
    (tmp_path / "whole.json").write_bytes(as_json(cleared))
    pace = "--size 64x64 --speed 2 --last-turns 1 --workers 9 --json"
    recorded = command(f"record agnej careful --option blocks=4 --out a.mp4 {pace}")
    replayed = command(f"replay whole.json --out b.mp4 {pace}")
    expected = len(frames(cleared, tmp_path / "new", speed=2, last_turns=1)) / 30
    assert recorded["seconds"] == replayed["seconds"] == expected
    assert (tmp_path / "a.json").read_bytes() == as_json(cleared)
