import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from training_runs import run

import teeter
from teeter.envs.core.progress import Result
from teeter.experiments.evaluation.api import with_checkpoints
from teeter.experiments.evaluation.results import short_names

SMALL = "--option levels=3 --workers 1"
NAME = "=SUM(A1)$\\frac$ [red]<b>"


@pytest.mark.parametrize(
    ("winners", "losers", "points"),
    [((0,), (1,), 1), ((1,), (2,), 0), ((0,), (2,), 0.5), ((), (), 0.5)],
)
def test_two_seats_of_three_are_judged_together(winners, losers, points):
    assert Result("fall", winners, losers, (0, 0, 0), 1).points([0, 2]) == points


def test_a_folder_of_checkpoints_enters_its_first_its_last_and_some_between(tmp_path):
    folder = tmp_path / "checkpoints"
    folder.mkdir()
    for steps in range(11):
        (folder / f"{steps:012}.safetensors").touch()
    *files, last = with_checkpoints([str(folder), "random"])
    assert ([int(Path(file).stem) for file in files], last) == ([0, 2, 4, 6, 8, 10], "random")


@pytest.mark.parametrize(
    ("names", "short"),
    [
        (["runs/0.5", "a/x", "b/x", "."], ["0.5", "a/x", "b/x", "."]),
        (["a/checkpoints/000000001200.safetensors"], ["step 1,200"]),
        ([f"{run}/checkpoints/000000000001.safetensors" for run in "ab"], ["a step 1", "b step 1"]),
    ],
)
def test_names_are_shortened_only_as_far_as_they_stay_apart(names, short):
    assert short_names(names) == short


def test_a_round_robin_gives_a_matrix_ratings_a_table_and_a_plot(command, tmp_path):
    run(tmp_path / NAME, "jenga", minutes=1e-9)
    line = f"eval jenga careful random '{NAME}' {SMALL} --games 12"
    result = command(f"{line} --json --csv out/a.csv --plot out/a.png")
    wins, draws = np.array(result["wins"]), np.array(result["draws"])
    assert (wins + wins.T + draws == 12 * (1 - np.eye(3))).all()
    assert result["ratings"][0]["rating"] > result["ratings"][1]["rating"]
    rows = list(csv.reader(Path("out/a.csv").read_text().splitlines()))
    assert rows[0][-1] == rows[3][0] == f"'{NAME}"
    assert float(rows[1][5]) == pytest.approx(wins[0, 1] / 12, abs=1e-4)
    with Image.open("out/a.png") as picture:
        assert np.array(picture.convert("L")).std() > 10
    assert NAME in command(line.replace("12", "1"))
    assert "exists" in command(f"{line} --csv out/a.csv", 2)


def test_copies_of_one_agent_are_rated_alike_though_the_first_seat_always_wins():
    class Fixed:
        def act(self, observation):
            return int(observation["action_mask"].argmax())

    result = teeter.evaluate("jenga", [Fixed() for _ in range(5)], 1, options={"levels": 2})
    assert len({game.winners for game in result.games}) == 1
    assert [each["rating"] for each in result.summary()["ratings"]] == pytest.approx(
        [0] * 5, abs=0.01
    )


def test_alone_the_higher_score_wins(command):
    result = command(f"eval jenga careful random {SMALL} --option players=1 --games 6 --json")
    assert result["wins"][0][1] > result["wins"][1][0]


def test_a_plain_tournament_has_a_table_and_a_plot_too(command):
    command(f"eval jenga careful random {SMALL} --games 2 --csv a.csv --plot a.svg")
    assert Path("a.csv").read_text().splitlines()[1].startswith("careful,2,")
    assert "games won" in Path("a.svg").read_text()


def test_seeds_of_one_config_share_a_line(command, tmp_path):
    for name, seed, epochs in (("a", 0, 1), ("b", 1, 1), ("c", 0, 2)):
        run(tmp_path / name, "jenga", steps=30, games_per_update=2, seed=seed, epochs=epochs)
    shutil.move("c", "_c")
    command("plot a b _c --out curves.svg --curve game/turns")
    drawn = Path("curves.svg").read_text()
    assert "<!-- a, 2 runs -->" in drawn
    assert "<!-- _c -->" in drawn
    assert 'did you mean "game/turns"' in command("plot a --out b.png --curve game/turn", 2)
    assert len(command(f"eval jenga a/checkpoints {SMALL} --games 1 --json")["ratings"]) == 2


@pytest.mark.parametrize(
    ("agents", "players", "deals"),
    [(["careful", "random"], 2, 4), (["careful"], 2, 8), (["careful", "random"], 4, 4)],
)
def test_a_deal_is_shared_only_among_different_seatings(agents, players, deals):
    options = {"players": players, "blocks": 6, "max_turns": 1}
    games = teeter.evaluate("agnej", agents, 8, options=options).games
    assert len({(game.seed, game.seats) for game in games}) == 8
    assert len({game.seed for game in games}) == deals
