import json
import os
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image
from playing import variants

import teeter
from teeter.envs.core.game import Game
from teeter.envs.core.match import Match
from teeter.envs.physics.modes import MODES
from teeter.envs.render.director import Director
from teeter.experiments import selfplay
from teeter.experiments.cli import app
from teeter.experiments.cli.app import main
from teeter.experiments.measurement import yardstick
from teeter.experiments.measurement.training_speed import time_training
from teeter.experiments.progress import ignore_progress
from teeter.experiments.studies import algorithms, carry_over, mirror
from teeter.experiments.training.curves import CurveWriter

SMALL = "--option levels=3"


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    video = tmp_path_factory.mktemp("film") / "a game é.mp4"
    line = f"record jenga careful random {SMALL} --size 160x120 --seed 1 --out"
    assert main([*line.split(), str(video)]) == 0
    return video


def edited(recorded, change):
    replay = json.loads(recorded.with_suffix(".json").read_text())
    change(replay)
    Path("edited.json").write_text(json.dumps(replay))
    return "edited.json"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("eval jenag random", 'did you mean "jenga"'),
        ("eval jenga randum", 'did you mean "random"'),
        ("eval jenga random --option level=3", 'did you mean "levels"'),
        ("eval jenga random --option game=3", "unknown option"),
        ("eval jenga random --option levels", "name=value"),
        ("eval jenga random --option levels=99", "30"),
        ("eval jenga random --option levels=3 --option levels=4", "twice"),
        ("record jenga random random random --out a.mp4", "set players=3 with --option\n"),
        ("eval jenga random careful random", "entered twice"),
        ("eval jenga random --csv a.txt", ".csv"),
        ("eval jenga random --plot a.bmp", ".png"),
        ("eval jenga random --cluster somewhere", "like tcp://"),
        ("eval jenga random --cluster 127.0.0.1:1 --workers 2", "not both"),
        ("train jenga --out run --cluster 127.0.0.1:1 --workers 1", "--workers or --cluster"),
        ("train jenga --out run --resume", "no run to resume"),
        ("train jenga --out run --against carful", 'did you mean "careful"'),
        ("train jenga --out run --against careful --option players=1", "no seat"),
        ("train jenga --out run --network atention", 'did you mean "attention"'),
        ("train jenga --out run --network nowhere:Net", "No module named"),
        ("train jenga --out run --device abacus", 'cannot train on the device "abacus"'),
        ("eval jenga random --games-csv a.txt", ".csv"),
        ("eval jenga random --csv a.csv --games-csv ./a.csv", "a file each"),
        ("plot run --out a.png", "not a run folder"),
        ("play jenga --seat 2", "0 to 1"),
        ("play jenga --against nobody", "unknown agent"),
        ("replay a.json --port 1", "--browser"),
        ("eval jenga random --option levels=1000000", "30"),
        ("eval jenga random --option players=1000000", "8"),
        ("eval agnej random --option blocks=1000000", "240"),
        ("eval jenga random --games 0", "--games"),
        ("eval jenga random --workers 0", "workers"),
        ("eval jenga random --seed -1", "--seed"),
        ("eval jenga", "Missing argument"),
        ("evil", "No such command"),
        ("train jenga --out run --minutes 0", "--minutes must be above 0"),
        ("train jenga --out run --steps 0", "steps"),
        ("train jenga --out run --workers 0", "workers"),
        ("train jenga --out run --config none.toml", "no such config file"),
        ("record jenga random --out a.avi", ".mp4 or .gif"),
        ("record jenga random --out a.mp4 --size 1000000x10", "4096"),
        ("record jenga random --out a.mp4 --size big", "960x720"),
        ("replay none.json", "no such replay"),
        ("bench chess", "unknown game"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(line, message, command, tmp_path):
    assert message in command(line, 2)
    assert not list(tmp_path.iterdir())


def test_train_then_eval_and_a_second_run_is_kept_out(command, tmp_path):
    line = f"train jenga {SMALL} --out '[red]run' --steps 1 --workers 1 --json"
    policy = tmp_path / command(line)["policy"]
    saved = policy.read_bytes()
    assert "holds another run; choose a new folder, or go on with --resume" in command(line, 2)
    assert policy.read_bytes() == saved
    assert "[red]run" in command(f"eval jenga '[red]run' random {SMALL} --games 2 --workers 1")


@pytest.mark.parametrize("way", [["-m", "teeter.experiments.selfplay"], [selfplay.__file__]])
def test_selfplay_runs_as_a_script(way):
    script = [sys.executable, *way, "chess", "--out", "run"]
    done = subprocess.run(script, capture_output=True, text=True)
    assert (done.returncode, done.stderr[:20]) == (2, "teeter: unknown game")


def test_a_terminated_run_keeps_its_weights(command, monkeypatch):
    echoes = []

    def terminated(writer, step, values):
        if values["train/n_updates"] == 4:  # The passes of the first update.
            return
        try:
            signal.raise_signal(signal.SIGTERM)
        except KeyboardInterrupt:
            signal.raise_signal(signal.SIGTERM)  # As `timeout` does.
            echoes.append("ignored")
            raise

    monkeypatch.setattr(CurveWriter, "write", terminated)
    monkeypatch.setattr(app, "_ECHO", 1e6)
    Path("few.toml").write_text("games_per_update = 2")
    result = command(f"train jenga {SMALL} --config few.toml --out run --workers 1 --json", 130)
    assert (result["interrupted"], result["updates"], echoes) == (True, 1, ["ignored"])
    resumed = command("train jenga --out run --resume --steps 1 --workers 1 --json")
    assert resumed["steps"] == result["steps"] > 0


def test_a_folder_with_other_files_is_refused_with_the_flag(command):
    Path("notes.txt").touch()
    for out in (".", "notes.txt"):
        assert command(f"train jenga --out {out}", 2).endswith("empty folder with --out\n")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
@pytest.mark.parametrize("send", ["kill", "killpg"])
def test_sigterm_ends_a_command_and_its_workers_without_a_word(send, tmp_path):
    """`kill` signals the command, and `timeout` and schedulers its workers too."""
    (tmp_path / "slow.py").write_text(
        "import time\nclass Agent:\n def __init__(self, env, seed): ...\n"
        " def act(self, o): print(flush=True); time.sleep(1e6)"
    )
    line = [sys.executable, "-m", "teeter", "eval", "agnej", "slow:Agent", "--workers", "2"]
    line += ["--games", "1"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(line, cwd=tmp_path, start_new_session=True, **pipes) as process:
        process.stdout.readline()
        getattr(os, send)(process.pid, signal.SIGTERM)
        assert (process.communicate()[1].strip(), process.returncode) == (b"", 130)


def test_a_terminated_recording_leaves_no_file(command, monkeypatch, tmp_path):
    monkeypatch.setattr(Director, "step", lambda *_: signal.raise_signal(signal.SIGTERM))
    for name in ("a.mp4", "a.gif"):
        command(f"record jenga random --option levels=2 --size 64x64 --out {name}", 130)
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="other systems' names are always Unicode")
def test_a_folder_whose_name_is_not_utf_8_serves_every_command(command):
    run, tiny = os.fsdecode(b"caf\xe9"), "--option levels=2 --option max_turns=1"
    command(f"train jenga {tiny} --out {run} --steps 1 --workers 1")
    command(f"train jenga {tiny} --out rival --against {run} --steps 1 --workers 1")
    command("train jenga --out rival --resume --steps 99 --minutes 1e-9 --workers 1")
    command(f"plot {run} rival --out {run}.svg")
    command(f"eval jenga {run} {tiny} --games 1 --workers 1 --csv a.csv --plot a.png --json")
    command(f"record jenga {run} {tiny} --size 64x64 --out {run}/a.gif")
    assert "caf\\udce9" in Path("a.csv").read_text()


def test_an_agent_that_plays_illegally_is_named(command):
    Path("stubborn.py").write_text(
        "class Agent:\n def __init__(self, env, seed): ...\n def act(self, o): return 0"
    )
    line = f"eval jenga stubborn:Agent {SMALL} --workers 1"
    assert 'agent "stubborn:Agent": illegal action 0' in command(line, 2)


def test_a_video_shows_wood_and_the_movers_colour(recorded):
    decode = ["-v", "error", "-i", recorded, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    raw = subprocess.check_output([imageio_ffmpeg.get_ffmpeg_exe(), *decode])
    frames = np.frombuffer(raw, np.uint8).reshape(-1, 120, 160, 3).astype(int)
    red, green, blue = frames[:, 35:100].transpose(3, 0, 1, 2)
    assert ((red > green + 15) & (green > blue + 15)).mean(axis=(1, 2)).min() > 0.02
    orange = ((red > 2 * green) & (red > 100)).sum(axis=(1, 2))
    assert orange[0] == 0
    assert orange.max() > 20


@pytest.mark.parametrize("game", teeter.GAMES)
def test_every_game_records_and_verifies(game, command):
    options = {**variants(game)[0], "max_turns": 2}
    flags = " ".join(f"--option '{name}={json.dumps(value)}'" for name, value in options.items())
    command(f"record {game} careful {flags} --out new/game.GIF --size 96x64")
    with Image.open("new/game.GIF") as animation:
        assert animation.n_frames > 5
    assert command("replay new/game.json --verify --json")["verified"]


def test_nothing_is_overwritten_unasked(recorded, command):
    Path("kept.json").write_text("mine")
    assert "kept.json exists" in command("record jenga random --out kept.mp4", 2)
    assert "exists" in command(f"replay '{recorded.with_suffix('.json')}' --out '{recorded}'", 2)
    assert "not a replay" in command("record jenga random --out kept.mp4 --overwrite", 2)
    assert Path("kept.json").read_text() == "mine"


def test_a_replay_is_shown_without_its_physics_or_its_agents(recorded, command):
    names = ["os:system\x1b[2J", "<b>"]
    file = edited(recorded, lambda replay: replay.update(game="teeter/jenga-v9", agents=names))
    assert "player_0: ease the" in command(f"replay {file}")
    command(f"replay {file} --out again.mp4 --size 96x64")
    assert Path("again.mp4").stat().st_size > 1000
    assert "cannot simulate" in command(f"replay {file} --verify", 2)


def test_a_replays_bad_option_is_told_with_the_files_name(recorded, command):
    file = edited(recorded, lambda replay: replay["options"].update(levels=99))
    assert command(f"replay {file} --verify", 2).startswith(f"teeter: {file}: ")


def test_a_replay_with_a_byte_order_mark_verifies(recorded, command):
    Path("bom.json").write_bytes(b"\xef\xbb\xbf" + recorded.with_suffix(".json").read_bytes())
    assert "simulates the same" in command("replay bom.json --verify")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda replay: replay.update(seed=2), "at the start"),
        (lambda replay: replay["steps"].append(replay["steps"][0]), "already over"),
        (lambda replay: replay["steps"][1].update(action=0), "at step 2: action 0 is illegal"),
        (lambda replay: replay["steps"][-1]["view"].update(result="won"), "the result is"),
    ],
)
def test_verify_finds_a_game_that_went_otherwise(change, message, recorded, command):
    assert message in command(f"replay {edited(recorded, change)} --verify", 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda replay: replay.clear(), "some other JSON file"),
        (lambda replay: replay.update(format_version=3, steps=0), "version 3"),
        (lambda replay: replay.pop("start"), "damaged replay: start"),
        (lambda replay: replay["steps"][0]["motions"][0]["times"].append(99), "keyframe"),
        (lambda replay: replay["start"]["actors"][0].update(poses=[[1]]), "poses"),
    ],
)
def test_a_damaged_or_foreign_replay_is_refused(change, message, recorded, command):
    assert message in command(f"replay {edited(recorded, change)}", 2)


def test_what_is_not_json_is_refused(recorded, command):
    shutil.copy(recorded, "video.json")
    Path("deep.json").write_text("[" * 100_000)
    for name in ("video.json", "deep.json"):
        assert "not a replay" in command(f"replay {name}", 2)


def test_bench_covers_each_mode_player_and_kind_of_move_and_training(command, monkeypatch):
    monkeypatch.setattr(yardstick, "SECONDS", 0.1)
    monkeypatch.setattr(yardstick, "ANT_STEPS", 50)
    line, observe = f"bench jenga {SMALL} --rounds 1 --seconds 0", Match.observe
    timing = command(f"{line} --no-training --json")["timing"]
    cases = {(case["physics"], case["agent"]): case for case in timing["cases"]}
    scripts = {(mode, agent) for mode in MODES for agent in ("careful", "random")}
    assert cases.keys() == scripts | {("quick", "trained")}
    case = cases["quick", "careful"]
    assert case["ratio"] == pytest.approx(case["turns_per_second"] / timing["yardstick"])
    alone = case["environment_decisions_per_second"]
    assert case["ant_ratio"] == pytest.approx(alone / timing["ant"])
    with_agent = 1 / alone + case["agent_milliseconds"] / 1000
    assert with_agent == pytest.approx(1 / case["decisions_per_second"])
    assert {"reset", "finish", "place", "observe and choose"} <= case["costs"].keys()
    assert timing["training"] == []
    printed = command("bench agnej --option blocks=4 --option physics=quick --rounds 1 --seconds 0")
    assert printed.index("of Ant") < printed.index("in training") < printed.index("x yardstick")
    assert Match.observe is observe


def test_bench_shares_out_the_time_of_one_run_that_goes_on_in_each_round(monkeypatch):
    monkeypatch.setattr(yardstick, "ant_steps_per_second", lambda: 1000.0)
    options = {"blocks": 4}
    speed = time_training(Game("agnej", options), options, 2, 0, 0, ignore_progress)
    assert speed["updates"] == 2
    assert speed["ant_ratio"] == pytest.approx(speed["decisions_per_second"] / 1000)
    shares = speed["shares"]
    assert sum(shares.values()) == pytest.approx(1)
    assert all(shares[part] > 0 for part in ("physics", "observing", "inference", "updates"))


def test_a_study_runs_under_the_name_that_the_docs_give():
    study = [sys.executable, "-m", "teeter.experiments.studies.agnej", "odds", "--carries", "2"]
    assert re.search("2 riders +100%", subprocess.check_output(study, text=True))


def test_the_carry_over_study_counts_each_agents_falls_in_both_modes(tmp_path, capsys, monkeypatch):
    result = teeter.evaluate("agnej", ["careful", "random"], 2)
    result.save(file := tmp_path / "results.json")
    carry_over.main(file)
    assert re.search(r"random +\d+ +2 +0 +0", capsys.readouterr().out)

    def on_a_steep_table(match):
        match.table.world = replace(match.table.world, slope=1.0)
        return match

    monkeypatch.setattr(carry_over, "in_full", on_a_steep_table)
    carry_over.main(file, 1)
    assert re.search(r"careful +\d+ +0 +0 +[1-9]", capsys.readouterr().out)


def test_the_study_of_algorithms_rates_a_run_of_each_and_draws_them(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(teeter, "train", partial(teeter.train, games_per_update=2, budget=2))
    algorithms.main("agnej", tmp_path / "both.png", minutes=1e-9, seeds=1, games=1)
    rows = re.findall(r"(ppo|search) .* [+-]\d+", capsys.readouterr().out)
    assert rows == ["ppo", "search"]  # One update passes every mark.
    assert (tmp_path / "both.png").read_bytes().startswith(b"\x89PNG")


def test_the_mirror_study_says_how_games_end_and_what_not_all_of_them_reach(capsys):
    mirror.main("agnej", "random", 6)
    printed = capsys.readouterr().out
    assert re.search("End as fall +100%", printed)
    assert "take decision" not in printed
