import pytest
from hypothesis import given
from hypothesis import strategies as st
from training_runs import run

import teeter
from teeter.configs.training import read_resolved
from teeter.experiments.runner import Runner
from teeter.experiments.tournament import evaluate
from teeter.experiments.training.curves import read_curves
from teeter.experiments.training.learner import even_batch


def wins(path, options, opponent="random", games=40):
    result = evaluate(teeter.make("jenga", **options), [str(path), opponent], games, 0, Runner(1))
    return result["agents"][0]["wins"]["rate"]


@given(st.integers(2, 10**6), st.integers(4, 5000))
def test_no_batch_is_left_with_one_decision(count, most):
    assert count % even_batch(count, most) != 1


def test_training_improves_a_policy(tmp_path):
    options = {"levels": 5}
    run(tmp_path / "before", "jenga", minutes=1e-9, options=options)
    run(tmp_path / "after", "jenga", options=options, steps=1000, games_per_update=12)
    assert wins(tmp_path / "after", options) >= max(0.7, wins(tmp_path / "before", options) + 0.1)


def test_imitation_alone_beats_random(tmp_path):
    options = {"levels": 5}
    run(
        tmp_path,
        "jenga",
        options=options,
        imitation_games=12,
        imitation_epochs=15,
        steps=1,
        games_per_update=1,
    )
    assert wins(tmp_path / "checkpoints" / f"{0:012}.safetensors", options, games=20) >= 0.85


@pytest.mark.parametrize("game", teeter.GAMES)
def test_a_run_folder_holds_its_config_curves_and_checkpoints(game, tmp_path):
    measured = {"updates_per_checkpoint": 1, "baseline_games": 1}
    result = run(tmp_path, game, steps=1, games_per_update=2, **measured)
    assert read_resolved(tmp_path / "config.toml").games_per_update == 2
    assert "mujoco" in (tmp_path / "run.json").read_text()
    steps = sorted(int(file.stem) for file in (tmp_path / "checkpoints").iterdir())
    assert steps == [0, result["steps"]]
    curves = read_curves(tmp_path / "tensorboard")
    tags = [
        "league/rating",
        "wins/careful",
        "game/turns",
        "train/value_loss",
        "time/decisions_per_second",
    ]
    assert [list(curves[tag]) for tag in tags] == [steps[1:]] * len(tags)
    assert sum(c[steps[1]] for tag, c in curves.items() if tag.startswith("outcome/")) == 1


def test_a_best_response_meets_its_opponent_in_every_game(command, tmp_path):
    (tmp_path / "from.toml").write_text('start_from = "trained"\ngames_per_update = 8')
    line = "train jenga --option levels=4 --config from.toml --against random --steps 1 --workers 1"
    result = command(f"{line} --out run --json")
    assert result["against"]["random"] > 0.6
    assert result["rating"] == 0


def test_a_policy_for_another_game_is_refused_before_the_folder_is_made(command, tmp_path):
    run(tmp_path / "other", "agnej", minutes=1e-9)
    assert "for 'agnej', not jenga" in command("train jenga --out run --against other", 2)
    assert not (tmp_path / "run").exists()
