"""A game from outside the repository, named as `module:SPEC`."""

import re
import shutil
import sys
from pathlib import Path

import gymnasium
import pytest

import teeter
from teeter.envs.core import registry
from teeter.experiments.studies import puzzles as study

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs/adding_a_game.md").read_text("utf-8")
[PILE] = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture(autouse=True)
def forget(tmp_path, monkeypatch):
    """The docs' Pile is in the current folder. Calling this is like starting a new process."""

    def forget():
        sys.modules.pop("pile", None)
        registry._named.clear()

    (tmp_path / "pile.py").write_text(PILE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield forget
    forget()


def test_pile_needs_only_the_kit():
    assert re.findall(r"^.*import.*teeter.*|^from teeter.*", PILE, re.M) == [
        "from teeter import kit"
    ]


def test_it_plays_in_every_kind_of_environment_and_in_words():
    env = teeter.make("pile:SPEC", players=3)
    env.reset(seed=0)
    env.step(env.parse("lay a block +8 mm along"))
    assert "Whoever brings anything down loses" in env.text()
    twin = teeter.make("pile:SPEC", players=3)
    twin.reset(options={"position": env.position()})
    assert twin.blocks() == env.blocks()
    assert len(env.blocks()) == 2
    entry = gymnasium.envs.registration.EnvSpec("pile", "teeter:single_seat")
    seat = gymnasium.make(entry, game="pile:SPEC", seat=0)
    seat.reset(seed=0)
    assert seat.step(2)[4]["turn"] == 2
    assert "+30 mm along" in teeter.text_seat("pile:SPEC").reset(seed=0)[0]


def test_its_files_open_only_once_the_user_has_named_it(command, forget):
    teeter.train("pile:SPEC", "run", steps=1, games_per_update=4, baseline_games=0, width=8)
    command("eval pile:SPEC run careful --games 2 --workers 1 --out result.json")
    command("record pile:SPEC run random --size 64x64 --speed 100 --workers 1 --out game.gif")
    for line, naming in [
        ("replay game.json --verify", "--spec"),
        ("replay result.json", "--spec"),
        ("replay result.json --verify --workers 1", "--spec"),
        ("replay result.json --game 1", "--spec"),
        ("compare mine=run --games 2 --workers 1", "--game"),
    ]:
        forget()
        assert command(line, 2).endswith(f"name the game with {naming}\n")
        assert "pile" not in sys.modules
        command(f"{line} {naming} pile:SPEC")
    position = teeter.make("pile:SPEC")
    position.reset()
    position, jenga = position.position(), teeter.make("jenga")
    forget()
    assert "mm along" in command("replay game.json")
    assert "no file makes Teeter import" in command("plot run --out curves.png", 2)
    assert "are for 'pile:SPEC'" in command("eval jenga run", 2)
    assert "is for pile:SPEC" in command("train jenga --config run/config.toml --out other", 2)
    assert "'pile:SPEC'" in command("train jenga --resume --out run", 2)
    with pytest.raises(ValueError, match="of 'pile:SPEC', not of jenga"):
        jenga.reset(options={"position": position})
    assert "pile" not in sys.modules
    assert (
        command("train pile:SPEC --resume --steps 40 --workers 1 --out run --json")["updates"] > 1
    )


def test_puzzles_are_made_for_it_in_one_go_or_two_and_asked(command):
    study.make("pile:SPEC", Path("whole"), games=15)
    for games in (3, 15):
        study.make("pile:SPEC", Path("parts"), games=games)
    made = "pile.SPEC-0.json"
    assert Path("whole", made).read_text() == Path("parts", made).read_text()
    assert "give a file with --file" in command("puzzles pile:SPEC random", 2)
    shutil.copy(ROOT / "examples/puzzle_solver.py", ".")
    line = f"puzzles pile:SPEC puzzle_solver:Solver --file whole/{made} --workers 1 --json"
    assert command(line)["agents"][0]["solved"]["rate"] == 1


def test_workers_import_it_and_play_the_same_games():
    here, there = (teeter.evaluate("pile:SPEC", "random", 8, workers=n).games for n in (1, 2))
    assert here == there


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("piles:SPEC", "No module named 'piles'"),
        ("pile:spec", "has no attribute 'spec'"),
        ("pile:Careful", "should be a teeter.kit.GameSpec"),
        ("__main__:SPEC", "a module of its own"),
    ],
)
def test_a_name_that_leads_to_no_game_is_refused(name, message, command):
    assert message in command(f"eval {name} random", 2)
